"""What is saved beside a run's results, so that `--config` repeats the run."""

import hashlib
import platform
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from isac_gym.config import Config
from isac_gym.config.serial import RUN_CLOSING, RUN_FORMAT_VERSION, RUN_OPENING, config_to_dict
from isac_gym.files import RUN_FILE, StrPath, output_directory, write_text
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
        "sha256": {name: _digest(path) for name, path in paths.items() if path.is_file()},
        "versions": versions(),
    }
    body = tomli_w.dumps({**config_to_dict(config), "run": run})
    return f"{RUN_OPENING}\n{body}{RUN_CLOSING}\n"


def start_run(
    out: StrPath,
    outputs: Iterable[str],
    command: str,
    config: Config,
    seed: int,
    overwrite: bool = False,
    **options: Any,
) -> Path:
    """Claim the directory `out` and write its run.toml. `outputs` are the names or glob patterns
    of all that the run writes there. Whatever of them remains belongs to this very run.
    """
    return output_directory(out, outputs, run_record(command, config, seed, **options), overwrite)


def save_beside(result: StrPath, command: str, config: Config, seed: int, **options: Any) -> None:
    """For a result that is one file: write `<its name>.run.toml` next to it."""
    write_text(f"{result}.{RUN_FILE}", run_record(command, config, seed, **options), overwrite=True)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
