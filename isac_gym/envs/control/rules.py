"""The control environment's transition: the radio's answer goes to the services."""

from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.action import Action
from isac_gym.checks import check_length
from isac_gym.envs.control.description import ControlDescription
from isac_gym.envs.radio import Floats, Mask, Observation
from isac_gym.envs.rules import Info, Rules
from isac_gym.objectives import pareto_mask
from isac_gym.scenario import FIELDS, HIGHEST, LOWEST, to_observation
from isac_gym.services import station
from isac_gym.services.observation import CEILING
from isac_gym.services.state import REPORT, State, new_state
from isac_gym.simulation.outcome import Outcome
from isac_gym.viz.control_view import ControlView, control_view

_NAMES = REPORT.names or ()


class ControlRules(Rules):
    """The state is the services' `State`, which a transition changes in place."""

    def __init__(self, description: ControlDescription) -> None:
        self._config = description.config
        self._terms = description.terms
        self._form = description.form
        self.action_space = self._form.space
        known = 0, self.blank_states(1).known.shape[1]
        self.observation_space = gym.spaces.Box(
            np.pad(to_observation(LOWEST), known),
            np.pad(to_observation(HIGHEST), known, constant_values=CEILING),
        )

    def blank_states(self, count: int) -> State:
        return new_state(self._terms, self._config.num_users, len(self._config.waveforms), count)

    def first_state(self, radio: Any) -> State:
        self.restart(state := self.blank_states(1), np.ones(1, np.bool_), radio)
        return state

    def restart(self, states: State, chosen: Mask, radios: Any) -> None:
        scenarios = radios.scenario.reshape(-1, len(FIELDS))
        for cell in np.flatnonzero(chosen).tolist():
            seed, users = radios.traffic_seed(cell), radios.users(cell)
            station.begin(self._terms, states, cell, seed, scenarios[cell], users)

    def action(self, given: Any) -> Action:
        return self._form.action(given)

    def actions(self, given: Any, count: int) -> list[Action]:
        given = given.tolist() if isinstance(given, np.ndarray) else given
        return [self._form.action(each) for each in check_length("actions", given, count)]

    def transition(self, state: State, action: Any, radio: Any) -> tuple[Floats, Info, State]:
        terms, reports = self._terms, np.zeros(len(state.stations), REPORT)
        if isinstance(action, Action):
            sent, users = radio.send(0, action), radio.users(0)
            radio.move_on()
            station.step(terms, state, 0, sent, users, radio.scenario, radio.users(0), reports)
            info: Info = dict(zip(_NAMES, reports.item(), strict=True))
        else:
            playing = radio.steps < radio.episode_steps
            cells = np.flatnonzero(playing).tolist()
            each, before = radio.send_each(cells, action), [radio.users(cell) for cell in cells]
            radio.move_on(playing)
            for cell, users in zip(cells, before, strict=True):
                after = radio.scenario[cell], radio.users(cell)
                station.step(terms, state, cell, each[cell], users, *after, reports)
            info = {name: reports[name].copy() for name in _NAMES}
        return info["vector_reward"], info, state

    def first_info(self) -> Info:
        report = np.zeros(1, REPORT)
        report["stored_j"] = station.FIRST_CHARGE * self._terms.store_j
        return dict(zip(_NAMES, report.item(), strict=True))

    def observe(self, state: State, radio: Any) -> Observation:
        z = radio.observation
        return np.concatenate([z, state.known[0] if z.ndim == 1 else state.known], axis=-1)

    def outcome(self, state: State, radio: Any, cell: int | None = None) -> Outcome:
        """Its `waveforms` label the flat actions, and its `metrics` are what `info` would hold."""
        cell, actions = cell or 0, self._form.actions
        own = state.of(cell)
        reports = np.zeros(len(actions), REPORT)
        z, users = radio.scenario.reshape(-1, len(FIELDS))[cell], radio.users(cell)
        for index, action in enumerate(actions):
            sent = radio.send(cell, action)
            station.step(self._terms, own.copy(), 0, sent, users, z, users, reports[index:])
        metrics = {name: reports[name].copy() for name in _NAMES}
        objectives = metrics.pop("vector_reward")
        shares = np.bincount(users["service"], minlength=3).clip(1) / len(users)
        labels = map(self._form.label, actions)
        pareto = pareto_mask(objectives, self._config.epsilon)
        return Outcome(tuple(labels), objectives, pareto, metrics, objectives / shares)

    def view(self, state: State, radio: Any, action: Action | None, info: Info) -> ControlView:
        label = None if action is None else self._form.label(action)
        return control_view(radio.view(), self._terms, state, label, info or self.first_info())
