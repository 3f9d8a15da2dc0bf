"""Rewards under other preferences among sensing, communication and joint performance."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.checks import check_length, check_number
from isac_gym.envs.radio import Floats
from isac_gym.metrics import OBJECTIVES


class PreferenceReward(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """The reward becomes the float `weights` . J, for a scalar or a `mo-` env.

    J is already weighted by demand, so (1, 1, 1) gives the usual reward. The weights are not
    normalised. `info["vector_reward"]` and `outcome()` still give J.
    """

    def __init__(self, env: gym.Env[Any, Any], weights: Sequence[float]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, weights=weights)
        super().__init__(env)
        self.weights = check_weights(weights)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, _, terminated, truncated, info = self.env.step(action)
        reward = float((info["vector_reward"] * self.weights).sum())
        return observation, reward, terminated, truncated, info


class VectorPreferenceReward(gym.vector.VectorWrapper):
    """`PreferenceReward` for a vector env: rewards of shape (num_envs,)."""

    def __init__(self, env: gym.vector.VectorEnv, weights: Sequence[float]) -> None:
        super().__init__(env)
        self.weights = check_weights(weights)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, _, terminated, truncated, info = self.env.step(actions)
        # An env that only reset has no J. One that ended and reset at once has it in final_info.
        objectives = np.zeros((self.num_envs, len(OBJECTIVES)))
        for played in (info, info.get("final_info", {})):
            objectives += played.get("vector_reward", 0.0)
        return observations, (objectives * self.weights).sum(axis=1), terminated, truncated, info


def check_weights(weights: Any, name: str = "weights") -> Floats:
    """One non-negative weight for each objective, not all zero."""
    listed = check_length(f"the ({', '.join(OBJECTIVES)}) {name}", weights, len(OBJECTIVES))
    checked = np.array([check_number(f"each value of {name}", w, 0, 1e6) for w in listed])
    if not checked.any():
        raise ValueError(f"at least one value of {name} must be positive")
    return checked
