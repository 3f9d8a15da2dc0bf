"""What the simulator returns: one interval's `Outcome`, or a `Recording` of many."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.objectives import Scorer, pareto_mask
from isac_gym.scenario import to_observation

#: The settings that turn metrics into objectives. Changing them needs no new simulation.
SCORING_FIELDS = ("calibration", "epsilon", "objective")


@dataclass(frozen=True, eq=False)
class Outcome:
    """How each of K waveforms does in one interval."""

    waveforms: tuple[str, ...]
    #: J of eq. 28, (K, 3).
    objectives: NDArray[np.float64]
    #: Membership of the epsilon-Pareto set, (K,).
    pareto: NDArray[np.bool_]
    #: Each metric, (K,).
    metrics: dict[str, NDArray[np.float64]]
    #: The three scores before demand weighting, (K, 3).
    scores: NDArray[np.float64]
    #: Each user's link, and each user as a radar target: {name: (K, users)}, with NaN or False for
    #: a user that has none. A recording keeps neither, so they are empty in a replay.
    links: dict[str, NDArray[Any]] = field(default_factory=dict)
    targets: dict[str, NDArray[Any]] = field(default_factory=dict)

    @classmethod
    def from_scores(
        cls,
        config: Config,
        scenario: NDArray[np.float64],
        metrics: NDArray[np.float64],
        scores: NDArray[np.float64],
    ) -> "Outcome":
        """Assemble one from z (8,), metrics (K, M) and scores (K, 3). It shares none of them."""
        objectives = scores * scenario[:3]
        named = dict(zip(config.metric_names, metrics.T.copy(), strict=True))
        pareto = pareto_mask(objectives, config.epsilon)
        return cls(config.waveform_names, objectives, pareto, named, scores.copy())

    @property
    def utilities(self) -> NDArray[np.float64]:
        """The sum of J, which is the scalar reward: (K,)."""
        return self.objectives.sum(axis=-1)

    @property
    def best(self) -> str:
        """The waveform of highest utility."""
        return self.waveforms[int(self.utilities.argmax())]


@dataclass(frozen=True, eq=False)
class Recording:
    """E episodes of T steps, simulated for all K waveforms.

    Independent scenarios are episodes of one step, whose closing scenario repeats the first.
    """

    config: Config
    #: Each episode's seed, (E,).
    seeds: NDArray[np.uint64]
    #: z before each step and after the last, (E, T + 1, 8).
    scenarios: NDArray[np.float64]
    #: (E, T, K, M), in the order of `config.metric_names`.
    metrics: NDArray[np.float64]

    @cached_property
    def observations(self) -> NDArray[np.float32]:
        """(E, T + 1, 8)."""
        return to_observation(self.scenarios)

    @cached_property
    def scores(self) -> NDArray[np.float64]:
        """The scores before demand weighting, (E, T, K, 3)."""
        return Scorer(self.config).scores(self.metrics)

    @cached_property
    def objectives(self) -> NDArray[np.float64]:
        """J, (E, T, K, 3)."""
        return self.scores * self.scenarios[:, :-1, None, :3]

    @cached_property
    def pareto(self) -> NDArray[np.bool_]:
        """(E, T, K)."""
        return pareto_mask(self.objectives, self.config.epsilon)

    def rescored(self, **scoring: Any) -> "Recording":
        """The same simulation under another `calibration`, `epsilon` or `objective`."""
        if physics := scoring.keys() - set(SCORING_FIELDS):
            raise ValueError(
                f"a recording can change only {', '.join(SCORING_FIELDS)}; "
                f"{', '.join(sorted(physics))} needs a new simulation"
            )
        return replace(self, config=self.config.replace(**scoring))
