"""Three action spaces for one set of actions."""

from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.action import SLEEP, Action
from isac_gym.checks import check_count, check_length, check_number
from isac_gym.config import Config
from isac_gym.config.control import POWER_DB, SHARE
from isac_gym.envs.rules import waveform_index
from isac_gym.simulation.control import flat_actions

FORMS = ("multi", "flat", "box")


class ActionForm:
    """Translates between one form's `space`, the flat index, and `Action`s."""

    def __init__(self, config: Config, form: str) -> None:
        assert config.control is not None
        self._config, self._control, self._form = config, config.control, form
        self._names = config.waveform_names
        #: By flat index, with each waveform as an index.
        self.actions = flat_actions(config)
        self._indices = {action: index for index, action in enumerate(self.actions)}
        powers, shares = self._control.power_levels_db, self._control.sensing_shares
        self._sizes = len(self._names), len(powers) + 1, len(shares)
        self.space: gym.Space[Any] = gym.spaces.Discrete(len(self.actions))
        if form == "multi":
            self.space = gym.spaces.MultiDiscrete(list(self._sizes))
        elif form == "box":
            self.space = gym.spaces.Box(-1, 1, (len(self._names) + 2,))

    def action(self, given: Any) -> Action:
        """What a member of the space, or an `Action`, does. An `Action` may lie between levels."""
        if not isinstance(given, Action):
            return self.actions[self.index(given)]
        if isinstance(given.waveform, str) and given == SLEEP:
            return SLEEP
        share = self._config.sensing_share if given.sensing_share is None else given.sensing_share
        return Action(
            waveform_index(given.waveform, self._names),
            check_number("an action's power_db", given.power_db, *POWER_DB),
            check_number("an action's sensing_share", share, *SHARE),
        )

    def index(self, given: Any) -> int:
        """The flat index of a member of the space, or of an `Action` on the levels."""
        if isinstance(given, Action):
            return self.position(self.action(given))
        if self._form == "flat":
            if type(given) is int and 0 <= given < len(self.actions):
                return given
            return check_count("action", given, 0, len(self.actions) - 1)
        given = given.tolist() if isinstance(given, np.ndarray) else given
        waveform, power, share = (self._of_box if self._form == "box" else self._of_multi)(given)
        return power and 1 + (waveform * (self._sizes[1] - 1) + power - 1) * self._sizes[2] + share

    def position(self, action: Action) -> int:
        """The flat index of what `action` returned."""
        if (index := self._indices.get(action)) is None:
            raise ValueError(
                f"only power_db in {self._control.power_levels_db} and sensing_share in "
                f"{self._control.sensing_shares} are numbered and recorded; got {action}"
            )
        return index

    def member(self, index: int) -> Any:
        """The member of the space that does what this flat index does."""
        index = check_count("a flat action", index, 0, len(self.actions) - 1)
        if self._form == "flat":
            return index
        waveforms, powers, shares = self._sizes
        levels = np.zeros(3, np.int64)
        if index:
            levels += np.unravel_index(index - 1, (waveforms, powers - 1, shares))
            levels[1] += 1
        if self._form == "multi":
            return levels
        centres = (2 * levels[1:] + 1) / (powers, shares) - 1
        return np.append(np.where(np.arange(waveforms) == levels[0], 1, -1), centres).astype("f4")

    def label(self, action: Action) -> str:
        if action.waveform == SLEEP.waveform:
            return "sleep"
        return f"{self._names[int(action.waveform)]}, {level_label(action)}"

    def _of_multi(self, given: Any) -> list[int]:
        values = check_length("action (waveform, power level, share level)", given, 3)
        names = ("the action's waveform", "the action's power level", "the action's share level")
        return [
            value
            if type(value) is int and 0 <= value < size
            else check_count(name, value, 0, size - 1)
            for name, value, size in zip(names, values, self._sizes, strict=True)
        ]

    def _of_box(self, given: Any) -> list[int]:
        """The most preferred waveform. Power and share each cut [-1, 1] into equal parts."""
        waveforms, powers, shares = self._sizes
        what = "action (a preference for each waveform, power, share)"
        *preferences, power, share = check_length(what, given, waveforms + 2)
        liked = [check_number("the action's preference", each, -1, 1) for each in preferences]
        power = _part_of(check_number("the action's power", power, -1, 1), powers)
        share = _part_of(check_number("the action's share", share, -1, 1), shares)
        return [liked.index(max(liked)), power, share]


def level_label(action: Action) -> str:
    return f"{action.power_db:g} dB, share {action.sensing_share:g}"


def _part_of(value: float, parts: int) -> int:
    return min(int((value + 1) / 2 * parts), parts - 1)
