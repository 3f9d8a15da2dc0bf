import warnings

import pytest

from isac_gym import Config
from isac_gym.config.mismatch import warn_of_other_settings
from isac_gym.config.serial import config_to_dict


def test_a_setting_newer_than_a_stored_agent_counts_as_its_default():
    trained = config_to_dict(Config())
    del trained["array_elements"]
    with warnings.catch_warnings(action="error"):
        warn_of_other_settings("agent", trained, Config())
    with pytest.warns(UserWarning, match="other array_elements"):
        warn_of_other_settings("agent", trained, Config(array_elements=8))
