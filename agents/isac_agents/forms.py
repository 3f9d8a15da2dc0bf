"""Agents number their actions from 0. An env, or an SB3 algorithm, may want another form."""

from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.envs.control.actions import ActionForm
from isac_gym.envs.control.description import ControlDescription
from isac_gym.envs.description import Description


class WaveformForm:
    """A choice among `count` as an index, or as a box of preferences whose highest wins."""

    def __init__(self, count: int, form: str) -> None:
        self._is_box = form == "box"
        self.space = gym.spaces.Box(-1, 1, (count,)) if self._is_box else gym.spaces.Discrete(count)

    def index(self, given: Any) -> int:
        return int(np.argmax(given) if self._is_box else given)


def own_form(description: Description, arms: int, form: str) -> ActionForm | WaveformForm:
    """The "flat", "multi" or "box" form of this env's actions, whichever the env itself takes."""
    if isinstance(description, ControlDescription):
        return ActionForm(description.config, form)
    return WaveformForm(arms, form)


def members_of(env: gym.Env[Any, Any], description: Description) -> list[Any]:
    """What `env.step` takes for each flat index."""
    if not isinstance(description, ControlDescription):
        return list(range(gym.spaces.flatdim(env.action_space)))
    form = description.form
    if env.action_space != form.space:
        raise ValueError(
            f"a wrapper has changed the action space from {form.space} to {env.action_space}; "
            "choose the form with gym.make's `actions=` instead"
        )
    return [form.member(index) for index in range(len(form.actions))]
