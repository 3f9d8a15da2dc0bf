"""Epsilon-Pareto sets (eqs. 29 and 30, section V-C)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_gym.checks import check_number


def pareto_mask(objectives: ArrayLike, epsilon: float) -> NDArray[np.bool_]:
    """Which candidates no other dominates: (..., K, 3) -> (..., K).

    a dominates b if a >= b - epsilon everywhere, a > b + epsilon somewhere, and sum(a) > sum(b).
    Without the last clause dominance could cycle and leave the set empty.
    """
    epsilon = check_number("epsilon", epsilon, 0, np.inf)
    values = np.asarray(objectives, dtype=np.float64)
    if values.ndim < 2 or not np.isfinite(values).all():
        raise ValueError(f"objectives must be finite, with shape (..., K, 3); got {values!r}")
    utility = values.sum(axis=-1)
    dominates = utility[..., :, None] > utility[..., None, :]
    somewhere = np.zeros_like(dominates)
    for objective in np.moveaxis(values, -1, 0):
        a, b = objective[..., :, None], objective[..., None, :]
        dominates &= a >= b - epsilon
        somewhere |= a > b + epsilon
    return ~(dominates & somewhere).any(axis=-2)
