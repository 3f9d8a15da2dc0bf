"""The delay-Doppler channel. A ray is (gain, delay in samples, Doppler in turns a sample)."""

import numpy as np


def propagate(signal, rays, times, clock=None):
    """y(t) = sum over rays of gain exp(2 pi j doppler t) s(t - delay) (eqs. 3 to 6).

    `clock` is the time at which the Doppler is taken, if blocks are further apart than in `times`.
    """
    clock = times if clock is None else clock
    return sum(
        gain * np.exp(2j * np.pi * doppler * clock) * signal(times - delay)
        for gain, delay, doppler in rays
    )


def occupied_frequencies(grid):
    return np.arange(grid.occupied) - grid.occupied // 2


def to_bins(grid, received):
    """The unitary DFT of each block: (N, blocks) -> (occupied, blocks)."""
    return np.fft.fft(received, axis=0, norm="ortho")[occupied_frequencies(grid)]


def response(grid, rays, times):
    """H[f, t] = sum over rays of gain exp(2 pi j (doppler t - f delay / N)): (occupied, *times)."""
    frequencies = occupied_frequencies(grid) / grid.samples
    return sum(
        np.multiply.outer(
            gain * np.exp(-2j * np.pi * frequencies * delay), np.exp(2j * np.pi * doppler * times)
        )
        for gain, delay, doppler in rays
    )
