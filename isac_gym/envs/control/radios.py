"""The waveform envs' radios, answering with each user's rate and each detection.

Each has `send(cell, action)`, which changes nothing, `move_on`, `users` and `traffic_seed`.
"""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.action import SLEEP, Action
from isac_gym.cell import Cells
from isac_gym.envs.control.description import ControlDescription
from isac_gym.envs.radio import Mask, Options
from isac_gym.envs.replay import ENDED, RecordedRadio
from isac_gym.envs.replay_vector import RecordedRadios
from isac_gym.envs.single import LiveRadio
from isac_gym.envs.threads import on_threads
from isac_gym.envs.vector import LiveRadios
from isac_gym.scene import Records
from isac_gym.services.station import Episode, Sent
from isac_gym.simulation import next_episode_seed
from isac_gym.simulation.control import send, silence, true_users
from isac_gym.simulation.simulator import Simulator


class _Live:
    _cells: Cells
    _simulator: Simulator

    def send(self, cell: int, action: Action) -> Sent:
        return send(self._simulator, self._cells.scene, cell, action)

    def users(self, cell: int) -> Records:
        return true_users(self._cells, cell)

    def traffic_seed(self, cell: int) -> np.uint64:
        return self._cells.states["seed"][cell]


class LiveControl(_Live, LiveRadio):
    pass


class LiveControls(_Live, LiveRadios):
    def send_each(self, cells: list[int], actions: list[Action]) -> dict[int, Sent]:
        sent: dict[int, Sent] = {}
        on_threads(
            lambda cell: sent.update({cell: self.send(cell, actions[cell])}), cells, self.threads
        )
        return sent

    def move_on(self, playing: Mask) -> None:
        for cell in np.flatnonzero(playing).tolist():
            self._cells.advance(cell, cell + 1)
        self.steps += playing
        self._look()


class _Recorded:
    def __init__(self, description: ControlDescription, *count: int) -> None:
        super().__init__(description, *count)  # type: ignore[call-arg]
        self._control = description.recording
        self._position = description.form.position
        self._silence = silence(description.config.num_users)
        # Fresh traffic is asked for so that the radio's episodes can repeat.
        self._fresh = self._warned = description.fresh_traffic
        self._open_episodes: dict[int, Episode] = {}
        self._traffic_seeds: dict[int, np.uint64] = {}

    def _begin(self, cell: int, episode: int, generator: Callable[[int], Any]) -> None:
        self._open_episodes[cell] = self._control.episode(episode)
        seed = next_episode_seed(generator(cell)) if self._fresh else self._control.seeds[episode]
        self._traffic_seeds[cell] = np.uint64(seed)

    def _step(self, cell: int) -> int:
        raise NotImplementedError

    def send(self, cell: int, action: Action) -> Sent:
        episode, step = self._open_episodes[cell], self._step(cell)
        if step == len(episode.spans):
            raise gym.error.ResetNeeded(ENDED)
        if action.waveform == SLEEP.waveform:
            return self._silence
        at = step, self._position(action) - 1
        first, end = episode.spans[at].tolist()
        waveform: Any = action.waveform
        return Sent(
            waveform, episode.transmit_w.item(at), episode.rates_bps[at], episode.echoes[first:end]
        )

    def users(self, cell: int) -> Records:
        return self._open_episodes[cell].users[self._step(cell)]

    def traffic_seed(self, cell: int) -> np.uint64:
        return self._traffic_seeds[cell]


class RecordedControl(_Recorded, RecordedRadio):
    def _open(self, episode: int, generator: np.random.Generator) -> None:
        self._begin(0, episode, lambda cell: generator)

    def _step(self, cell: int) -> int:
        return self.steps


class RecordedControls(_Recorded, RecordedRadios):
    def start(
        self,
        chosen: Mask,
        generator_of: Callable[[int], np.random.Generator],
        seeded: list[int],
        options: Options,
    ) -> None:
        super().start(chosen, generator_of, seeded, options)
        for cell in np.flatnonzero(chosen).tolist():
            self._begin(cell, self._episode[cell], generator_of)

    def _step(self, cell: int) -> int:
        return self.steps.item(cell)

    def send_each(self, cells: list[int], actions: list[Action]) -> dict[int, Sent]:
        return {cell: self.send(cell, actions[cell]) for cell in cells}
