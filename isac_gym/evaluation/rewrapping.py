"""Putting copies of an env's layers around another env, so that the originals stay untouched."""

import io
import pickle
from typing import Any

import cloudpickle
import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space

from isac_gym.evaluation.layers import is_sb3, link_of, relinked


def rewrap(layers: list[Any], env: gym.Env[Any, Any]) -> list[Any]:
    """Like `layers`, with `env` in place of the env at their bottom, and statistics frozen."""
    new: list[Any] = [env]
    stand_ins = {id(layers[-1]): env.unwrapped}
    wrappers = []
    for layer in reversed(layers):
        if link_of(layer):
            new.append(relinked(layer, new[-1]))
            wrappers.append(new[-1])
            # Passive layers in between are gone, and a closure may still name one.
            skipped = getattr(layer, str(link_of(layer)))
            while id(skipped) not in stand_ins:
                stand_ins[id(skipped)] = new[-2]
                skipped = getattr(skipped, str(link_of(skipped)))
        elif isinstance(layer, gym.Env):
            continue
        else:
            new.append(_vectorised(new[-1], layer))
        stand_ins[id(layer)] = new[-1]
    _separate(wrappers, stand_ins | {id(each): each for each in new})
    for wrapper in wrappers:
        if hasattr(type(wrapper), "update_running_mean"):
            wrapper.update_running_mean = False
        if is_vec_normalize(wrapper):
            wrapper.training = wrapper.norm_reward = False
    return new[::-1]


def is_vec_normalize(layer: Any) -> bool:
    return hasattr(type(layer), "normalize_obs")


def _vectorised(env: gym.Env[Any, Any], like: Any) -> Any:
    if not is_sb3(like):
        return _Echo(env, like.num_envs)
    from isac_gym.envs.sb3 import SB3VecEnv

    return SB3VecEnv(_Echo(env, like.num_envs))


def _separate(wrappers: list[Any], stand_ins: dict[int, Any]) -> None:
    """Give shallow copies their own state. `deepcopy` would share what a lambda closes over."""

    class Packer(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if isinstance(value, type):
                stand_ins[id(value)] = value
            return id(value) if id(value) in stand_ins else None

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, key: int) -> Any:
            return stand_ins[key]

    def copied(value: Any) -> Any:
        Packer(packed := io.BytesIO()).dump(value)
        return Unpacker(io.BytesIO(packed.getvalue())).load()

    def can_copy(value: Any) -> bool:
        try:
            copied(value)
        except Exception:  # An open file, a lock or the like, which stays shared.
            return False
        return True

    states = [{k: v for k, v in vars(each).items() if can_copy(v)} for each in wrappers]
    for wrapper, state in zip(wrappers, copied(states), strict=True):
        vars(wrapper).update(state)


def first_of(batch: Any) -> Any:
    """The first env's part of a batch of observations or actions."""
    if isinstance(batch, dict):
        return {name: first_of(part) for name, part in batch.items()}
    return tuple(map(first_of, batch)) if isinstance(batch, tuple) else batch[0]


def repeated(value: Any, count: int) -> Any:
    """A batch in which all `count` envs have this value."""
    if isinstance(value, dict):
        return {name: repeated(part, count) for name, part in value.items()}
    if type(value) is tuple:
        return tuple(repeated(part, count) for part in value)
    if isinstance(value, int | float | np.generic | np.ndarray):
        return np.asarray(value)[None].repeat(count, axis=0)
    return np.fromiter([value] * count, object)


class _Echo(gym.vector.VectorEnv[Any, Any, Any]):
    """One env that looks like `num_envs`, because vector wrappers keep a row for each.

    It never resets by itself.
    """

    metadata = {"autoreset_mode": gym.vector.AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, member: gym.Env[Any, Any], num_envs: int) -> None:
        self._member, self.num_envs = member, num_envs
        self.single_observation_space = member.observation_space
        self.single_action_space = member.action_space
        self.observation_space = batch_space(member.observation_space, num_envs)
        self.action_space = batch_space(member.action_space, num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        options = {name: value for name, value in (options or {}).items() if name != "reset_mask"}
        seed = seed[0] if np.ndim(seed) else seed
        observation, info = self._member.reset(seed=seed, options=options or None)
        return repeated(observation, self.num_envs), self._batched(info)

    def step(self, actions: Any) -> Any:
        *results, info = self._member.step(first_of(actions))
        return *repeated(tuple(results), self.num_envs), self._batched(info)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        value = self._member.get_wrapper_attr(name)
        return (value(*args, **kwargs) if callable(value) else value,) * self.num_envs

    get_attr = call

    def __getattr__(self, name: str) -> Any:
        return self._member.get_wrapper_attr(name)

    def _batched(self, info: dict[str, Any]) -> dict[str, Any]:
        batch: dict[str, Any] = {}
        for name, value in info.items():
            nested = isinstance(value, dict)
            batch[name] = self._batched(value) if nested else repeated(value, self.num_envs)
            batch[f"_{name}"] = np.ones(self.num_envs, np.bool_)
        return batch
