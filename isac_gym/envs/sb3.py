"""The native vector envs as a Stable-Baselines3 `VecEnv`. Importing this module loads torch."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import VectorWrapper
from gymnasium.vector.utils import iterate
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn


class SB3VecEnv(VecEnv):
    """Adapts `gym.make_vec(id, num_envs)`, with scalar rewards and the default autoreset mode.

    As SB3 expects, an env that ends is reset in the same step, and its info gains
    `terminal_observation`. Attributes and methods are a vector wrapper's, or else each env's.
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
            last = list(iterate(self.env.observation_space, observations))
            # Several of Gymnasium's vector wrappers mishandle a mask, so use one only if needed.
            options = None if dones.all() else {"reset_mask": dones.copy()}
            observations, info = self.env.reset(options=options)
            reset_infos = self._by_env(info)
            for index in np.flatnonzero(dones):
                infos[index]["terminal_observation"] = last[index]
                self.reset_infos[index] = reset_infos[index]
        return observations, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.env.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if wrapper := self._wrapper_with(attr_name):
            values = [getattr(wrapper, attr_name)] * self.num_envs
        else:
            values = self._bare.call("get_wrapper_attr", attr_name)
        return [values[index] for index in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices)
        if wrapper := self._wrapper_with(attr_name):
            setattr(wrapper, attr_name, value)
        else:
            self._bare.set_attr(attr_name, [value] * self.num_envs)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        self._require_all(indices)
        if wrapper := self._wrapper_with(method_name):
            results = [getattr(wrapper, method_name)(*args, **kwargs)] * self.num_envs
        else:
            results = self._bare.call(method_name, *args, **kwargs)
        return [results[index] for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    @property
    def _bare(self) -> Any:
        return self.env.unwrapped

    def _wrapper_with(self, name: str) -> Any:
        """The outermost wrapper that adds this attribute to those of every vector wrapper."""
        env = self.env
        while isinstance(env, VectorWrapper) and not hasattr(VectorWrapper, name):
            if hasattr(env, name):
                return env
            env = env.env
        return None

    def _require_all(self, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError("the envs of one vector env cannot be changed or called separately")

    def _by_env(self, info: dict[str, Any], outer_mask: Any = None) -> list[dict[str, Any]]:
        """A key with no mask of its own, as in episode statistics, has its parent's."""
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        outer_mask = np.ones(self.num_envs, np.bool_) if outer_mask is None else outer_mask
        for key, values in info.items():
            if not key.startswith("_"):
                mask = info.get(f"_{key}", outer_mask)
                if isinstance(values, dict):
                    split: Any = self._by_env(values, mask)
                else:
                    split = values.tolist() if values.ndim == 1 else values
                for index in np.flatnonzero(mask).tolist():
                    infos[index][key] = split[index]
        return infos
