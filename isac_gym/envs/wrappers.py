"""Rewards under other preferences among the objectives, and costs for breaking limits."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.checks import check_length, check_number
from isac_gym.envs.limits import check_limits, count_broken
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


class Constrain(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Adds `info["cost"]`, the number of limits that the step broke. The reward is unchanged.

    In `Constrain(env, outage=("<=", 0.05))`, each keyword is an objective or a number in `info`,
    and the relation is `<=`, `<`, `>=` or `>`. A NaN breaks no limit. The costs of stacked
    wrappers add up. Given a vector env, this makes a `VectorConstrain`.
    """

    def __new__(cls, env: Any = None, **limits: Any) -> Any:
        if isinstance(env, gym.vector.VectorEnv):
            return VectorConstrain(env, **limits)
        return super().__new__(cls)

    def __init__(self, env: gym.Env[Any, Any], **limits: tuple[str, float]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, **limits)  # type: ignore[arg-type]
        super().__init__(env)
        self.limits = check_limits(limits)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, info | {"cost": 0.0}

    def step(self, action: Any) -> Any:
        *results, info = self.env.step(action)
        cost = float(info.get("cost", 0.0) + count_broken(self.limits, info))
        return *results, info | {"cost": cost}


class VectorConstrain(gym.vector.VectorWrapper):
    """`Constrain` for a vector env: costs of shape (num_envs,), and 0 for an env that reset."""

    def __init__(self, env: gym.vector.VectorEnv, **limits: tuple[str, float]) -> None:
        super().__init__(env)
        self.limits = check_limits(limits)
        self._ended = np.zeros(self.num_envs, np.bool_)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        restarted = (options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_))
        observations, info = self.env.reset(seed=seed, options=options)
        self._ended = self._ended & ~restarted
        return observations, info | {"cost": np.zeros(self.num_envs), "_cost": restarted.copy()}

    def step(self, actions: Any) -> Any:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_info" in info:  # These envs ended and reset at once.
            ended = info["_final_info"]
            final = self._costed(info["final_info"], ended) | {"_cost": ended.copy()}
            info = self._costed(info, ~ended) | {"final_info": final}
        else:
            info, self._ended = self._costed(info, ~self._ended), terminated | truncated
        return observations, rewards, terminated, truncated, info

    def _costed(self, info: dict[str, Any], played: Any) -> dict[str, Any]:
        cost = info.get("cost", 0.0) + (count_broken(self.limits, info) if played.any() else 0.0)
        return info | {"cost": played * cost, "_cost": np.ones(self.num_envs, np.bool_)}


def check_weights(weights: Any, name: str = "weights") -> Floats:
    """One non-negative weight for each objective, not all zero."""
    listed = check_length(f"the ({', '.join(OBJECTIVES)}) {name}", weights, len(OBJECTIVES))
    checked = np.array([check_number(f"each value of {name}", w, 0, 1e6) for w in listed])
    if not checked.any():
        raise ValueError(f"at least one value of {name} must be positive")
    return checked
