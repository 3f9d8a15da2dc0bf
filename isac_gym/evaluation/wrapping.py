"""Wrappers that are given before their env is made: each is a callable from an env to an env."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium as gym

from isac_gym.envs.limits import parse_limit
from isac_gym.envs.wrappers import Constrain

Wrapper = Callable[[gym.Env[Any, Any]], gym.Env[Any, Any]]


def wrap(env: gym.Env[Any, Any], wrappers: Sequence[Wrapper]) -> gym.Env[Any, Any]:
    """The first is innermost."""
    bare = env
    for wrapper in wrappers:
        env = wrapper(env)
        if not isinstance(env, gym.Env) or env.unwrapped is not bare.unwrapped:
            raise ValueError(f"{spelling(wrapper)} must return a wrapper of the env it is given")
    return env


def check_wrappers(wrappers: Any) -> tuple[Wrapper, ...]:
    listed = tuple(wrappers) if isinstance(wrappers, list | tuple) else (wrappers,)
    for wrapper in listed:
        if not callable(wrapper):
            raise ValueError(
                "a wrapper must be a callable from an env to an env, such as "
                f"functools.partial(PreferenceReward, weights=(3, 1, 1)); got {wrapper!r}"
            )
    return listed


def constraining(constraints: Sequence[str]) -> tuple[Wrapper, ...]:
    """A wrapper for each text such as "outage<=0.05"."""
    limits: list[dict[str, Any]] = [parse_limit(text) for text in constraints]
    return tuple(partial(Constrain, **each) for each in limits)


def spelling(wrapper: Any) -> str:
    """For people to read. It is the same in every process, and nothing is ever made from it."""
    if not isinstance(wrapper, partial):
        return getattr(wrapper, "__name__", type(wrapper).__name__)
    named = (f"{name}={value!r}" for name, value in wrapper.keywords.items())
    arguments = without_addresses(", ".join([*map(repr, wrapper.args), *named]))
    return f"{spelling(wrapper.func)}({arguments})"


def without_addresses(text: str) -> str:
    """A `repr` that is the same in every process."""
    return re.sub(r" at 0x\w+", "", text)


def is_users(wrapper: Any) -> bool:
    module = getattr(_function(wrapper), "__module__", None) or ""
    return not module.startswith(("isac_gym.", "gymnasium."))


def needed_to_act(wrappers: Sequence[Wrapper]) -> list[str]:
    """The names of those without which a trained agent may act differently."""
    return [spelling(each) for each in wrappers if _function(each) is not Constrain]


def _function(wrapper: Any) -> Any:
    return wrapper.func if isinstance(wrapper, partial) else wrapper
