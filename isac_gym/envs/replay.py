"""`ISACWaveformReplay-v0`: recorded episodes, played without simulating."""

import os
import warnings
import weakref
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from isac_gym.action import Action
from isac_gym.checks import check_choice, check_count
from isac_gym.envs.arguments import check_keywords
from isac_gym.envs.base import RadioEnv
from isac_gym.envs.description import Description
from isac_gym.envs.radio import Floats, Options, Radio
from isac_gym.envs.rules import WaveformRules
from isac_gym.envs.storage import load_recording
from isac_gym.files import StrPath
from isac_gym.simulation.control import ControlRecording
from isac_gym.simulation.outcome import Outcome, Recording

ENDED = "the recorded episode has ended: call reset()"


class RecordingRepeats(UserWarning):
    """A replay plays episodes again, or plays those that a copy beside it is playing."""


def describe_replay(
    recording: Recording | StrPath | None = None,
    *,
    shuffle: bool = False,
    reward: str = "scalar",
    max_episode_steps: int | None = None,
    **unknown: Any,
) -> Description:
    check_keywords(unknown, ("recording", "shuffle"))
    if isinstance(recording, str | os.PathLike):
        recording = load_recording(recording)
    if isinstance(recording, ControlRecording):
        raise ValueError("this is a recording of ISACControl-v0: give it to that environment")
    if not isinstance(recording, Recording):
        raise ValueError(
            f"recording must be a Recording or a file from `isac-gym dataset`; got {recording!r}"
        )
    return Description(
        config=recording.config,
        reward=reward,
        recording=recording,
        shuffle=shuffle,
        max_episode_steps=max_episode_steps,
    )


def episode_order(count: int, shuffle: bool, rng: np.random.Generator) -> NDArray[np.int64]:
    return rng.permutation(count) if shuffle else np.arange(count)


def warn_of_repeats(recording: Recording) -> None:
    episodes, steps = len(recording.seeds), recording.scenarios.shape[1] - 1
    warnings.warn(
        f"all {episodes} recorded episodes of {steps} steps have been played, and they now repeat; "
        "record more, or use the live env, to train on fresh data",
        RecordingRepeats,
        stacklevel=2,
    )


def recorded_outcome(recording: Recording, episode: int, step: int) -> Outcome:
    if step == recording.metrics.shape[1]:
        raise gym.error.ResetNeeded(ENDED)
    arrays = recording.scenarios, recording.metrics, recording.scores
    return Outcome.from_scores(recording.config, *(array[episode, step] for array in arrays))


class RecordedRadio(Radio):
    #: The unshuffled replay that last rewound, and the seed of its generator.
    _rewound: tuple[Any, Any] = (lambda: None, None)

    def __init__(self, description: Description) -> None:
        super().__init__(description)
        assert description.recording is not None
        self._recording, self._shuffle = description.recording, description.shuffle
        self._episodes = len(self._recording.seeds)
        self._length = self._recording.scenarios.shape[1] - 1
        self._started = 0
        self._warned = False

    def checked_options(self, options: Options) -> Options:
        for name, episode in options.items():
            check_choice("a reset option", name, ["episode"])
            options = {"episode": check_count("episode", episode, 0, self._episodes - 1)}
        return options

    def start(self, generator: np.random.Generator, seeded: bool, options: Options) -> None:
        if rewinds := seeded or not self._started:
            self._order = episode_order(self._episodes, self._shuffle, generator)
            self._started = 0
        if options:
            self._order = np.roll(self._order, -np.argmax(self._order == options["episode"]))
            self._started = 0
        self._episode = episode = int(self._order[self._started % self._episodes])
        self._started += 1
        self._open(episode, generator)
        self._scenarios = self._recording.scenarios[episode]
        self._observations = self._recording.observations[episode]
        self.steps, self.scenario, self.observation = 0, self._scenarios[0], self._observations[0]
        if rewinds and not (self._shuffle or options or self._warned):
            self._notice_copies(generator)

    def _notice_copies(self, generator: Any) -> None:
        """Copies in a vector env wait at their first step together, each with its own seed."""
        entropy = getattr(generator.bit_generator.seed_seq, "entropy", None)
        reference, others_entropy = RecordedRadio._rewound
        RecordedRadio._rewound, other = (weakref.ref(self), entropy), reference()
        waiting = other not in (None, self) and other.steps == 0
        if waiting and others_entropy != entropy and np.array_equal(other.scenario, self.scenario):
            warnings.warn(
                "two replays with different seeds have started the same episode, and will play the "
                "same ones: pass shuffle=True, or use gym.make_vec's own vector env",
                RecordingRepeats,
                stacklevel=2,
            )

    def _open(self, episode: int, generator: np.random.Generator) -> None:
        self._metrics = self._recording.metrics[episode]
        self._scores = self._recording.scores[episode]

    def play(self, action: Action) -> tuple[list[float], Floats]:
        position: Any = self.steps, action.waveform
        self.move_on()
        return self._metrics[position].tolist(), self._scores[position]

    def move_on(self) -> None:
        step = self.steps
        if step == self._length:
            raise gym.error.ResetNeeded(ENDED)
        # Not in `start`: training that uses up the recording exactly ends with one more reset.
        if self._started > self._episodes:
            self._warn_once()
        self.steps = step = step + 1
        self.scenario, self.observation = self._scenarios[step], self._observations[step]

    def outcome(self) -> Outcome:
        outcome = recorded_outcome(self._recording, self._episode, self.steps)
        if self._started > self._episodes:
            self._warn_once()
        return outcome

    def _warn_once(self) -> None:
        if not self._warned:
            warn_of_repeats(self._recording)
            self._warned = True


class ReplayEnv(RadioEnv):
    """Plays a `recording` (a `Recording` or its file) exactly as the live env played it.

    `reset()` starts the next episode. `reset(seed=...)` rewinds to the first, whatever the seed, so
    agents meet the same episodes in the same order however they seed their env. With `shuffle`, the
    seed draws the order. `options={"episode": i}` goes on from episode i. Once all have been played
    they repeat, with one `RecordingRepeats` warning. A recording holds no users to draw, so
    `render_mode` has no effect.
    """

    metadata = {"render_modes": []}  # noqa: RUF012

    def __init__(
        self,
        recording: Recording | StrPath | None = None,
        *,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        replay = describe_replay(recording, **arguments)
        super().__init__(replay, WaveformRules(replay), RecordedRadio(replay))
