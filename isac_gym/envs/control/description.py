"""What the control environment declares about itself."""

import os
from dataclasses import dataclass, fields, replace
from itertools import accumulate
from typing import Any

import gymnasium as gym

from isac_gym.action import SLEEP, Action
from isac_gym.checks import check_choice, check_flag, settle
from isac_gym.config import Config, Control
from isac_gym.config.serial import ConfigLike, control_config
from isac_gym.envs.arguments import check_keywords, check_one_horizon
from isac_gym.envs.control.actions import FORMS, ActionForm
from isac_gym.envs.description import Description, check_switch_cost
from isac_gym.envs.storage import load_recording
from isac_gym.envs.switching import DEFAULT_SWITCH_COST
from isac_gym.scenario import FIELDS
from isac_gym.services.state import OBSERVED
from isac_gym.services.terms import Terms, build_terms
from isac_gym.simulation.control import ControlRecording, check_replayable, flat_actions

_OWN_KEYWORDS = ("switch_cost", "shuffle", "fresh_traffic")
#: The fields that `gym.make` takes under their own names.
_KEYWORDS = (*_OWN_KEYWORDS, "reward", "max_episode_steps")


@dataclass(frozen=True, eq=False, kw_only=True)
class ControlDescription(Description):
    """A `recording` supplies the radio, and `config.control` still sets the services."""

    switch_cost: float = DEFAULT_SWITCH_COST
    recording: Any = None
    action_form: str = "multi"
    #: Whether a replay draws its traffic and load anew at each reset.
    fresh_traffic: bool = False

    def __post_init__(self) -> None:
        config = control_config(self.config)
        if self.trace is not None:
            raise ValueError(
                "a trace has no users to follow from row to row, so none can be tracked"
            )
        if config.objective is not None:
            raise ValueError(
                "the control environment takes no objective: its reward is the share of users "
                "served. For another, wrap the env and compute it from `info`"
            )
        if self.recording is not None:
            recorded = _checked(self.recording).config
            config = recorded.replace(control=config.control)
            check_replayable(config, recorded)
        settle(self, config=config, switch_cost=check_switch_cost(self.switch_cost))
        super().__post_init__()
        settle(self, config=self.config.replace(control=config.control))
        settle(self, action_form=check_choice("actions", self.action_form, FORMS))
        check_flag("fresh_traffic", self.fresh_traffic)

    @property
    def actions(self) -> tuple[Action, ...]:
        """What each flat index does: sleep, and then each waveform at each power and share."""
        names, sent = self.config.waveform_names, flat_actions(self.config)[1:]
        return SLEEP, *(replace(each, waveform=names[int(each.waveform)]) for each in sent)

    @property
    def form(self) -> ActionForm:
        """A new translator between this env's action space and flat indices."""
        return ActionForm(self.config, self.action_form)

    @property
    def parts(self) -> dict[str, slice]:
        sizes = {"scenario": len(FIELDS), **OBSERVED, "waveform_in_use": len(self.config.waveforms)}
        ends = zip(sizes.items(), accumulate(sizes.values()), strict=True)
        return {name: slice(end - size, end) for (name, size), end in ends}

    @property
    def terms(self) -> Terms:
        config = self.config
        assert config.control is not None
        top_speed_mps = max(config.ranges.speed_mps[1], 1.0) * max(config.relative_speeds)
        return build_terms(config.control, config.interval_s, top_speed_mps, self.switch_cost)

    def make(self, **changes: Any) -> gym.Env[Any, Any]:
        from isac_gym.envs.control.env import ControlEnv

        new = replace(self, **changes)
        arguments = {name: getattr(new, name) for name in _KEYWORDS} | {"actions": new.action_form}
        if new.recording is None:
            return ControlEnv(config=new.config, **arguments)
        return ControlEnv(recording=new.recording, control=new.config.control, **arguments)


def _checked(recording: Any) -> ControlRecording:
    if not isinstance(recording, ControlRecording):
        raise ValueError(
            "recording must be a ControlRecording, or a file from `isac-gym dataset --env "
            f"ISACControl-v0`; got a {type(recording).__name__}"
        )
    return recording


def describe_control(
    config: ConfigLike = None,
    *,
    preset: str | None = None,
    actions: str = "multi",
    recording: Any = None,
    **settings: Any,
) -> ControlDescription:
    own = {name: settings.pop(name) for name in _KEYWORDS if name in settings}
    known = (each.name for kind in (Config, Control) for each in fields(kind))
    check_keywords(settings, ("config", "preset", "actions", "recording", *_OWN_KEYWORDS), known)
    check_one_horizon(settings, own.get("max_episode_steps"))
    if isinstance(recording, str | os.PathLike):
        recording = load_recording(recording)
    if recording is None:
        config = control_config(config, preset, **settings)
    else:
        recorded = _checked(recording).config
        config = control_config(recorded if config is None else config, preset, **settings)
        check_replayable(config, recorded)
    return ControlDescription(config=config, recording=recording, action_form=actions, **own)
