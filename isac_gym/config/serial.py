"""A `Config` from whatever a user gives for one, and back to plain data."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from operator import attrgetter
from typing import Any, NoReturn

from isac_gym.checks import check_choice
from isac_gym.config.config import CUSTOM_PREFIX, Config
from isac_gym.config.control import Control
from isac_gym.config.presets import CONTROL_CELL, CONTROL_PRESETS, PRESETS
from isac_gym.config.toml_file import known_settings, read_settings
from isac_gym.files import StrPath

_DEFAULT = Config()
# A plain copy, so that these count as defaults and not as settings given by name.
_CONTROL_DEFAULT = replace(_DEFAULT.replace(**CONTROL_CELL))
ConfigLike = Config | Mapping[str, Any] | StrPath | None


@dataclass(frozen=True)
class StoredObjective:
    """Stands in for a user's objective, whose code no file holds. It refuses to score."""

    name: str

    def __call__(self, metrics: Any) -> NoReturn:
        raise ValueError(
            f"this config was saved with the custom objective {self.name!r}, whose code is not "
            "stored; pass objective=<that function>, or objective=None for the calibration"
        )


def config_to_dict(config: Config) -> dict[str, Any]:
    """Every setting, as data that JSON and TOML can hold. A user's code becomes "custom:<name>"."""
    waveforms = tuple(w if isinstance(w, str) else CUSTOM_PREFIX + w.name for w in config.waveforms)
    data = _plain(config.replace(waveforms=waveforms, objective=None))
    data = {name: value for name, value in data.items() if value is not None}
    if isinstance(objective := config.objective, StoredObjective):
        data["objective"] = CUSTOM_PREFIX + objective.name
    elif objective is not None:
        data["objective"] = CUSTOM_PREFIX + getattr(objective, "__name__", type(objective).__name__)
    return data


def config_from_dict(
    data: Mapping[str, Any], preset: str | None = None, base: Config = _DEFAULT
) -> Config:
    """The inverse of `config_to_dict`. What is left out comes from the preset, or from `base`."""
    settings = known_settings(data)
    if settings.pop("run", None) is not None:
        settings.setdefault("objective", None)  # A saved run is whole, and TOML has no None.
    named = settings.pop("preset", None)
    if isinstance(text := settings.get("objective"), str) and text.startswith(CUSTOM_PREFIX):
        settings["objective"] = StoredObjective(text.removeprefix(CUSTOM_PREFIX))
    if (name := named if preset is None else preset) is None:
        return base.replace(**settings)
    changes = _preset(name, base)
    # The plain copy forgets that the preset's values were given by name.
    config = replace(base.replace(**changes)).replace(**settings)
    if changes.keys() <= settings.keys() and config != config.replace(**changes):
        raise ValueError(f"preset {name!r} would have no effect: the config sets all that it sets")
    return config


def load_config(path: StrPath, preset: str | None = None, base: Config = _DEFAULT) -> Config:
    """Read a TOML file of settings, or the one saved beside a run's results."""
    settings = read_settings(path)
    try:
        return config_from_dict(settings, preset, base)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def resolve_config(
    config: ConfigLike = None,
    preset: str | None = None,
    **changes: Any,
) -> Config:
    """Defaults, then the preset, then `config` (a `Config`, mapping or TOML path), then `changes`.

    A `Config` overrides the preset where it was given a value, or differs from the default.
    """
    config = _resolve(config, preset, _DEFAULT)
    return config.replace(**changes) if changes else config


def control_config(config: ConfigLike = None, preset: str | None = None, **changes: Any) -> Config:
    """As `resolve_config`, from the control environment's defaults and presets.

    `changes` may also name the fields of `Control`. A `Config` that came from here is kept whole.
    """
    own = {each.name: changes.pop(each.name) for each in fields(Control) if each.name in changes}
    config = _resolve(config, preset, _CONTROL_DEFAULT).replace(**changes).replace(control=own)
    # Two elements cannot tell a bearing from its mirror image.
    if config.array_elements < 3 or not config.detection:
        raise ValueError(
            "the control environment tracks what an array detects, so it needs array_elements of "
            f"3 or more and detection=True; got {config.array_elements} and {config.detection}"
        )
    return config


def any_env_config(config: ConfigLike = None, preset: str | None = None) -> Config:
    """`control_config` for a config that has control settings, and otherwise `resolve_config`."""
    is_control = resolve_config(config).control is not None
    return (control_config if is_control else resolve_config)(config, preset)


def _resolve(config: ConfigLike, preset: str | None, base: Config) -> Config:
    if preset is not None:
        _preset(preset, base)  # Its misspelling is not the file's fault.
    config = base if config is None else config
    if isinstance(config, str | os.PathLike):
        return load_config(config, preset, base)
    if isinstance(config, Mapping):
        return config_from_dict(config, preset, base)
    if not isinstance(config, Config):
        raise ValueError(f"config must be a Config, a mapping or a TOML path; got {config!r}")
    origin = base if config.control is not None and config.array_elements > 1 else _DEFAULT
    if preset is None and origin is base:
        return config
    changes = _chosen(config, origin)
    if origin.control is None and config.control is not None:
        changes["control"] = differences(config.control, Control())
    return config_from_dict(changes, preset, base)


def _chosen(config: Config, origin: Config) -> dict[str, Any]:
    settings = differences(config, origin)
    for name in config.stated:
        section, _, key = name.rpartition(".")
        holder = settings.setdefault(section, {}) if section else settings
        holder[key] = attrgetter(name)(config)
    return settings


def differences(config: Any, base: Any) -> dict[str, Any]:
    """The settings of `config` that differ from those of `base`, nested as `replace` takes them."""
    return {
        each.name: differences(ours, theirs)
        if is_dataclass(ours) and is_dataclass(theirs) and not callable(theirs)
        else ours
        for each in fields(config)
        if (ours := getattr(config, each.name)) != (theirs := getattr(base, each.name))
    }


def _preset(name: Any, base: Config) -> dict[str, Any]:
    presets = PRESETS if base.control is None else CONTROL_PRESETS
    spelling = "-".join(str(name).replace("_", " ").split())
    return presets[check_choice("preset", spelling, presets)]


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
    return list(value) if isinstance(value, tuple) else value
