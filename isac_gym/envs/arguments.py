"""Checks of how `gym.make` and `reset` are called."""

from collections.abc import Iterable
from types import FrameType
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from isac_gym.checks import check_choice, check_count

_SHARED_KEYWORDS = ("reward", "render_mode", "max_episode_steps")


class UnknownKeyword(TypeError, ValueError):
    """Also Python's usual `TypeError`, on which TorchRL drops a keyword that it only offered."""


def check_keywords(
    given: Iterable[str], taken: Iterable[str], settings: Iterable[str] = ()
) -> None:
    """Refuse what is `given` but is none of `settings`. `taken` are the env's other keywords."""
    settings = tuple(settings)
    for name in given:
        try:
            meant = check_choice("a setting", name, (*settings, *taken, *_SHARED_KEYWORDS))
            hint = f"Did you mean {meant!r}?"
        except ValueError as error:
            meant, hint = None, str(error)
        if meant not in settings:
            raise UnknownKeyword(f"got an unexpected keyword argument {name!r}: {hint}")


def check_reset_seed(seed: Any) -> int | None:
    return None if seed is None else check_count("seed", seed, 0, 2**128)


def require_reset(started: bool, call: str) -> None:
    if not started:
        raise gym.error.ResetNeeded(f"call reset() before {call}()")


def check_one_horizon(keywords: dict[str, Any], max_episode_steps: int | None) -> None:
    steps = keywords.get("episode_steps", max_episode_steps)
    if max_episode_steps is not None and steps != max_episode_steps:
        raise ValueError(
            f"episode_steps is {steps} but max_episode_steps is {max_episode_steps}; both set the "
            "length of an episode, so give max_episode_steps alone"
        )


def is_entry_point(kind: type, spec: EnvSpec) -> bool:
    """False if the spec is of someone's function, whose wrappers may count steps differently."""
    creator = spec.entry_point
    return kind is (load_env_creator(creator) if isinstance(creator, str) else creator)


def time_limit_given_to(caller: FrameType, spec: EnvSpec) -> int | None:
    """The `max_episode_steps` of this call, if it is one of `gym.make`.

    `gym.make` passes its limit to a `TimeLimit` wrapper alone, which cannot lengthen an episode.
    It offers the env no way to learn of the limit, so this reads the call's own arguments.
    """
    if caller.f_code is not gym.envs.registration.make.__code__:
        return None
    made, limit, keywords = (caller.f_locals[key] for key in ("id", "max_episode_steps", "kwargs"))
    if limit is None:
        limit = (made if isinstance(made, EnvSpec) else gym.spec(spec.id)).max_episode_steps
    if limit == -1:  # Gymnasium's way to ask for no wrapper.
        return None
    check_one_horizon(keywords, limit)
    return limit
