"""`isac-gym validate`."""

from pathlib import Path
from typing import Annotated

import typer

from isac_gym.cli.options import ConfigFile, Out, Overwrite, Seed, Workers
from isac_gym.config import Config
from isac_gym.config.serial import differences, resolve_config


def validate(
    out: Out = Path("results/validate"),
    quick: Annotated[
        bool, typer.Option("--quick", help="A tenth of the samples, so wider tolerances.")
    ] = False,
    config: ConfigFile = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Measure the simulator against theory and reference figures. Exits with 1 on a miss."""
    if changed := differences(resolve_config(config), Config()):
        raise ValueError(
            f"validate has fixed cases, and cannot take {', '.join(changed)} from {config}"
        )

    from isac_gym.bench.validation import run

    points = run.validate(out, seed, quick, overwrite, workers)
    typer.echo(run.summary(points).to_string(index=False))
    typer.echo(f"\n{run.verdict(points)}\nReport: {out / run.REPORT}")
    if points["missed"].any():
        raise typer.Exit(1)
