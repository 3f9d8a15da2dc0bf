"""From the seed that a user gives to the seeds of episodes."""

import numpy as np
from numpy.typing import NDArray


def next_episode_seed(generator: np.random.Generator) -> int:
    return int(generator.bit_generator.random_raw())


def episode_seeds(seed: int, count: int) -> NDArray[np.uint64]:
    """The episodes that `reset(seed=seed)` and the unseeded resets after it play, in order."""
    return np.random.default_rng(seed).bit_generator.random_raw(count)
