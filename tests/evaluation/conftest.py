import pytest

import isac_gym


@pytest.fixture(scope="session")
def config():
    return isac_gym.Config(num_users=3, episode_steps=5)
