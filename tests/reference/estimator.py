"""The two-dimensional Wiener estimate of the channel, from the pilots."""

import numpy as np

from .channel import occupied_frequencies
from .transmitter import shaping


def wiener(layout, bins, window, spread, noise, early=0):
    """H = R_hy (R_yy + noise I)^-1 y, where y is the `bins` (occupied, blocks) that hold a pilot.

    The prior has delays spread evenly over `window` samples from -`early`, and a Laplacian Doppler
    spectrum whose RMS `spread` is in turns a block. Returns H, and each block's mean square error.
    """
    grid, frequencies = layout.grid, occupied_frequencies(layout.grid)
    delays = np.linspace(0, window, int(1.5 * window) + 8) - early
    steering = np.exp(-2j * np.pi * np.outer(frequencies, delays) / grid.samples)
    lags = np.subtract.outer(np.arange(grid.blocks), np.arange(grid.blocks))
    over_bins = steering @ steering.conj().T / len(delays)
    over_blocks = 1 / (1 + 2 * (np.pi * spread * lags) ** 2)

    carriers, matrix = shaping(layout)
    sent = np.zeros((grid.occupied, grid.blocks), complex)
    inside = np.isin(carriers, frequencies)
    sent[carriers[inside] - frequencies[0]] = np.outer(matrix[inside, -1], layout.pilot_phases)
    pilots = np.flatnonzero(sent)
    cross = np.kron(over_bins, over_blocks)[:, pilots] * sent.flat[pilots].conj()
    own = sent.flat[pilots][:, None] * cross[pilots] + noise * np.eye(len(pilots))
    weights = cross @ np.linalg.inv(own)
    error = 1 - np.sum(weights * cross.conj(), axis=1).real
    return (weights @ bins.flat[pilots]).reshape(bins.shape), error.reshape(bins.shape).mean(axis=0)
