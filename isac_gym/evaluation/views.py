"""What an env's wrappers have made of the observation and the reward, as an agent must know it."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from isac_gym.envs.wrappers import PreferenceReward
from isac_gym.metrics import OBJECTIVES
from isac_gym.scenario import FIELDS, HIGHEST, LOWEST, to_observation


def env_weights(env: gym.Env[Any, Any]) -> NDArray[np.float64]:
    """The weights of J in the env's reward: those of a `PreferenceReward` wrapper, or all 1."""
    while isinstance(env, gym.Wrapper):
        if isinstance(env, PreferenceReward):
            return env.weights
        env = env.env
    return np.ones(len(OBJECTIVES))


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
