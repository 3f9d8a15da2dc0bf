"""`isac-gym train`."""

from pathlib import Path
from typing import Annotated

import typer

from isac_gym.cli.agent_options import (
    AGENT_FORMS,
    Constraints,
    EnvId,
    SwitchCost,
    problem_of,
    refuse_code_from_a_file,
)
from isac_gym.cli.options import ConfigFile, Overwrite, Preset, Seed
from isac_gym.evaluation.training import DEFAULT_STEPS


def train(
    ctx: typer.Context,
    agent: Annotated[str, typer.Argument(help=f"The agent: {AGENT_FORMS}.")],
    steps: Annotated[
        int, typer.Option(metavar="N", help="Simulator calls to spend.")
    ] = DEFAULT_STEPS,
    episodes: Annotated[int, typer.Option(metavar="N", help="Held-out episodes.")] = 20,
    env: EnvId = None,
    switch_cost: SwitchCost = None,
    constraints: Constraints = None,
    config: ConfigFile = None,
    preset: Preset = None,
    seed: Seed = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: results/<agent>.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Train one agent on the live simulator, save it, and score it on held-out episodes."""
    from isac_gym.evaluation.agent_sources import file_name, find_agent, split_agent
    from isac_gym.evaluation.blame import AgentFailed
    from isac_gym.experiments.train import train_and_save

    refuse_code_from_a_file(ctx, agent=[agent])
    out = out or Path("results", file_name(find_agent(agent).name))
    settings, cost = problem_of(env, switch_cost, config, preset)
    try:
        scores = train_and_save(
            agent, out, settings, seed, steps, episodes, cost, overwrite, constraints or ()
        )
    except AgentFailed as failure:
        typer.echo(failure, err=True)
        raise typer.Exit(1) from None
    typer.echo(scores.to_string(float_format="{:.4f}".format))
    own_class = f", agent={agent!r}" if ":" in split_agent(agent)[0] else ""
    typer.echo(f"\nSaved to {out}. Reload it with isac_gym.load_agent({str(out)!r}{own_class})")
