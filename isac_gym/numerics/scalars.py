"""Small functions of plain numbers that kernels share."""

import numpy as np

from isac_gym.numerics.jit import inline


@inline
def squared(value: complex) -> float:
    """|value|^2, with no square root."""
    return value.real * value.real + value.imag * value.imag


@inline
def wrapped(value: float, period: float) -> float:
    """Moved by whole periods to lie within half a period of 0."""
    return value - period * np.rint(value / period)
