"""From estimates of the symbols to bit errors and information. The two axes are alike."""

import numpy as np
from scipy.special import logsumexp

from .transmitter import axis_points


def _distances(symbols, bits):
    """The squared distance to each level, on each axis: (2, *symbols, levels)."""
    return (np.array([symbols.real, symbols.imag])[..., None] - axis_points(bits)) ** 2


def bit_error_rate(estimates, sent, bits):
    """Decide for the nearest level, and compare Gray labels."""
    decided, true = (_distances(each, bits).argmin(axis=-1) for each in (estimates, sent))
    return np.bitwise_count(decided ^ decided >> 1 ^ true ^ true >> 1).sum() / (sent.size * bits)


def information(estimates, sinr, sent, bits):
    """I = bits - mean of log2(sum over x' of q(x') / q(x)), in bits a symbol.

    This is the generalised mutual information of a decoder whose likelihood is
    q(x) = exp(-s sinr |estimate - x|^2), where s makes the frame's mean exponent 1.
    The frame's doubt is raised by up to one nat, which pays for clipping a negative I to 0.
    """
    misfit = sinr * abs(estimates - sent) ** 2
    exponents = -_distances(estimates, bits) * (sinr / misfit.mean())[..., None]
    doubt = logsumexp(exponents, axis=-1).sum(axis=0) + misfit / misfit.mean()
    total = doubt.sum() + min(doubt.sum(), 1)
    return np.clip(bits - total / doubt.size / np.log(2), 0, bits)
