"""`isac-gym suite`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from isac_gym.cli.agent_options import (
    AGENT_FORMS,
    Cache,
    TimeLimit,
    refuse_code_from_a_file,
    size_option,
)
from isac_gym.cli.options import ConfigFile, Overwrite, Preset, Scheduler, Seed, Workers, was_typed
from isac_gym.config.serial import resolve_config


def suite(
    ctx: typer.Context,
    agents: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME...", help=f"Each is {AGENT_FORMS}. Default: two of each family."
        ),
    ] = None,
    tasks: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME...", help="Each is a task's name or FILE.toml. Default: all."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Default to fewer agents, calls and episodes.")
    ] = False,
    steps: Annotated[
        int | None, size_option("Simulator calls for each agent, task and seed. Default: 10000.")
    ] = None,
    seeds: Annotated[int | None, size_option("Training seeds. Default: 3.")] = None,
    episodes: Annotated[int | None, size_option("Held-out episodes. Default: 60.")] = None,
    time_limit: TimeLimit = None,
    config: ConfigFile = None,
    preset: Preset = None,
    seed: Seed = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Default: results/suite, then results/suite-2, ..."),
    ] = None,
    cache: Cache = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Run agents on tasks that each test one thing, and say which family to use when."""
    from isac_gym.experiments.suite import main, report

    refuse_code_from_a_file(ctx, agents=agents)
    given = {"steps": steps, "seeds": seeds, "episodes": episodes}
    # --quick overrides the sizes that a run.toml brings, and not those typed beside it.
    sizes: dict[str, Any] = {
        name: size
        for name, size in given.items()
        if size is not None and (was_typed(ctx, name) or not quick)
    }
    done = main.suite(
        agents or (),
        tasks or (),
        out,
        quick=quick,
        cache=cache,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
        seed=seed,
        config=resolve_config(config, preset),
        time_limit=time_limit,
        **sizes,
    )
    typer.echo(report.terminal(done.standings))
    typer.echo(f"\nReport: {done.directory / main.REPORT}")
    for (task, _), failure in done.failures.items():
        typer.echo(f"\nOn {task}: {failure}", err=True)
    if done.failures:
        raise typer.Exit(1)
