"""How sure a mean is: 95% intervals by the bootstrap."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtrit

Floats = NDArray[np.float64]
CONFIDENCE = 0.95
RESAMPLES = 2000
_BATCH = 200


class ConfidenceInterval(NamedTuple):
    """A mean and the ends of its 95% interval."""

    mean: float
    low: float
    high: float


def percentile_ends(resampled: ArrayLike) -> Floats:
    """The ends of the 95% interval, from a statistic's value in each resample."""
    return np.quantile(np.asarray(resampled), [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])


def bootstrap_interval(values: ArrayLike, per: Floats | None = None) -> ConfidenceInterval:
    """The percentile bootstrap of the mean of (episodes,) or (seeds, episodes) values.

    Seeds and episodes are resampled independently, and every seed meets the same resampled
    episodes. For a paired comparison, pass the difference of two policies' values. With `per`, a
    value for each episode, the statistic is the mean of `values` over the mean of `per`.
    """
    table = np.atleast_2d(np.asarray(values, dtype=np.float64))
    seeds, episodes = table.shape
    spread = table
    if seeds > 1:
        # A few seeds understate their own spread. Widen it to that of Student's t interval.
        end = (1 + CONFIDENCE) / 2
        factor = np.sqrt(seeds / (seeds - 1)) * stdtrit(seeds - 1, end) / ndtri(end)
        spread = table + (factor - 1) * (table.mean(axis=1, keepdims=True) - table.mean())
    rng = np.random.default_rng(0)
    means = []
    for _ in range(RESAMPLES // _BATCH):
        over_seeds = rng.multinomial(seeds, np.full(seeds, 1 / seeds), _BATCH) @ spread / seeds
        drawn = rng.integers(episodes, size=over_seeds.shape)
        means.append(np.take_along_axis(over_seeds, drawn, axis=1).mean(axis=1))
        if per is not None:
            divisors = per[drawn].mean(axis=1)
            means[-1] = means[-1][divisors > 0] / divisors[divisors > 0]
    low, high = percentile_ends(np.concatenate(means))
    if per is not None:
        return ConfidenceInterval(float(table.mean() / per.mean()), float(low), float(high))
    if table.min() >= 0 and table.max() <= 1:  # Shares, which the widening may overstep.
        low, high = max(low, 0.0), min(high, 1.0)
    return ConfidenceInterval(float(table.mean()), float(low), float(high))


def stacked(seeds: list[dict[str, Floats]]) -> dict[str, Floats]:
    """Each seed's measures, (episodes,), as one table for each measure, (seeds, episodes)."""
    return {name: np.array([each[name] for each in seeds]) for name in seeds[0]}


def with_intervals(scores: dict[str, Any]) -> dict[str, float]:
    """Each measure's mean, followed by `<measure>_low` and `<measure>_high`."""
    return {
        name + end: value
        for name, values in scores.items()
        for end, value in zip(("", "_low", "_high"), bootstrap_interval(values), strict=True)
    }
