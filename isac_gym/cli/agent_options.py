"""The options that `compare` and `train` share."""

from typing import Annotated

import typer

from isac_gym.checks import check_choice
from isac_gym.envs.switching import DEFAULT_SWITCH_COST

BASE_ENV, SWITCHING_ENV = "ISACWaveform-v0", "ISACWaveformSwitching-v0"
AGENT_FORMS = "an entry point such as linucb, module:Class or file.py:Class"

EnvId = Annotated[
    str | None,
    typer.Option("--env", metavar="ID", help=f"{BASE_ENV} (the default) or {SWITCHING_ENV}."),
]
SwitchCost = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE",
        help=f"The share of an interval lost to a change of waveform, on {SWITCHING_ENV}. "
        f"Default: {DEFAULT_SWITCH_COST}.",
    ),
]


def switch_cost_of(env: str | None, switch_cost: float | None) -> float | None:
    """The cost, or None on the base env. A cost alone selects the switching env."""
    if env is None:
        return switch_cost
    if check_choice("--env", env, (BASE_ENV, SWITCHING_ENV)) == SWITCHING_ENV:
        return DEFAULT_SWITCH_COST if switch_cost is None else switch_cost
    if switch_cost is not None:
        raise ValueError(f"--switch-cost needs --env {SWITCHING_ENV}")
    return None
