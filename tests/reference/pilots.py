"""The rate that a pilot pattern promises. The rule sends the pattern that promises most."""

import numpy as np

from .estimator import wiener


def predicted_rate(layout, snr, bits, window, spread):
    """Symbols a sample x log2((1 + SINR) / (1 + SINR / 2^bits)), in bit/s/Hz.

    SINR = (1 - e) / (N / Es + e), where e is the Wiener error in the blocks that carry data, for a
    channel within `window` samples whose Doppler `spread` is in turns a block. N is the noise with
    the interference between carriers.
    """
    grid = layout.grid
    leak = (np.pi * spread * grid.samples / (grid.samples + grid.cp)) ** 2 / 3
    noise = 1 / snr + leak / (1 + leak)
    errors = wiener(layout, np.zeros((grid.occupied, grid.blocks)), window, spread, noise)[1]
    error = errors[layout.data_blocks].mean()
    data = (layout.sources < layout.symbols) & layout.in_band
    energy = np.sum(abs(layout.weights[data]) ** 2) / layout.symbols
    sinr = (1 - error) / (noise / energy + error)
    return layout.symbols_per_sample * np.log2((1 + sinr) / (1 + sinr / 2**bits))
