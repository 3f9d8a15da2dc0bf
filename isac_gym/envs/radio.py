"""Where an env's intervals come from: a live simulation or a recording. No action changes them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.action import Action
from isac_gym.cell import CellView
from isac_gym.envs.description import Description
from isac_gym.simulation.outcome import Outcome

Floats = NDArray[np.float64]
Observation = NDArray[np.float32]
Mask = NDArray[np.bool_]
Options = dict[str, Any]


class _Source:
    #: z of the interval about to be played, and the same as observed. Moving on replaces them.
    scenario: Floats
    observation: Observation

    def __init__(self, description: Description) -> None:
        self.episode_steps = description.episode_steps

    def checked_options(self, options: Options) -> Options:
        """Validate `reset`'s options, before anything changes."""
        if options:
            raise ValueError(f"this environment takes no reset options; got {list(options)}")
        return options


class Radio(_Source, ABC):
    """One cell."""

    #: Intervals played in this episode.
    steps = 0

    @abstractmethod
    def start(self, generator: np.random.Generator, seeded: bool, options: Options) -> None:
        """Begin an episode. `seeded` says whether the generator has just been given a seed."""

    @abstractmethod
    def play(self, action: Action) -> tuple[list[float], Floats]:
        """Return the action's M metrics and 3 scores in this interval, and move on to the next."""

    @abstractmethod
    def outcome(self) -> Outcome:
        """Every waveform in this interval. Changes nothing."""

    def view(self) -> CellView:
        raise ValueError("a recording holds no users to draw")


class Radios(_Source, ABC):
    """n cells, each in its own episode."""

    #: Intervals played in each cell's episode, (n,).
    steps: NDArray[np.int64]

    @abstractmethod
    def start(
        self,
        chosen: Mask,
        generator_of: Callable[[int], np.random.Generator],
        seeded: list[int],
        options: Options,
    ) -> None:
        """Begin the chosen cells' episodes. `seeded` lists those just given a seed."""

    @abstractmethod
    def play(self, action: Action) -> tuple[Floats, Floats]:
        """Return new arrays of metrics (M, n) and scores (n, 3), and move on.

        A cell whose episode has ended stays where it is, and its values mean nothing.
        """

    @abstractmethod
    def outcome(self, cell: int) -> Outcome:
        """Every waveform in this cell's interval. Changes nothing."""
