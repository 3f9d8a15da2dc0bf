"""Training one agent within a budget of simulator calls."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import gymnasium as gym

from isac_gym.checks import check_choice
from isac_gym.evaluation import plain_sb3
from isac_gym.evaluation.metering import BudgetSpent, MeteredEnv
from isac_gym.evaluation.training_log import TrainingLog
from isac_gym.policy import FAMILIES

DEFAULT_STEPS = 20_000
MAX_STEPS = 10**7
#: scikit-learn and SB3 take no seed past 32 bits.
MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Trained:
    agent: Any
    #: The agent's own env, which has counted its calls.
    env: MeteredEnv
    #: What lies under the meter, with its wrappers as training has left them.
    wrapped: gym.Env[Any, Any]
    family: str
    seconds: float
    #: Whether `learn` asked for more than its budget, and was ended there.
    cut_short: bool
    #: The settings that tuning chose, as the agent words them.
    tuned: str = ""


def train(
    agent_class: Any,
    env: gym.Env[Any, Any],
    seed: int,
    budget: int,
    report: Callable[[int], Any] | None = None,
    log: TrainingLog | None = None,
    /,
    **options: Any,
) -> Trained:
    """Build a new agent and let it spend at most `budget` calls on `env`, reset with `seed`."""
    metered = MeteredEnv(env, seed, budget, report, log)
    start = perf_counter()
    try:
        agent = plain_sb3.build(agent_class, metered, seed=seed, **options)
    except BudgetSpent:
        raise ValueError(f"the constructor spent more than all {budget} simulator calls") from None
    family = check_choice("family", getattr(agent, "family", "custom"), FAMILIES)
    cut_short = not learn_within_budget(agent, metered)
    if log is not None:
        log.flush()
    return Trained(agent, metered, env, family, perf_counter() - start, cut_short)


def learn_within_budget(agent: Any, env: MeteredEnv) -> bool:
    """Offer the agent the rest of its budget. False if it had to be stopped."""
    try:
        agent.learn(env.budget - env.calls)
    except BudgetSpent:
        return False
    return True
