"""What an env's rules must say, and the one transition that every waveform env makes."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.action import Action
from isac_gym.checks import check_choice, check_count
from isac_gym.envs.description import Description
from isac_gym.envs.radio import Floats, Mask, Observation, Radio, Radios
from isac_gym.metrics import OBJECTIVES
from isac_gym.scenario import HIGHEST, LOWEST, to_observation
from isac_gym.services.state import NO_WAVEFORM
from isac_gym.simulation.outcome import Outcome

Info = dict[str, Any]


class Rules(ABC):
    """What an action earns, and what is observed, in one cell or a batch of them.

    They keep no state of their own. The state that they are given is what remembers actions.
    """

    observation_space: "gym.spaces.Box[Any]"  # Older Gymnasiums cannot subscript it.
    action_space: gym.Space[Any]

    @abstractmethod
    def first_state(self, radio: Any) -> Any:
        """Of one cell, whose episode has just begun."""

    @abstractmethod
    def blank_states(self, count: int) -> Any:
        """Of a batch, for `restart` to fill."""

    @abstractmethod
    def restart(self, states: Any, chosen: Mask, radios: Any) -> None:
        """Give the chosen cells, whose episodes have just begun, their first state."""

    @abstractmethod
    def action(self, given: Any) -> Action:
        """One env's action, checked, with its waveform as an index."""

    @abstractmethod
    def actions(self, given: Any, count: int) -> Any:
        """The actions of `count` envs, checked, as `transition` takes them."""

    @abstractmethod
    def transition(self, state: Any, action: Any, radio: Any) -> tuple[Floats, Info, Any]:
        """Play one interval. Returns the reward vector J, the `info` and the next state."""

    @abstractmethod
    def first_info(self) -> Info:
        """The transition's `info` before anything is played."""

    @abstractmethod
    def observe(self, state: Any, radio: Any) -> Observation:
        """A new array."""

    @abstractmethod
    def outcome(self, state: Any, radio: Any, cell: int | None = None) -> Outcome:
        """What each action would earn in the one cell, or in this cell of a batch."""

    @abstractmethod
    def view(self, state: Any, radio: Any, action: Action | None, info: Info) -> Any:
        """What a picture shows, given the last step's action and `info`."""


class WaveformRules(Rules):
    """The state is the waveform in use. In a batch, it and the action's fields are arrays."""

    def __init__(self, description: Description) -> None:
        self.waveform_names = description.config.waveform_names
        self._metric_names = description.config.metric_names
        self._last = len(self.waveform_names) - 1
        self._actions = [Action(index) for index in range(self._last + 1)]
        self.observation_space = gym.spaces.Box(to_observation(LOWEST), to_observation(HIGHEST))
        self.action_space = gym.spaces.Discrete(self._last + 1)

    def first_state(self, radio: Radio) -> Any:
        return NO_WAVEFORM

    def blank_states(self, count: int) -> Any:
        return np.full(count, NO_WAVEFORM)

    def restart(self, states: Any, chosen: Mask, radios: Radios) -> None:
        states[chosen] = NO_WAVEFORM

    def transition(
        self, state: Any, action: Action, radio: Radio | Radios
    ) -> tuple[Floats, Info, Any]:
        demand = radio.scenario[..., :3]  # Read first, since playing moves the cell on.
        metrics, scores = radio.play(action)
        objectives = scores * demand
        info = dict(zip(self._metric_names, metrics))  # noqa: B905 (strict slows a replay by 5%)
        info["vector_reward"] = objectives
        return objectives, info, action.waveform

    def first_info(self) -> Info:
        info: Info = dict.fromkeys(self._metric_names, float("nan"))
        return info | {"vector_reward": np.zeros(len(OBJECTIVES))}

    def observe(self, state: Any, radio: Radio | Radios) -> Observation:
        return radio.observation.copy()

    def outcome(self, state: Any, radio: Any, cell: int | None = None) -> Outcome:
        return radio.outcome() if cell is None else radio.outcome(cell)

    def view(self, state: Any, radio: Radio, action: Action | None, info: Info) -> Any:
        if action is None:
            return radio.view()
        name = self.waveform_names[int(action.waveform)]
        return replace(radio.view(), waveform=name, objectives=info["vector_reward"])

    def action(self, given: Any) -> Action:
        if type(given) is not int or not 0 <= given <= self._last:
            given = self._index(given)
        return self._actions[given]

    def actions(self, given: Any, count: int) -> Action:
        indices: Any = np.asarray(given)
        if indices.shape == (count,) and indices.dtype == object:
            indices = np.array([self._index(each) for each in indices])
        shaped = indices.shape == (count,) and indices.dtype.kind in "iu"
        if not shaped or indices.min() < 0 or indices.max() > self._last:
            raise ValueError(
                f"actions must be {count} integers from 0 to {self._last}; got {indices!r}"
            )
        return Action(indices.astype(np.int64))

    def _index(self, given: Any) -> int:
        if isinstance(given, Action):
            if given.power_db != 0 or given.sensing_share is not None:
                raise ValueError(
                    "this environment chooses only a waveform, so an action cannot set power_db "
                    f"or sensing_share; got {given!r}"
                )
            return waveform_index(given.waveform, self.waveform_names)
        return check_count("action", given, 0, self._last)


def waveform_index(given: Any, names: tuple[str, ...]) -> int:
    """Of an `Action`'s waveform."""
    if not isinstance(given, str):
        return check_count("an action's waveform", given, 0, len(names) - 1)
    return names.index(
        given if given in names else check_choice("an action's waveform", given, names)
    )
