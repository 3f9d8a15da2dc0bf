"""A TOML file of settings: a user's own, or the one saved beside a run's results."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from isac_gym.config.config import Config, known_keys
from isac_gym.files import StrPath, check_format_version

RUN_FORMAT_VERSION = 1
#: TOML cut short is often still valid, so a saved run starts and ends with these lines.
RUN_OPENING = "# Saved by isac-gym. Pass this file to --config to repeat the run."
RUN_CLOSING = "# End of the saved run."
MAX_CONFIG_BYTES = 2**20


def read_settings(path: StrPath) -> dict[str, Any]:
    """A TOML file's keys, with their spelling and any saved run's format version checked."""
    with Path(path).open("rb") as file:
        content = file.read(MAX_CONFIG_BYTES + 1)
    if len(content) > MAX_CONFIG_BYTES:
        raise ValueError(f"{path} is larger than a config may be ({MAX_CONFIG_BYTES} bytes)")
    if not content:
        raise ValueError(f"{path} is empty; for the defaults, give no config")
    if RUN_OPENING.encode() in content and RUN_CLOSING.encode() not in content:
        raise ValueError(f"{path} is truncated: it lacks the line {RUN_CLOSING!r}")
    try:
        settings = known_settings(tomllib.loads(content.decode("utf-8-sig")))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise ValueError(f"{path} is not TOML in UTF-8: {error}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if "run" in settings:
        run = settings["run"] if isinstance(settings["run"], dict) else {}
        check_format_version(path, run.get("format_version"), RUN_FORMAT_VERSION)
        if not isinstance(run.get("options", {}), dict):
            raise ValueError(f"{path}: run.options must be a table; got {run['options']!r}")
    return settings


def known_settings(data: Mapping[str, Any]) -> dict[str, Any]:
    return known_keys("a setting", data, Config, "preset", "run")
