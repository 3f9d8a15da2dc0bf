"""What every check shares: its sample sizes, its standard errors and its result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from isac_gym.bench.link import BATCH
from isac_gym.simulation import next_episode_seed
from isac_gym.viz.curves import Curve, Panel

#: Among several hundred points, a narrower band would often miss by chance.
STANDARD_ERRORS = 5.0
_QUICK_SHARE = 0.1
_JACKKNIFE_GROUPS = 40


@dataclass(frozen=True)
class Trial:
    generator: np.random.Generator
    quick: bool = False

    def count(self, full: int) -> int:
        """The sample size, given that of the full run."""
        return round(full * _QUICK_SHARE) if self.quick else full

    def keys(self, full: int) -> NDArray[np.uint64]:
        return self.generator.bit_generator.random_raw(self.count(full))

    def key(self) -> int:
        return next_episode_seed(self.generator)


@dataclass(frozen=True, eq=False)
class Finding:
    """One topic's checks, and the text that explains them."""

    title: str
    method: str
    panels: Sequence[Panel]
    table: pd.DataFrame | None = None


class Estimate(NamedTuple):
    value: float
    standard_error: float


def mean(samples: ArrayLike) -> Estimate:
    """Of independent samples."""
    values = np.asarray(samples, dtype=float)
    return Estimate(values.mean(), values.std(ddof=1) / np.sqrt(len(values)))


def frame_mean(frames: NDArray[np.float64]) -> Estimate:
    """Of a link's frames, which are independent only between batches."""
    return mean(frames[: len(frames) // BATCH * BATCH].reshape(-1, BATCH).mean(axis=1))


def jackknife(statistic: Callable[[NDArray[Any]], Any], samples: ArrayLike) -> Estimate:
    """Any statistic of independent samples, which lie along the first axis."""
    values = np.asarray(samples)
    count = min(len(values), _JACKKNIFE_GROUPS)
    groups = np.arange(len(values)) % count
    without = [statistic(values[groups != group]) for group in range(count)]
    return Estimate(float(statistic(values)), float(np.std(without) * np.sqrt(count - 1)))


def ratio_of_sums(pairs: ArrayLike) -> Estimate:
    """Of independent (numerator, denominator) pairs."""
    return jackknife(lambda kept: kept[:, 0].sum() / kept[:, 1].sum(), pairs)


def in_db(estimate: Estimate) -> Estimate:
    value, error = estimate
    return Estimate(10 * np.log10(value), 10 / np.log(10) * error / value)


def curve(
    label: str,
    x: Sequence[Any] | NDArray[Any],
    estimates: Sequence[Estimate] | Sequence[float],
    expected: ArrayLike,
    *,
    allowance: ArrayLike = 0.0,
    relation: Any = "equals",
    standard_errors: float = STANDARD_ERRORS,
) -> Curve:
    """`estimates` are plain numbers where nothing is random.

    `allowance` is for a known approximation in the expected value, which no sample size shrinks.
    """
    measured, errors = np.array([e if isinstance(e, tuple) else (e, 0.0) for e in estimates]).T
    expected = np.broadcast_to(np.asarray(expected, dtype=float), measured.shape)
    tolerance = standard_errors * errors + np.asarray(allowance)
    return Curve(label, list(x), measured, expected, tolerance, relation)
