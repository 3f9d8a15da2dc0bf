"""The one transition that every waveform env makes, for one cell or for a batch of them."""

from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.action import Action
from isac_gym.checks import check_choice, check_count
from isac_gym.envs.description import Description
from isac_gym.envs.radio import Floats, Observation, Radio, Radios
from isac_gym.metrics import OBJECTIVES
from isac_gym.scenario import HIGHEST, LOWEST, to_observation
from isac_gym.simulation.outcome import Outcome

#: The waveform in use before an episode's first step.
NO_WAVEFORM = -1
Info = dict[str, Any]


class WaveformRules:
    """What an action earns, and what is observed. They keep no state of their own.

    The state that they are given and return is what remembers actions: here, the waveform in use.
    With `Radios`, it and the action's fields are arrays with a value for each cell.
    """

    first_state: Any = NO_WAVEFORM

    def __init__(self, description: Description) -> None:
        self.waveform_names = description.config.waveform_names
        self._metric_names = description.config.metric_names
        self._last = len(self.waveform_names) - 1
        self._actions = [Action(index) for index in range(self._last + 1)]
        self.observation_space = gym.spaces.Box(to_observation(LOWEST), to_observation(HIGHEST))
        self.action_space: gym.Space[Any] = gym.spaces.Discrete(self._last + 1)

    def transition(
        self, state: Any, action: Action, radio: Radio | Radios
    ) -> tuple[Floats, Info, Any]:
        """Play one interval. Returns the reward vector J, the `info` and the next state."""
        demand = radio.scenario[..., :3]  # Read first, since playing moves the cell on.
        metrics, scores = radio.play(action)
        objectives = scores * demand
        info = dict(zip(self._metric_names, metrics))  # noqa: B905 (strict slows a replay by 5%)
        info["vector_reward"] = objectives
        return objectives, info, action.waveform

    def first_info(self) -> Info:
        """The transition's `info` before anything is played: no measurement, and no reward."""
        info: Info = dict.fromkeys(self._metric_names, float("nan"))
        return info | {"vector_reward": np.zeros(len(OBJECTIVES))}

    def observe(self, state: Any, radio: Radio | Radios) -> Observation:
        """A new array."""
        return radio.observation.copy()

    def outcome(self, state: Any, simulated: Outcome) -> Outcome:
        """What each waveform would earn in one cell that is in this state."""
        return simulated

    def action(self, given: Any) -> Action:
        """One env's action, checked, with its waveform as an index."""
        if type(given) is not int or not 0 <= given <= self._last:
            given = self._index(given)
        return self._actions[given]

    def actions(self, given: Any, count: int) -> Action:
        """The actions of `count` envs, checked, as one `Action` of new arrays."""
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
            given, names = given.waveform, self.waveform_names
            if isinstance(given, str) and given in names:
                return names.index(given)
            if isinstance(given, str):
                return names.index(check_choice("an action's waveform", given, names))
        return check_count("action", given, 0, self._last)
