"""Textbook formulas for square Gray-labelled QAM. SNRs are linear, a symbol's energy over N0."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import erfc, logsumexp


def _ber_terms(bits: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """BER = sum of weight * erfc(sqrt(distance * snr)) / 2, over every decision boundary."""
    count = 2 ** (bits // 2)
    gray = np.arange(count) ^ (np.arange(count) >> 1)
    wrong = np.bitwise_count(gray[:, None] ^ gray).astype(float)
    sent, boundary = np.ogrid[:count, : count - 1]
    offsets = boundary + 0.5 - sent
    weights = np.diff(wrong, axis=1) * np.sign(offsets) / (count * bits / 2)
    return weights.ravel(), offsets.ravel() ** 2 * 6 / (count**2 - 1)


def awgn_ber(bits: int, snr: ArrayLike) -> NDArray[np.float64]:
    weights, distances = _ber_terms(bits)
    return erfc(np.sqrt(np.multiply.outer(snr, distances))) @ weights / 2


def rayleigh_ber(bits: int, mean_snr: ArrayLike) -> NDArray[np.float64]:
    weights, distances = _ber_terms(bits)
    scaled = np.multiply.outer(mean_snr, distances)
    return (1 - np.sqrt(scaled / (1 + scaled))) @ weights / 2


def levels(bits: int) -> NDArray[np.float64]:
    """One axis of the constellation, at unit mean power."""
    count = 2 ** (bits // 2)
    return (np.arange(count) - (count - 1) / 2) * np.sqrt(6 / (count**2 - 1))


def point_powers(bits: int) -> NDArray[np.float64]:
    return np.add.outer(levels(bits) ** 2, levels(bits) ** 2).ravel()


def capacity(bits: int, snr: float) -> float:
    """Bits a symbol that the constellation can carry in AWGN, by Gauss-Hermite quadrature."""
    noise, weights = np.polynomial.hermite.hermgauss(80)
    gaps = np.subtract.outer(levels(bits), levels(bits))[..., None] * np.sqrt(snr)
    doubt = logsumexp(noise**2 - (gaps + noise) ** 2, axis=1).mean(axis=0) @ weights
    return bits - 2 * doubt / (np.sqrt(np.pi) * np.log(2))


def from_db(level_db: ArrayLike) -> NDArray[np.float64]:
    return 10 ** (np.asarray(level_db, dtype=float) / 10)
