"""Spending a budget of simulator calls on scenarios labelled for every waveform."""

from typing import Any

import gymnasium as gym
import numpy as np

from isac_baselines.observing import env_config, observed_scenarios
from isac_gym.checks import check_count, check_seed
from isac_gym.evaluation.views import require_scenario
from isac_gym.evaluation.watching import Callback, Watch
from isac_gym.scenario import FIELDS


class Labeller:
    """Walks through an env's episodes and keeps every interval's outcome."""

    def __init__(self, env: gym.Env, seed: int, watch: Watch) -> None:
        self._watch = watch
        self._env, self._seed = env, check_seed(seed)
        self._calls_per_label = len(env_config(env).waveforms)
        self._unspent_calls = 0
        self._observation: Any = None
        #: z, (n, 8), and the scores before demand weighting, (n, K, 3).
        self.scenarios = np.empty((0, len(FIELDS)))
        self.scores = np.empty((0, self._calls_per_label, 3))

    def spend(self, calls: int, agent: Any, callback: Callback | None) -> int:
        """Label as many more intervals as `calls` pay for, and return how many that was."""
        require_scenario("a learner from labels", self._env)
        calls = self._unspent_calls + check_count("total_timesteps", calls, 0, 10**9)
        count, self._unspent_calls = divmod(calls, self._calls_per_label)
        labels: list[tuple[Any, Any]] = []
        self._watch.begin(callback)
        while len(labels) < count and not self._watch.stopped:
            observation, scores, reward, info = self._label()
            labels.append((observation, scores))
            spent = (len(self.scores) + len(labels)) * self._calls_per_label
            self._watch.step(agent, spent, reward, info)
        self._watch.end()
        if labels:
            observations, scores = zip(*labels, strict=True)
            self.scenarios = np.concatenate([self.scenarios, observed_scenarios(observations)])
            self.scores = np.concatenate([self.scores, scores])
        return len(labels)

    def _label(self) -> tuple[Any, Any, Any, dict[str, Any]]:
        if self._observation is None:
            self._observation, _ = self._env.reset(seed=self._seed)
        observation, outcome = self._observation, self._env.get_wrapper_attr("outcome")()
        best = outcome.utilities.argmax()
        self._observation, reward, terminated, truncated, info = self._env.step(best)
        if terminated or truncated:
            self._observation, _ = self._env.reset()
        return observation, outcome.scores, reward, info
