"""Whether something trained under one config may act under another."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from isac_gym.config.config import Config
from isac_gym.config.serial import config_to_dict


def require_same_waveforms(chooser: object, known: Sequence[str], config: Config) -> None:
    """An action is an index, so among other waveforms it would silently mean another one."""
    if tuple(known) != config.waveform_names:
        raise ValueError(
            f"{chooser} chooses among {tuple(known)}; this env offers {config.waveform_names}"
        )


def warn_of_other_settings(chooser: object, trained: Mapping[str, Any], config: Config) -> None:
    """Name each setting of `config` that differs from `trained`, a result of `config_to_dict`.

    A setting that did not exist when it was trained counts as its default.
    """
    here, trained = config_to_dict(config), {**config_to_dict(Config()), **trained}
    if changed := [key for key in sorted({*here, *trained}) if here.get(key) != trained.get(key)]:
        warnings.warn(f"{chooser} was trained with other {', '.join(changed)}", stacklevel=3)
