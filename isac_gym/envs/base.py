"""What every single environment shares, wherever its outcomes come from."""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from isac_gym.checks import check_choice, check_count
from isac_gym.config import Config
from isac_gym.envs.description import Description
from isac_gym.scenario import HIGHEST, LOWEST, to_observation
from isac_gym.simulation.outcome import Outcome

Floats = NDArray[np.float64]
Observation = NDArray[np.float32]


def declare_spaces(env: Any, config: Config, reward: str) -> tuple[gym.Space[Any], gym.Space[Any]]:
    """Give `env` its `config` and reward form. Returns one cell's observation and action space."""
    env.config = config
    env.description = Description(config=config, reward=reward)
    env.vector_reward = check_choice("reward", reward, ("scalar", "vector")) == "vector"
    # A scalar env must not have these: morl-baselines would train on a broadcast scalar.
    if env.vector_reward:
        env.reward_space = gym.spaces.Box(0.0, 1.0, (3,), np.float64)
        env.reward_dim = 3
    observations = gym.spaces.Box(to_observation(LOWEST), to_observation(HIGHEST))
    return observations, gym.spaces.Discrete(len(config.waveforms))


def check_reset_seed(seed: Any) -> int | None:
    return None if seed is None else check_count("seed", seed, 0, 2**128)


def refuse_options(options: dict[str, Any]) -> dict[str, Any]:
    if options:
        raise ValueError(f"this environment takes no reset options; got {list(options)}")
    return options


class WaveformEnv(gym.Env[Observation, Any], ABC):
    """Checks, rewards and `info`. A subclass supplies the intervals."""

    config: Config
    description: Description
    vector_reward: bool
    #: z of the interval about to be played, and the same as an observation. None before `reset`.
    _scenario: Any = None
    _observation: Any = None

    def __init__(self, config: Config, reward: str) -> None:
        self.observation_space, self.action_space = declare_spaces(self, config, reward)
        self._metric_names = config.metric_names
        self._last_action = len(config.waveforms) - 1

    @abstractmethod
    def _start(self, seed: int | None, options: dict[str, Any]) -> None:
        """Begin an episode: set `_scenario` and `_observation`. `reset` has checked `options`."""

    @abstractmethod
    def _play(self, action: int) -> tuple[Floats, Floats]:
        """One waveform's metrics (M,) and scores (3,) in this interval."""

    @abstractmethod
    def _play_all(self) -> tuple[Floats, Floats]:
        """Every waveform's metrics (K, M) and scores (K, 3) in this interval."""

    @abstractmethod
    def _advance(self) -> bool:
        """Move `_scenario` and `_observation` on. True if the episode has ended."""

    def _checked_options(self, options: dict[str, Any]) -> dict[str, Any]:
        """Validate `reset`'s options before anything changes."""
        return refuse_options(options)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        options = self._checked_options(options or {})
        seed = check_reset_seed(seed)
        super().reset(seed=seed)
        self._start(seed, options)
        return self._observation.copy(), {"scenario": self._scenario.copy()}

    def step(self, action: Any) -> tuple[Observation, Any, bool, bool, dict[str, Any]]:
        self._require_reset("step")
        if type(action) is not int or not 0 <= action <= self._last_action:
            action = check_count("action", action, 0, self._last_action)
        metrics, scores = self._play(action)
        objectives = scores * self._scenario[:3]
        info: dict[str, Any] = dict(zip(self._metric_names, metrics.tolist(), strict=True))
        info["vector_reward"] = objectives
        truncated = self._advance()
        info["scenario"] = self._scenario.copy()
        sensing, communication, joint = objectives.tolist()
        reward = objectives.copy() if self.vector_reward else sensing + communication + joint
        return self._observation.copy(), reward, False, truncated, info

    def outcome(self) -> Outcome:
        """How every waveform would do in the interval about to be played. Changes nothing."""
        self._require_reset("outcome")
        return Outcome.from_scores(self.config, self._scenario, *self._play_all())

    def _require_reset(self, call: str) -> None:
        if self._scenario is None:
            raise gym.error.ResetNeeded(f"call reset() before {call}()")
