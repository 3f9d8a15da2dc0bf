"""The form of action that an agent's class asks for on the control env."""

from dataclasses import replace
from typing import Any

import gymnasium as gym

from isac_gym.checks import check_choice
from isac_gym.config import Config
from isac_gym.envs.control.actions import FORMS
from isac_gym.envs.control.description import ControlDescription
from isac_gym.envs.description import Description
from isac_gym.evaluation.plain_sb3 import is_continuous
from isac_gym.simulation.outcome import Recording

#: The agent picks a waveform from z, as on the waveform env. The rest is tuned for it.
WAVEFORM = "waveform"


def form_of(agent_class: Any) -> str:
    usual = "box" if is_continuous(agent_class) else "flat"
    return check_choice(
        "action_form", getattr(agent_class, "action_form", usual), (*FORMS, WAVEFORM)
    )


def action_form_of(env: Any) -> str:
    """That of one of our envs, without its wrappers."""
    return getattr(env.description, "action_form", "flat")


def in_form(description: Description, agent_class: Any) -> Description:
    """The env that the agent plays. The waveform envs have one form."""
    if not isinstance(description, ControlDescription):
        return description
    form = form_of(agent_class)
    return replace(description, action_form="flat" if form == WAVEFORM else form)


def waveform_env(config: Config, recording: Recording | None = None) -> gym.Env[Any, Any]:
    """The paper's problem, in the cell of a control env."""
    cell = config.replace(control=None)
    return Description(config=cell, recording=recording, shuffle=recording is not None).make()
