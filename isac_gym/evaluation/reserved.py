"""The episodes that no training meets: those that are held out, and those that tune."""

import zlib
from typing import Any

import numpy as np

from isac_gym.checks import check_seed
from isac_gym.config import Config
from isac_gym.config.serial import ConfigLike, any_env_config
from isac_gym.jobs.recordings import episode_dataset

#: Of the control env, where each takes seconds to simulate.
_CONTROL_VALIDATION_EPISODES = 12


def reserved_seed(seed: int, purpose: str) -> int:
    """A seed of 64 random bits, whose episodes no training from a small seed will meet."""
    entropy = [check_seed(seed), zlib.crc32(purpose.encode())]
    return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0])


def held_out_episodes(
    episodes: int = 50, seed: int = 0, config: ConfigLike = None, **where: Any
) -> Any:
    """What `evaluate` and `compare` test on. `where` is passed to `episode_dataset`."""
    return episode_dataset(
        episodes, reserved_seed(seed, "held-out"), any_env_config(config), **where
    )


def control_validation_episodes(held_out: int, seed: int, config: Config, **where: Any) -> Any:
    """What tuning is scored on. They are never more than the `held_out` episodes."""
    count = min(held_out, _CONTROL_VALIDATION_EPISODES)
    return episode_dataset(count, reserved_seed(seed, "validation"), config, **where)
