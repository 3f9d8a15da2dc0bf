"""What a baseline reads of its env and of an observation."""

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_gym.config import Config
from isac_gym.scenario import FIELDS, from_observation


def env_config(env: gym.Env) -> Config:
    return env.get_wrapper_attr("description").config


def observed_scenarios(observation: ArrayLike) -> NDArray[np.float64]:
    """z of one observation or a batch, as (n, 8), without what a wrapper has appended."""
    return from_observation(np.atleast_2d(observation)[:, : len(FIELDS)])
