"""`ISACWaveformReplay-v0`: recorded episodes, played without simulating."""

import os
import warnings
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from isac_gym.checks import check_choice, check_count
from isac_gym.envs.base import Floats, WaveformEnv
from isac_gym.envs.storage import load_recording
from isac_gym.files import StrPath
from isac_gym.simulation.outcome import Recording


class RecordingRepeats(UserWarning):
    """A replay has run through its recording, and now plays episodes again."""


def as_recording(recording: Recording | StrPath | None) -> Recording:
    if isinstance(recording, Recording):
        return recording
    if not isinstance(recording, str | os.PathLike):
        raise ValueError(
            f"recording must be a Recording or a file from `isac-gym dataset`; got {recording!r}"
        )
    return load_recording(recording)


def episode_order(count: int, shuffle: bool, rng: np.random.Generator) -> NDArray[np.int64]:
    return rng.permutation(count) if shuffle else np.arange(count)


def warn_of_repeats(recording: Recording) -> None:
    episodes, steps = recording.metrics.shape[:2]
    warnings.warn(
        f"all {episodes} recorded episodes of {steps} steps have been played, and they now repeat; "
        "record more, or use the live env, to train on fresh data",
        RecordingRepeats,
        stacklevel=2,
    )


class ReplayEnv(WaveformEnv):
    """Plays a `recording` (a `Recording` or its file) exactly as the live env played it.

    `reset()` starts the next episode. `reset(seed=...)` rewinds to the first, whatever the seed, so
    agents meet the same episodes in the same order however they seed their env. With `shuffle`, the
    seed draws the order. `options={"episode": i}` goes on from episode i. Once all have been played
    they repeat, with one `RecordingRepeats` warning. A recording holds no users to draw, so
    `render_mode` has no effect.
    """

    def __init__(
        self,
        recording: Recording | StrPath | None = None,
        *,
        reward: str = "scalar",
        shuffle: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.recording = as_recording(recording)
        super().__init__(self.recording.config, reward)
        self.description = replace(self.description, recording=self.recording, shuffle=shuffle)
        self._scores = self.recording.scores
        self._episodes, self._steps = self.recording.metrics.shape[:2]
        self._shuffle = shuffle
        self._started = 0
        self._warned = False

    def _checked_options(self, options: dict[str, Any]) -> dict[str, Any]:
        for name, episode in options.items():
            check_choice("a reset option", name, ["episode"])
            options = {"episode": check_count("episode", episode, 0, self._episodes - 1)}
        return options

    def _start(self, seed: int | None, options: dict[str, Any]) -> None:
        if seed is not None or not self._started:
            self._order = episode_order(self._episodes, self._shuffle, self.np_random)
            self._started = 0
        if options:
            self._order = np.roll(self._order, -np.argmax(self._order == options["episode"]))
            self._started = 0
        self._episode = int(self._order[self._started % self._episodes])
        self._started += 1
        self._step = -1
        self._advance()

    def _play(self, action: int) -> tuple[Floats, Floats]:
        position = *self._position(), action
        return self.recording.metrics[position], self._scores[position]

    def _play_all(self) -> tuple[Floats, Floats]:
        position = self._position()
        return self.recording.metrics[position], self._scores[position]

    def _position(self) -> tuple[int, int]:
        if self._step == self._steps:
            raise gym.error.ResetNeeded("the recorded episode has ended: call reset()")
        # Not in `reset`: training that uses up the recording exactly ends with one more reset.
        if self._started > self._episodes and not self._warned:
            warn_of_repeats(self.recording)
            self._warned = True
        return self._episode, self._step

    def _advance(self) -> bool:
        self._step += 1
        self._scenario = self.recording.scenarios[self._episode, self._step]
        self._observation = self.recording.observations[self._episode, self._step]
        return self._step == self._steps
