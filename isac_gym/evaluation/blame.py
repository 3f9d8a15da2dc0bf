"""Naming the agent whose code failed."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from isac_gym.evaluation.metering import BudgetSpent


class AgentFailed(Exception):
    """An agent's code raised, or broke the rules. The message names it and holds the traceback."""


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit, BudgetSpent):
        raise AgentFailed(f"Agent {name} failed:\n{traceback.format_exc()}") from None
