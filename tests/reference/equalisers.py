"""From the received frame to unbiased estimates of its symbols, and their SINRs.

`response` is H, (occupied, blocks), and `noise` is the power N of noise and errors in each block.
"""

import numpy as np

from .channel import occupied_frequencies
from .transmitter import shaping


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


def lmmse(layout, received, response_in_time, noise):
    """(A^H A + N I)^-1 A^H y in each block, where A takes the spread symbols to the samples y.

    `response_in_time` is H at each sample, (occupied, N, blocks), so A has the Doppler in a block.
    """
    size, frequencies = layout.grid.samples, occupied_frequencies(layout.grid)
    tones = np.exp(2j * np.pi * np.outer(np.arange(size), frequencies) / size) / np.sqrt(size)
    a = (response_in_time.T * tones) @ data_matrix(layout)
    adjoint = a.conj().swapaxes(1, 2)
    inverse = np.linalg.inv(adjoint @ a + noise[:, None, None] * np.eye(layout.symbols))
    loss = np.einsum("bii->ib", inverse).real * noise
    return despread(layout, np.einsum("bij,jb->ib", inverse @ adjoint, received), 1 - loss, loss)
