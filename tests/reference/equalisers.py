"""From the received frame to unbiased estimates of its symbols, and their SINRs.

`response` is H, (occupied, blocks), and `noise` is the power N of noise and errors in each block.
"""

import numpy as np
from scipy.special import softmax

from .channel import occupied_frequencies
from .transmitter import axis_points, shaping, spread


def data_matrix(layout):
    """S, from the spread symbols to the occupied bins: (occupied, symbols)."""
    carriers, matrix = shaping(layout)
    return (occupied_frequencies(layout.grid)[:, None] == carriers) @ matrix[:, :-1]


def match(layout, bins, response, noise):
    """m = S^H conj(H) Y / N and its strength |S^H|^2 |H|^2 / N: each (symbols, blocks)."""
    adjoint = data_matrix(layout).conj().T
    return adjoint @ (response.conj() * bins) / noise, abs(adjoint) ** 2 @ abs(
        response
    ) ** 2 / noise


def despread(layout, estimates, bias, loss):
    """x = U^H estimates V^H, over its bias, and the SINR bias / loss: (symbols, data blocks).

    An estimate is `bias` times its symbol, plus an error of power bias * loss. Both are mixed by
    the squared magnitudes of U and V.
    """
    within = layout.spread.conj().T
    across = (
        np.eye(layout.grid.blocks) if layout.block_spreading is None else layout.block_spreading
    )
    bias, loss = (abs(within) ** 2 @ each @ abs(across.T) ** 2 for each in (bias, loss))
    symbols = within @ estimates @ across.conj().T / bias
    return symbols[:, layout.data_blocks], (bias / loss)[:, layout.data_blocks]


def one_tap(layout, bins, response, noise):
    """MMSE in each bin: m / (1 + strength)."""
    matched, strength = match(layout, bins, response, noise)
    loss = 1 / (1 + strength)
    return despread(layout, matched * loss, 1 - loss, loss)


def lmmse(layout, received, response_in_time, noise, mean=0, variance=1):
    """(A^H A + N / v)^-1 A^H (y - A r) in each block, where A takes spread symbols to samples y.

    `response_in_time` is H at each sample, (occupied, N, blocks), so A has the Doppler in a block.
    The prior has the `mean` r of the spread symbols, and a `variance` v for each block. The result
    estimates the symbols less their means.
    """
    size, frequencies = layout.grid.samples, occupied_frequencies(layout.grid)
    tones = np.exp(2j * np.pi * np.outer(np.arange(size), frequencies) / size) / np.sqrt(size)
    a = (response_in_time.T * tones) @ data_matrix(layout)
    adjoint, ridge = a.conj().swapaxes(1, 2), noise / variance
    inverse = np.linalg.inv(adjoint @ a + ridge[:, None, None] * np.eye(layout.symbols))
    loss = np.einsum("bii->ib", inverse).real * ridge
    rest = received - np.einsum("bij,jb->ib", a, mean + np.zeros(loss.shape))
    offsets = np.einsum("bij,jb->ib", inverse @ adjoint, rest)
    return despread(layout, offsets, 1 - loss, loss * variance)


def ep(layout, received, response_in_time, noise, bits, passes=3):
    """Expectation propagation: `lmmse`, with priors from a soft slicer."""
    axis, across = axis_points(bits), layout.block_spreading
    points = (axis[:, None] + 1j * axis).ravel()
    z, sinr = lmmse(layout, received, response_in_time, noise)
    for _ in range(passes - 1):
        odds = softmax(-(abs(z[..., None] - points) ** 2) * sinr[..., None], axis=-1)
        m = odds @ points
        w = odds @ abs(points) ** 2 - abs(m) ** 2
        # Symbols that are spread together share a variance, and their own part is taken out.
        together = 0 if across is None else None
        a = (w * sinr).mean(axis=together) * (across is not None or bool(layout.spreading))
        v = w.mean(axis=together) / (1 - a)
        useful = (v >= 0) & (v < 1) & (a < 1)
        r, variance = useful * (m - a * z) / (1 - a), np.ones(layout.grid.blocks)
        variance[layout.data_blocks] = np.where(useful, np.maximum(v, 1e-4), 1)
        mean = spread(layout, r)
        offsets, sinr = lmmse(layout, received, response_in_time, noise, mean, variance)
        z = r + offsets
    return z, sinr
