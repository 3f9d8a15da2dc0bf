"""`isac-gym reproduce`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from isac_gym.cli.options import ConfigFile, Out, Overwrite, Preset, Scheduler, Seed, Workers
from isac_gym.config.serial import resolve_config
from isac_gym.experiments.reproduction.sizes import Sizes


def reproduce(
    out: Out = Path("results/reproduce"),
    scenarios: Annotated[
        int, typer.Option(help="Size of the dataset, split 70 / 15 / 15.")
    ] = Sizes.scenarios,
    repeats: Annotated[
        int, typer.Option(help="Fresh simulations of each test scenario, for the noise ceiling.")
    ] = Sizes.repeats,
    map_divisions: Annotated[
        int, typer.Option(help="Steps along each side of the simulator's demand maps.")
    ] = Sizes.map_divisions,
    map_repeats: Annotated[
        int, typer.Option(help="Simulations at each point of those maps.")
    ] = Sizes.map_repeats,
    config: ConfigFile = None,
    preset: Preset = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Reproduce the paper: dataset, selectors, Table I, figures and a report.

    If it is interrupted, the same command goes on from where it stopped.
    """
    settings = resolve_config(config, preset)
    sizes = Sizes(scenarios, repeats, map_divisions, map_repeats)

    from isac_gym.experiments.reproduction import results, run

    table = run.reproduce(
        out,
        settings,
        seed,
        sizes,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
        say=partial(typer.echo, err=True),
    )
    typer.echo(results.beside_the_paper(table).to_string(index=False))
    typer.echo(f"\n{results.DIFFERENT_DATA}\nReport: {out / results.REPORT}")
