"""The options that commands share. Name the parameters `config`, `preset`, `seed` and so on."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from isac_gym.checks import check_choice
from isac_gym.config import Config
from isac_gym.config.presets import PRESETS
from isac_gym.config.serial import config_from_dict, load_config
from isac_gym.config.toml_file import read_settings
from isac_gym.digests import file_digest

#: Where and how a run happens is for the person at the keyboard to say, never for a file.
_NEVER_FROM_A_FILE = ("out", "overwrite", "workers", "scheduler", "cache")


def was_typed(ctx: typer.Context, name: str) -> bool:
    """Whether an option is on the command line, and not a default or from a saved run."""
    return getattr(ctx.get_parameter_source(name), "name", None) == "COMMANDLINE"


def _repeat_saved_run(ctx: typer.Context, path: Path | None) -> Path | None:
    """Make a saved run's seed and options the defaults of the command that made it."""
    # The command reads the file again, and would find a pipe empty.
    if path is not None and path.exists() and not path.is_file():
        raise ValueError(f"--config must be a regular file, not a pipe or directory; got {path}")
    run = {} if path is None else read_settings(path).get("run", {})
    if run.get("command") == ctx.info_name:
        saved = {"seed": run.get("seed", 0), **run.get("options", {})}
        names = [str(each.name) for each in ctx.command.params]
        known = {
            check_choice(f"{path}: a key of run.options", k, names): v for k, v in saved.items()
        }
        ctx.default_map = {k: v for k, v in known.items() if k not in _NEVER_FROM_A_FILE}
        _warn_of_edited_inputs(known, run.get("sha256"))
    return path


def _warn_of_edited_inputs(options: dict[str, Any], digests: Any) -> None:
    for name, digest in digests.items() if isinstance(digests, dict) else ():
        if (file := Path(str(options.get(name)))).is_file() and file_digest(file) != digest:
            warnings.warn(f"{file} has changed since this run was saved", stacklevel=2)


ConfigFile = Annotated[
    Path | None,
    typer.Option(
        "--config",
        metavar="FILE.toml",
        is_eager=True,
        callback=_repeat_saved_run,
        help="Settings. A saved run.toml also brings back its seed and options.",
    ),
]
Preset = Annotated[
    str | None, typer.Option("--preset", metavar="NAME", help=f"One of {', '.join(PRESETS)}.")
]
Seed = Annotated[
    int, typer.Option("--seed", min=0, max=2**63 - 1, metavar="N", help="Seed of the whole run.")
]
Out = Annotated[Path, typer.Option("--out", help="Where to write the results.")]
OptionalOut = Annotated[Path | None, typer.Option("--out", help="Where to write the results.")]
Workers = Annotated[
    int | None,
    typer.Option("--workers", min=1, max=1024, metavar="N", help="Processes. Default: one a core."),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run the jobs on this Dask scheduler."),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace the results that are already at --out.")
]


Constants = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="FIELD=VALUE", help="Supply a column that the table lacks. Repeatable."
    ),
]


def config_over(base: Config, path: Path | None, preset: str | None) -> Config:
    """`base`, changed by `--preset` and then by `--config`."""
    return load_config(path, preset, base) if path else config_from_dict({}, preset, base)
