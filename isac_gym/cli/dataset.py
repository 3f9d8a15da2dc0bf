"""`isac-gym dataset`."""

from pathlib import Path
from typing import Annotated

import typer

from isac_gym.checks import check_choice
from isac_gym.cli.agent_options import BASE_ENV, CONTROL_ENV
from isac_gym.cli.options import (
    ConfigFile,
    Out,
    Overwrite,
    Preset,
    Scheduler,
    Seed,
    Workers,
    config_over,
    was_typed,
)
from isac_gym.config.serial import (
    control_config,
    differences,
    resolve_config,
)
from isac_gym.simulation import Recording

DEFAULT_SCENARIOS = 20_000


def dataset(
    ctx: typer.Context,
    scenarios: Annotated[
        int | None,
        typer.Option(metavar="N", help=f"Independent scenarios. Default: {DEFAULT_SCENARIOS}."),
    ] = None,
    episodes: Annotated[
        int | None, typer.Option(metavar="N", help="Whole episodes, in place of scenarios.")
    ] = None,
    env: Annotated[
        str | None,
        typer.Option(metavar="ID", help=f"{CONTROL_ENV} records every action of that environment."),
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="FILE.parquet",
            help="Simulate nothing: export this recording, rescored by any --config.",
        ),
    ] = None,
    out: Out = Path("dataset.parquet"),
    config: ConfigFile = None,
    preset: Preset = None,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Record every waveform's outcome in many scenarios or episodes.

    --out is a .parquet or .csv file, or a directory for dataset.parquet. After an interruption,
    the same command resumes.
    """
    from isac_gym.envs.storage import load_recording, write_recordings
    from isac_gym.experiments.datasets import write_dataset
    from isac_gym.jobs.outputs import claim_file
    from isac_gym.jobs.provenance import run_record

    ((what, value),) = _one_of(ctx, scenarios=scenarios, episodes=episodes, source=source).items()
    path = _file(out)
    recorded = check_choice("--env", (env or BASE_ENV).removeprefix("mo-"), (BASE_ENV, CONTROL_ENV))
    control = recorded == CONTROL_ENV
    if control and what == "scenarios":
        raise ValueError(f"--env {CONTROL_ENV} records whole episodes, so give --episodes N")
    if isinstance(value, Path):
        recording: Recording = load_recording(value)
        own = recording.config
        settings = config_over(own, config, preset)
        if changes := differences(settings, own):
            recording = recording.rescored(**changes)
        with claim_file(path, run_record("dataset", settings, seed, source=value), overwrite):
            write_recordings([recording], path, overwrite)
    else:
        settings = (control_config if control else resolve_config)(config, preset)
        write_dataset(
            path,
            value,
            seed,
            settings,
            episodes=what == "episodes",
            overwrite=overwrite,
            workers=workers,
            scheduler=scheduler,
            record=run_record("dataset", settings, seed, env=env, **{what: value}),
        )
    typer.echo(f"wrote {path}")


def _one_of(ctx: typer.Context, **options: int | Path | None) -> dict[str, int | Path]:
    """The option that was given. One on the command line replaces one from a saved run."""
    given = {name: value for name, value in options.items() if value is not None}
    typed = {name: value for name, value in given.items() if was_typed(ctx, name)}
    chosen = typed or given or {"scenarios": DEFAULT_SCENARIOS}
    if len(chosen) > 1:
        raise ValueError("give only one of --scenarios, --episodes and --from")
    return chosen


def _file(out: Path) -> Path:
    if out.is_dir() or not out.suffix:
        return out / "dataset.parquet"
    if out.suffix.lower() not in (".parquet", ".csv"):
        raise ValueError(f"--out must be a .parquet or .csv file, or a directory; got {out}")
    return out
