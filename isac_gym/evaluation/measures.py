"""How good a choice of waveform was."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_gym.evaluation.statistics import Floats


def chosen(values: NDArray[Any], actions: ArrayLike) -> NDArray[Any]:
    """Pick by actions (...): values (..., K) -> (...), and (..., K, n) -> (..., n)."""
    actions = np.asarray(actions)
    return values[(*np.indices(actions.shape, sparse=True), actions)]


def share_lost(best: Floats, earned: Floats) -> Floats:
    """(best - earned) / best, and 0 where nothing could be earned. A cost counts by its size."""
    return (best - earned) / np.where(best != 0, np.abs(best), 1.0)


def regret(objectives: Floats, actions: ArrayLike) -> Floats:
    """The share of the best utility lost (eq. 34): J (..., K, 3), actions (...) -> (...)."""
    utilities = objectives.sum(axis=-1)
    return share_lost(utilities.max(axis=-1), chosen(utilities, actions))


def top1_inclusion(pareto: NDArray[np.bool_], actions: ArrayLike) -> NDArray[np.bool_]:
    """Whether each choice lies in the Pareto set: mask (..., K) and actions (...) -> (...)."""
    return chosen(pareto, actions)


def pareto_regret(objectives: Floats, actions: ArrayLike) -> Floats:
    """The least that must be added to all of the chosen J for no waveform to beat it in all."""
    leads = objectives - chosen(objectives, actions)[..., None, :]
    return leads.min(axis=-1).max(axis=-1)


def feasible(rewards: Any, costs: Any) -> Floats:
    """A step that breaks a limit earns nothing."""
    return np.where(np.greater(costs, 0), np.minimum(rewards, 0.0), rewards)


def aim(scores: dict[str, Floats]) -> Floats:
    """The measure that regret is taken in."""
    return scores.get("feasible_utility", scores["utility"])
