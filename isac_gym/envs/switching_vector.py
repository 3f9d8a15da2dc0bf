"""The switching env over a native vector env, live or replayed."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from isac_gym.envs.base import declare_spaces
from isac_gym.envs.replay_vector import ReplayVectorEnv
from isac_gym.envs.switching import (
    DEFAULT_SWITCH_COST,
    NO_WAVEFORM,
    check_switch_cost,
    is_switch,
    paid_share,
    space_with_waveform,
    with_waveform,
)
from isac_gym.envs.vector import ISACWaveformVectorEnv
from isac_gym.envs.vector_base import Mask


class SwitchingVectorEnv(VectorEnv[Any, Any, Any]):
    """`num_envs` copies of `SwitchingEnv`. Other arguments go to the live or the replay env."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        switch_cost: float = DEFAULT_SWITCH_COST,
        reward: str = "scalar",
        **base: Any,
    ) -> None:
        self.switch_cost = check_switch_cost(switch_cost)
        kind = ReplayVectorEnv if "recording" in base else ISACWaveformVectorEnv
        self.base = kind(num_envs, reward=reward, **base)
        self.num_envs, self.metadata = self.base.num_envs, self.base.metadata
        self._count = len(self.base.config.waveforms)
        observations, self.single_action_space = declare_spaces(self, self.base.config, reward)
        self.single_observation_space = space_with_waveform(observations, self._count)
        self.description = replace(self.base.description, switch_cost=self.switch_cost)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = self.base.action_space
        self._in_use = np.full(self.num_envs, NO_WAVEFORM)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observations, info = self.base.reset(seed=seed, options=options)
        self._in_use[info["_scenario"]] = NO_WAVEFORM
        return with_waveform(observations, self._in_use, self._count), info

    def step(self, actions: Any) -> tuple[Any, Any, Mask, Mask, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.base.step(actions)
        # An env that only restarted has played nothing.
        playing = info.get("_vector_reward", False)
        played = np.where(playing, np.asarray(actions, np.int64), NO_WAVEFORM)
        if "vector_reward" in info:
            info["switched"] = is_switch(self._in_use, played) & playing
            info["_switched"] = playing.copy()
            objectives = info["vector_reward"]
            objectives *= paid_share(self._in_use, played, self.switch_cost)[:, None]
            rewards[:] = objectives if self.base.vector_reward else objectives.sum(axis=1)
        self._in_use = played
        return (
            with_waveform(observations, played, self._count),
            rewards,
            terminated,
            truncated,
            info,
        )
