"""Symbols to samples."""

import numpy as np


def axis_points(bits):
    """The amplitudes on one axis of square QAM of unit mean power, rising."""
    count = 2 ** (bits // 2)
    return (np.arange(count) - (count - 1) / 2) * np.sqrt(6 / (count**2 - 1))


def shaping(layout):
    """The frequencies that carry power, and the matrix (frequencies, symbols + 1) that fills them.

    Its last column is the pilot.
    """
    frequencies, rows = np.unique(layout.frequencies, return_inverse=True)
    matrix = np.zeros((len(frequencies), layout.symbols + 1), complex)
    matrix[rows, layout.sources] = layout.weights
    return frequencies, matrix


def spread(layout, symbols):
    """U x V: (symbols, data blocks) -> (symbols, blocks)."""
    data = np.zeros((layout.symbols, layout.grid.blocks), complex)
    data[:, layout.data_blocks] = layout.spread @ symbols
    return data if layout.block_spreading is None else data @ layout.block_spreading


def spectrum(layout, symbols):
    """X = shaping U x V + pilots (eq. 13): (symbols, data blocks) -> (frequencies, blocks)."""
    return shaping(layout)[1] @ np.vstack([spread(layout, symbols), layout.pilot_phases])


def signal(layout, symbols):
    """s(t) = sum over f of X[f, b] exp(2 pi j f t' / N) / sqrt(N) (eq. 16), as a function of t.

    Time t falls in block b, t' after the end of its prefix. The frame repeats for ever.
    """
    grid, frequencies, values = layout.grid, shaping(layout)[0], spectrum(layout, symbols)
    period = grid.samples + grid.cp

    def at(times):
        block = np.floor((times + grid.cp) / period).astype(int)
        tones = np.exp(
            2j * np.pi * (times - block * period)[..., None] * frequencies / grid.samples
        )
        return (tones * values.T[block % grid.blocks]).sum(axis=-1) / np.sqrt(grid.samples)

    return at


def sample_times(grid, rows):
    """The times of these rows of every block: (rows, blocks)."""
    return np.asarray(rows)[:, None] + (grid.samples + grid.cp) * np.arange(grid.blocks)
