"""What is saved beside a run's results, so that `--config` repeats the run."""

import platform
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from isac_gym.config import Config
from isac_gym.config.serial import config_to_dict
from isac_gym.config.toml_file import RUN_CLOSING, RUN_FORMAT_VERSION, RUN_OPENING
from isac_gym.digests import file_digest
from isac_gym.simulation import SIMULATOR_VERSION

_LIBRARIES = (
    "isac-gym",
    "gymnasium",
    "numba",
    "numpy",
    "scikit-learn",
    "scipy",
    "stable-baselines3",
    "torch",
)


def versions() -> dict[str, str]:
    """Of everything that a result's bits depend on."""
    return {
        "python": platform.python_version(),
        "simulator": str(SIMULATOR_VERSION),
        **{name: version(name) for name in _LIBRARIES},
    }


def warn_of_other_simulator(path: Path, learned: Any) -> None:
    """For a saved model, which says what version of the simulator it `learned`."""
    if learned != SIMULATOR_VERSION:
        message = f"{path} learned simulator version {learned}; this is {SIMULATOR_VERSION}"
        warnings.warn(message, stacklevel=3)


def run_record(command: str, config: Config, seed: int, **options: Any) -> str:
    """The run as TOML. `options` are those that shape the result, by their parameter names.

    An option that is a `Path` to a file is saved with a digest, so an edited input is another run.
    """
    given = {name: value for name, value in options.items() if value is not None}
    paths = {name: value for name, value in given.items() if isinstance(value, Path)}
    run = {
        "format_version": RUN_FORMAT_VERSION,
        "command": command,
        "seed": seed,
        "options": given | {name: str(path) for name, path in paths.items()},
        "sha256": {name: file_digest(path) for name, path in paths.items() if path.is_file()},
        "versions": versions(),
    }
    body = tomli_w.dumps({**config_to_dict(config), "run": run})
    return f"{RUN_OPENING}\n{body}{RUN_CLOSING}\n"
