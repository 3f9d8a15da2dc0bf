"""The options of the commands that train agents."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from isac_gym.checks import check_choice
from isac_gym.cli.options import was_typed
from isac_gym.cli.shell import TYPED_WORDS
from isac_gym.config import Config
from isac_gym.config.serial import any_env_config, control_config
from isac_gym.envs.switching import DEFAULT_SWITCH_COST

ENVS = "ISACWaveform-v0", "ISACWaveformSwitching-v0", "ISACControl-v0"
BASE_ENV, SWITCHING_ENV, CONTROL_ENV = ENVS
AGENT_FORMS = (
    "an entry point, module:Class or file.py:Class, with any options, as in 'linucb(alpha=0.1)'"
)

EnvId = Annotated[
    str | None,
    typer.Option(
        "--env", metavar="ID", help=f"{BASE_ENV} (the default), {SWITCHING_ENV} or {CONTROL_ENV}."
    ),
]
SwitchCost = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE",
        help=f"The share of an interval lost to a change of waveform, on {SWITCHING_ENV} or "
        f"{CONTROL_ENV}. Default: {DEFAULT_SWITCH_COST}.",
    ),
]
Constraints = Annotated[
    list[str] | None,
    typer.Option(
        "--constrain",
        metavar="LIMIT",
        help="A limit on each step, such as 'outage<=0.05'. It may be repeated.",
    ),
]


TimeLimit = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="An agent that takes longer for one seed fails."),
]
Cache = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Simulated episodes to share with other runs.")
]


def size_option(description: str) -> Any:
    return typer.Option(metavar="N", help=description)


def refuse_code_from_a_file(ctx: typer.Context, **agents: list[str] | None) -> None:
    """A saved run may name installed entry points only. The keys are the command's parameters."""
    from isac_gym.evaluation.agent_sources import registered_agents, split_agent

    registered, code, words = registered_agents(), [], []
    for parameter, names in agents.items():
        if not names or was_typed(ctx, parameter):
            continue
        for name in names:
            # Such a name could pass for an option, or hide a part of the command on a terminal.
            if name.startswith("-") or not name.isprintable():
                raise ValueError(f"{ctx.params['config']}: {name!r} is not the name of an agent")
        classes = (split_agent(name)[0] for name in names)
        if unknown := [name for name in classes if ":" in name and name not in registered]:
            code += unknown
            flag = next(each.opts[0] for each in ctx.command.params if each.name == parameter)
            words += [flag, *names] if flag.startswith("-") else names
    if code:
        command = shlex.join(["isac-gym", *ctx.meta[TYPED_WORDS], *words])
        raise ValueError(
            f"{ctx.params['config']} names code ({shlex.join(code)}), which runs only when you "
            f"type it. If you trust it, run: {command}"
        )


def problem_of(
    env: str | None, switch_cost: float | None, config: Path | None, preset: str | None
) -> tuple[Config, float | None]:
    """The config, and the cost or None on the base env.

    Without `--env`, control settings select the control env, and a cost alone the switching env.
    """
    env = env if env is None else check_choice("--env", env, ENVS)
    settings = (control_config if env == CONTROL_ENV else any_env_config)(config, preset)
    if settings.control is not None:
        if env not in (None, CONTROL_ENV):
            raise ValueError(f"{config} has a [control] table, so it needs --env {CONTROL_ENV}")
        env = CONTROL_ENV
    if env == BASE_ENV and switch_cost is not None:
        raise ValueError(f"--switch-cost needs --env {SWITCHING_ENV}")
    is_charged = env in (SWITCHING_ENV, CONTROL_ENV)
    return settings, DEFAULT_SWITCH_COST if is_charged and switch_cost is None else switch_cost
