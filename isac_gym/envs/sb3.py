"""The native vector envs as a Stable-Baselines3 `VecEnv`. Importing this module loads torch."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn


class SB3VecEnv(VecEnv):
    """Adapts `gym.make_vec(id, num_envs)`, with scalar rewards and the default autoreset mode.

    As SB3 expects, an env that ends is reset in the same step, and its info gains
    `terminal_observation`. Attributes and methods are those of the one vector env.
    """

    def __init__(self, env: gym.vector.VectorEnv) -> None:
        if env.metadata.get("autoreset_mode") != gym.vector.AutoresetMode.NEXT_STEP:
            raise ValueError("SB3VecEnv needs a vector env with the default, next-step autoreset")
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Any:
        if not all(data_equivalence(each, self._options[0], exact=True) for each in self._options):
            raise ValueError("the envs of one vector env must all get the same reset options")
        # SB3 seeds env i with seed + i, as the vector env does.
        observations, info = self.env.reset(seed=self._seeds[0], options=self._options[0] or None)
        self.reset_infos = self._by_env(info)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        if rewards.ndim != 1:
            raise ValueError("SB3 needs scalar rewards: use a scalar id, or VectorPreferenceReward")
        infos = self._by_env(info)
        for each, timed_out in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            each["TimeLimit.truncated"] = timed_out
        dones = terminated | truncated
        if dones.any():
            last = observations
            observations, info = self.env.reset(options={"reset_mask": dones.copy()})
            reset_infos = self._by_env(info)
            for index in np.flatnonzero(dones):
                infos[index]["terminal_observation"] = last[index]
                self.reset_infos[index] = reset_infos[index]
        return observations, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.env.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._holder(attr_name), attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices)
        setattr(self._holder(attr_name), attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        self._require_all(indices)
        return [getattr(self._holder(method_name), method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _holder(self, name: str) -> Any:
        env = self.env
        while not hasattr(env, name) and isinstance(env, gym.vector.VectorWrapper):
            env = env.env
        return env

    def _require_all(self, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError("the envs of one vector env cannot be changed or called separately")

    def _by_env(self, info: dict[str, Any]) -> list[dict[str, Any]]:
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for key, values in info.items():
            if not key.startswith("_"):
                if isinstance(values, dict):
                    split: Any = self._by_env(values)
                else:
                    split = values.tolist() if values.ndim == 1 else values
                for index in np.flatnonzero(info[f"_{key}"]).tolist():
                    infos[index][key] = split[index]
        return infos
