"""The env that an agent trains on: it counts simulator calls and enforces the budget."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from isac_gym.evaluation.training_log import TrainingLog
from isac_gym.simulation.outcome import Outcome


class BudgetSpent(BaseException):
    """Ends `learn`. It is no `Exception`, so that an agent's own handlers let it pass."""


class MeteredEnv(gym.Env[Any, Any]):
    """A step costs one call. `outcome()` costs one an action, and pays for that interval's step.

    This is not a `Wrapper`, so `unwrapped` leads to no free simulator. Every agent meets the same
    episodes in the same order: `reset` ignores its seed, and moves on only from a used episode.
    At each, `report` is told the calls spent so far. Every step goes to `log`.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        seed: int | None,
        budget: int,
        report: Callable[[int], Any] | None = None,
        log: TrainingLog | None = None,
    ) -> None:
        self.observation_space, self.action_space = env.observation_space, env.action_space
        # Without the recording, which holds every label.
        self.description = replace(
            env.get_wrapper_attr("description"), recording=None, trace=None, max_episode_steps=None
        )
        self.config = self.description.config
        self.budget, self._outcome_calls = budget, len(self.description.actions)
        #: Calls spent in training, and calls spent on looking ahead while being evaluated.
        self.calls = self.decision_calls = 0
        self._env, self._report, self._log = env, report, log
        self._shown: gym.Env[Any, Any] | None = None
        self._first = env.reset(seed=seed)
        self._episode_used = self._interval_paid = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._require_training("reset")
        if options:
            raise ValueError("all agents train on the same episodes, so reset takes no options")
        super().reset(seed=seed)
        if self._episode_used:
            self._first = self._env.reset()
        if self._report:
            self._report(self.calls)
        self._episode_used = self._interval_paid = False
        return deepcopy(self._first)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        self._require_training("step")
        self._pay(1)
        self._interval_paid = False
        result = self._env.step(action)
        if self._log is not None:
            self._log.step(self.calls, result[1], result[-1])
        return result

    def outcome(self) -> Outcome:
        if self._shown is not None:
            self.decision_calls += self._outcome_calls
            return self._shown.get_wrapper_attr("outcome")()
        self._pay(self._outcome_calls)
        self._interval_paid = True
        return self._env.get_wrapper_attr("outcome")()

    def action_masks(self) -> NDArray[np.bool_]:
        """A wrapper's, or all. sb3-contrib's `MaskablePPO` refuses an env that does not say."""
        if self._env.has_wrapper_attr("action_masks"):
            return self._env.get_wrapper_attr("action_masks")()
        return np.ones(gym.spaces.flatdim(self.action_space), np.bool_)

    @contextmanager
    def showing(self, held_out: gym.Env[Any, Any]) -> Iterator[None]:
        """While the agent is evaluated on `held_out`, that is what `outcome()` describes."""
        self._shown = held_out
        try:
            yield
        finally:
            self._shown = None

    def _pay(self, calls: int) -> None:
        if not self._interval_paid:
            if self.calls + calls > self.budget:
                raise BudgetSpent
            self.calls += calls
        self._episode_used = True

    def _require_training(self, call: str) -> None:
        if self._shown is not None:
            raise RuntimeError(f"predict() must not call {call}() on the agent's env")
