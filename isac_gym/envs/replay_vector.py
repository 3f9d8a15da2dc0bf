"""Many replays of one recording, stepped together as arrays."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from isac_gym.envs.base import Floats, Observation
from isac_gym.envs.replay import as_recording, episode_order, warn_of_repeats
from isac_gym.envs.vector_base import Mask, WaveformVectorEnv
from isac_gym.files import StrPath
from isac_gym.simulation.outcome import Recording


class ReplayVectorEnv(WaveformVectorEnv):
    """`num_envs` replays that deal one order of episodes among them, so that none plays another's.

    Env i plays the order's episodes i, i + `num_envs`, and so on. A seed rewinds an env to its
    first. With `shuffle`, the seed of env 0 draws the order.
    """

    def __init__(
        self,
        num_envs: int = 1,
        recording: Recording | StrPath | None = None,
        *,
        reward: str = "scalar",
        shuffle: bool = False,
    ) -> None:
        self.recording = as_recording(recording)
        super().__init__(num_envs, self.recording.config, reward)
        self.description = replace(self.description, recording=self.recording, shuffle=shuffle)
        self._scores = self.recording.scores
        self._episodes, self._steps = self.recording.metrics.shape[:2]
        self._shuffle = shuffle
        self._order = episode_order(self._episodes, shuffle, np.random.default_rng())
        #: Each env's place in the order. The first episode adds `num_envs` to it.
        self._place = np.arange(-self.num_envs, 0)
        self._episode = np.zeros(self.num_envs, np.intp)
        self._step = np.zeros(self.num_envs, np.intp)
        self._warned = False

    def _seed(self, index: int, seed: int) -> None:
        self._place[index] = index - self.num_envs
        if index == 0:
            self._order = episode_order(self._episodes, self._shuffle, np.random.default_rng(seed))

    def _start(self, chosen: Mask, options: dict[str, object]) -> None:
        self._place[chosen] += self.num_envs
        self._episode[chosen] = self._order[self._place[chosen] % self._episodes]
        self._step[chosen] = 0

    def _play(self, actions: NDArray[np.int64], playing: Mask) -> tuple[Floats, Floats, Mask]:
        if not self._warned and ((self._place >= self._episodes) & playing).any():
            warn_of_repeats(self.recording)
            self._warned = True
        # An env that is about to restart stands one past its episode's end.
        position = self._episode, self._step * playing, actions
        self._step += playing
        return self.recording.metrics[position], self._scores[position], self._step == self._steps

    def _observe(self) -> tuple[Floats, Observation]:
        position = self._episode, self._step
        return self.recording.scenarios[position], self.recording.observations[position]
