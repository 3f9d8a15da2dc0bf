"""Many replays of one recording, stepped together as arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from isac_gym.action import Action
from isac_gym.envs.description import Description
from isac_gym.envs.radio import Floats, Mask, Options, Radios
from isac_gym.envs.replay import describe_replay, episode_order, recorded_outcome, warn_of_repeats
from isac_gym.envs.rules import WaveformRules
from isac_gym.envs.vector_base import RadioVectorEnv, check_num_envs
from isac_gym.files import StrPath
from isac_gym.simulation.outcome import Outcome, Recording


class RecordedRadios(Radios):
    def __init__(self, description: Description, count: int) -> None:
        super().__init__(description)
        assert description.recording is not None
        self._recording, self._shuffle = description.recording, description.shuffle
        self._episodes = len(self._recording.seeds)
        self._order = episode_order(self._episodes, self._shuffle, np.random.default_rng())
        self._count = count = check_num_envs(count)
        #: Each cell's place in the order. The first episode adds `count` to it.
        self._place = np.arange(-count, 0)
        self._episode, self.steps = np.zeros(count, np.int64), np.zeros(count, np.int64)
        self._warned = False

    def start(
        self,
        chosen: Mask,
        generator_of: Callable[[int], np.random.Generator],
        seeded: list[int],
        options: Options,
    ) -> None:
        for cell in seeded:
            self._place[cell] = cell - self._count
            if cell == 0:
                self._order = episode_order(self._episodes, self._shuffle, generator_of(0))
        self._place[chosen] += self._count
        self._episode[chosen] = self._order[self._place[chosen] % self._episodes]
        self.steps[chosen] = 0
        self._look()

    def play(self, action: Action) -> tuple[Floats, Floats]:
        playing = self.steps < self.episode_steps
        # A cell that is about to restart may stand one past its episode's end.
        position: Any = self._episode, self.steps * playing, action.waveform
        self.move_on(playing)
        return self._recording.metrics[position].T.copy(), self._recording.scores[position]

    def move_on(self, playing: Mask) -> None:
        if not self._warned and ((self._place >= self._episodes) & playing).any():
            warn_of_repeats(self._recording)
            self._warned = True
        self.steps += playing
        self._look()

    def _look(self) -> None:
        position = self._episode, self.steps
        self.scenario = self._recording.scenarios[position]
        self.observation = self._recording.observations[position]

    def outcome(self, cell: int) -> Outcome:
        return recorded_outcome(self._recording, self._episode[cell], self.steps[cell])


class ReplayVectorEnv(RadioVectorEnv):
    """`num_envs` replays that deal one order of episodes among them, so that none plays another's.

    Env i plays the order's episodes i, i + `num_envs`, and so on. A seed rewinds an env to its
    first. With `shuffle`, the seed of env 0 draws the order.
    """

    def __init__(
        self,
        num_envs: int = 1,
        recording: Recording | StrPath | None = None,
        *,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        replay = describe_replay(recording, **arguments)
        super().__init__(replay, WaveformRules(replay), RecordedRadios(replay, num_envs))
