"""What an env's wrappers have made of the observation and the reward, as an agent must know it."""

from collections.abc import Iterable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from isac_gym.envs.limits import Limits
from isac_gym.envs.wrappers import (
    Constrain,
    PreferenceReward,
    VectorConstrain,
    VectorPreferenceReward,
)
from isac_gym.evaluation.metering import MeteredEnv
from isac_gym.metrics import OBJECTIVES
from isac_gym.scenario import FIELDS, HIGHEST, LOWEST, to_observation


def env_weights(env: gym.Env[Any, Any]) -> NDArray[np.float64]:
    """The weights of J in the env's reward: those of a `PreferenceReward` wrapper, or all 1."""
    return aims_of(_wrappers(env))[0]


def env_limits(env: gym.Env[Any, Any]) -> list[Limits]:
    """Those of each `Constrain` wrapper."""
    return aims_of(_wrappers(env))[1]


def aims_of(layers: Iterable[Any]) -> tuple[NDArray[np.float64], list[Limits]]:
    """The weights and the limits that these layers set."""
    layers = list(layers)
    weighing = PreferenceReward | VectorPreferenceReward
    weights = (each.weights for each in layers if isinstance(each, weighing))
    limits = [each.limits for each in layers if isinstance(each, Constrain | VectorConstrain)]
    return next(weights, np.ones(len(OBJECTIVES))), limits


def _wrappers(env: gym.Env[Any, Any]) -> Iterator[gym.Env[Any, Any]]:
    while isinstance(env, gym.Wrapper | MeteredEnv):
        yield env
        env = env._env if isinstance(env, MeteredEnv) else env.env


def shows_scenario(env: gym.Env[Any, Any]) -> bool:
    """Whether the observation space still starts with z, neither rescaled nor stacked."""
    space = env.observation_space
    return isinstance(space, gym.spaces.Box) and all(
        np.array_equal(declared[: len(FIELDS)].astype(np.float32), to_observation(usual))
        for declared, usual in ((space.low, LOWEST), (space.high, HIGHEST))
    )


def require_scenario(agent: str, env: gym.Env[Any, Any]) -> None:
    if not shows_scenario(env):
        raise ValueError(
            f"{agent} reads z from the start of the observation, but a wrapper has changed those "
            f"values' space to {env.observation_space}. A wrapper that keeps their meaning must "
            "keep their bounds; otherwise use ppo, a2c, dqn or a bandit with structured=False"
        )
