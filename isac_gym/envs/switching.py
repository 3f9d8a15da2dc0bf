"""`ISACWaveformSwitching-v0`: changing waveform takes time, so planning matters."""

from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_gym.envs.base import Observation, declare_spaces
from isac_gym.envs.description import check_switch_cost
from isac_gym.envs.replay import ReplayEnv
from isac_gym.envs.single import ISACWaveformEnv
from isac_gym.objectives import pareto_mask
from isac_gym.simulation.outcome import Outcome

DEFAULT_SWITCH_COST = 0.2
#: The waveform in use before an episode's first step.
NO_WAVEFORM = -1


def is_switch(in_use: Any, action: Any) -> Any:
    return (in_use != action) & (in_use != NO_WAVEFORM)


def paid_share(in_use: Any, action: Any, switch_cost: float) -> Any:
    """The share of the interval left to transmit in. It takes integers, or arrays of them."""
    return 1 - switch_cost * is_switch(in_use, action)


def with_waveform(observation: ArrayLike, in_use: ArrayLike, count: int) -> NDArray[np.float32]:
    """Append a one-hot of the waveform in use, among `count`, to each observation."""
    one_hot = np.asarray(in_use)[..., None] == np.arange(count)
    return np.concatenate([observation, one_hot], axis=-1, dtype=np.float32)


def space_with_waveform(space: Any, count: int) -> gym.Space[Any]:
    low = np.pad(space.low, (0, count))
    return gym.spaces.Box(low, np.pad(space.high, (0, count), constant_values=1))


class SwitchingEnv(gym.Env[Observation, Any]):
    """The base env, where a change of waveform blanks `switch_cost` of the interval.

    That step's J, and so its reward, is scaled by 1 - `switch_cost`. Its metrics describe the part
    that was transmitted, and `info["switched"]` says whether the cost was paid. The observation is
    z followed by a one-hot of the waveform in use: all zeros at the first step, which is free.

    With `recording=` the other arguments are those of the replay env, and otherwise the live one's.
    It is an env rather than a wrapper so that `env.unwrapped.outcome()` includes the cost.
    """

    metadata = ISACWaveformEnv.metadata

    def __init__(
        self, *, switch_cost: float = DEFAULT_SWITCH_COST, reward: str = "scalar", **base: Any
    ) -> None:
        self.switch_cost = check_switch_cost(switch_cost)
        kind = ReplayEnv if "recording" in base else ISACWaveformEnv
        self.base = kind(reward=reward, **base)
        self.metadata, self.render_mode = self.base.metadata, self.base.render_mode
        self.config = self.base.config
        self.trace = getattr(self.base, "trace", None)
        self._count = len(self.config.waveforms)
        observations, self.action_space = declare_spaces(self, self.config, reward)
        self.description = replace(self.base.description, switch_cost=self.switch_cost)
        self.observation_space = space_with_waveform(observations, self._count)
        self._in_use = NO_WAVEFORM

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        observation, info = self.base.reset(seed=seed, options=options)
        self._np_random, self._np_random_seed = self.base.np_random, self.base.np_random_seed
        self._in_use = NO_WAVEFORM
        return with_waveform(observation, self._in_use, self._count), info

    def step(self, action: Any) -> tuple[Observation, Any, bool, bool, dict[str, Any]]:
        observation, _, terminated, truncated, info = self.base.step(action)
        action = int(action)
        info["switched"] = is_switch(self._in_use, action)
        objectives = info["vector_reward"]
        objectives *= paid_share(self._in_use, action, self.switch_cost)
        reward = objectives.copy() if self.base.vector_reward else float(objectives.sum())
        self._in_use = action
        return with_waveform(observation, action, self._count), reward, terminated, truncated, info

    def outcome(self) -> Outcome:
        """What `step` would pay for each waveform, after the cost. Changes nothing."""
        free = self.base.outcome()
        share = paid_share(self._in_use, np.arange(self._count), self.switch_cost)[:, None]
        objectives = free.objectives * share
        pareto = pareto_mask(objectives, self.config.epsilon)
        return replace(free, objectives=objectives, pareto=pareto, scores=free.scores * share)

    def render(self) -> Any:
        return self.base.render()

    def close(self) -> None:
        self.base.close()
