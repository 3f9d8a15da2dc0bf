"""Elementary functions on lanes, good to about 1e-6."""

import math

import numpy as np

from isac_gym.numerics.jit import inline
from isac_gym.numerics.lanes import (
    Lanes,
    from_bits,
    from_words,
    maximum,
    multiply_add,
    nearest,
    pair,
    real,
    to_bits,
    to_words,
)


def _fitted(function: np.ufunc, low: float, high: float, degree: int) -> tuple[float, ...]:
    """The Chebyshev interpolant's coefficients, highest power first."""
    series = np.polynomial.Chebyshev.interpolate(function, degree, (low, high))
    return tuple(series.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist())


_EXP2 = _fitted(np.exp2, -0.5, 0.5, 4)
_ATANH = tuple(2 / (math.log(2) * power) for power in (7, 5, 3, 1))
_COS = tuple((-1) ** k * math.pi ** (2 * k) / math.factorial(2 * k) for k in range(6, -1, -1))
_SIN = tuple(
    (-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(5, -1, -1)
)
_ROOT_HALF_BITS = 0x3F3504F3
_ONE_BITS = 0x3F800000


@inline
def _polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    value = real(coefficients[0])
    for index in range(1, len(coefficients)):
        value = multiply_add(coefficients[index], value, x)
    return value


@inline
def exp2(x: Lanes) -> Lanes:
    """2 ** x, floored at 2 ** -100, since denormal numbers are slow."""
    x = maximum(x, -100.0)
    whole = nearest(x)
    return from_bits(to_bits(_polynomial(_EXP2, x - whole)) + (to_words(whole) << 23))


@inline
def log2(x: Lanes) -> Lanes:
    """For positive x. The mantissa is centred on 1, where the atanh series converges fastest."""
    bits = to_bits(x) + (_ONE_BITS - _ROOT_HALF_BITS)
    mantissa = from_bits((bits & 0x7FFFFF) + _ROOT_HALF_BITS)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    return multiply_add(from_words(bits >> 23) - 127.0, ratio, _polynomial(_ATANH, ratio * ratio))


@inline
def phasor(turns: Lanes) -> Lanes:
    """exp(2 pi j turns), as the square of the half angle's."""
    x = turns - nearest(turns)
    half = pair(_polynomial(_COS, x * x), x * _polynomial(_SIN, x * x))
    return half * half
