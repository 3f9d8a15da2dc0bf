"""An env's settings, as attributes that can be read and not assigned."""

from dataclasses import fields
from operator import attrgetter
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from isac_gym.config import Config
from isac_gym.envs.description import Description
from isac_gym.metrics import OBJECTIVES


def fixed(path: str) -> Any:
    """A property that reads this path of attributes, and refuses a new value."""
    name = path.rpartition(".")[2].lstrip("_")

    def refuse(env: Any, value: Any) -> NoReturn:
        raise AttributeError(
            f"{name} is fixed when an environment is made; make another one with gym.make"
        )

    return property(attrgetter(path), refuse)


class Declared:
    """Each field of the description and of its config reads as an attribute, and none can be set.

    The env was built from them, so it would ignore a new value.
    """

    description: Description = fixed("_description")
    config: Config
    _description: Description

    def _declare(self, description: Description) -> None:
        self._description = description
        # A scalar env must not have these: morl-baselines would train on a broadcast scalar.
        if description.reward == "vector":
            self.reward_dim = len(OBJECTIVES)
            self.reward_space = gym.spaces.Box(0.0, 1.0, (self.reward_dim,), np.float64)


for _field in fields(Config):
    setattr(Declared, _field.name, fixed(f"_description.config.{_field.name}"))
for _name in ("episode_steps", *(_field.name for _field in fields(Description))):
    setattr(Declared, _name, fixed(f"_description.{_name}"))
