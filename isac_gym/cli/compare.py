"""`isac-gym compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from isac_gym.cli.agent_options import (
    AGENT_FORMS,
    Cache,
    Constraints,
    EnvId,
    SwitchCost,
    TimeLimit,
    problem_of,
    refuse_code_from_a_file,
    size_option,
)
from isac_gym.cli.options import (
    ConfigFile,
    Constants,
    Overwrite,
    Preset,
    Scheduler,
    Seed,
    Workers,
    was_typed,
)


def compare(
    ctx: typer.Context,
    agents: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME...", help=f"Each is {AGENT_FORMS}. Default: the shipped ones."),
    ] = None,
    steps: Annotated[
        int | None,
        size_option("Calls for each run. Default: 7000 (switching: 20000, control: 50000)."),
    ] = None,
    seeds: Annotated[int | None, size_option("Training seeds. Default: 3.")] = None,
    episodes: Annotated[
        int | None, size_option("Held-out episodes. Default: 50 (control: 30).")
    ] = None,
    training_episodes: Annotated[
        int | None, size_option("Recorded for training on the control env. Default: 50.")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Default to 5 seeds, larger sizes and every agent.")
    ] = False,
    curves: Annotated[bool, typer.Option(help="Train with smaller budgets too.")] = True,
    time_limit: TimeLimit = None,
    env: EnvId = None,
    switch_cost: SwitchCost = None,
    constraints: Constraints = None,
    wrappers: Annotated[list[str] | None, typer.Option(hidden=True)] = None,
    base_agents: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME...", help="Candidates for the switching env's baselines."),
    ] = None,
    trace: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Scenarios in time order. The last 30% are held out."),
    ] = None,
    constants: Constants = None,
    config: ConfigFile = None,
    preset: Preset = None,
    seed: Seed = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Default: results/compare, then results/compare-2, ..."),
    ] = None,
    cache: Cache = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Train agents on the same episodes, score them on held-out ones, and write a report."""
    from isac_gym.experiments.comparison import main
    from isac_gym.experiments.comparison.plan import Plan, full_settings

    if wrappers:  # From the run.toml of a `Plan`.
        raise ValueError("wrappers are code, given from Python; only this run's script repeats it")
    refuse_code_from_a_file(ctx, agents=agents, base_agents=base_agents)
    settings, cost = problem_of(env, switch_cost, config, preset)
    sizes: dict[str, Any] = {"agents": agents or (), "steps": steps, "seeds": seeds}
    sizes |= {"episodes": episodes, "training_episodes": training_episodes}
    if full:
        # It overrides the sizes that a run.toml brings, and not those typed beside it.
        sizes |= {k: size for k, size in full_settings(settings).items() if not was_typed(ctx, k)}
    plan = Plan(
        seed=seed,
        config=settings,
        switch_cost=cost,
        base_agents=base_agents or (),
        trace=trace,
        constants=constants or (),
        constraints=constraints or (),
        curves=curves,
        time_limit=time_limit,
        **sizes,
    )
    done = main.compare(
        plan, out, cache=cache, overwrite=overwrite, workers=workers, scheduler=scheduler
    )
    typer.echo(main.tables_of(plan).terminal(done.tables))
    typer.echo(f"\nReport: {done.directory / main.REPORT}")
    for failure in done.failures.values():
        typer.echo(f"\n{failure}", err=True)
    if done.failures:
        raise typer.Exit(1)
