"""From echoes to range-Doppler maps, beams and CFAR decisions.

A reflector is (gain, delay in samples, Doppler in turns a sample, bearing in radians).
"""

import numpy as np

from .channel import occupied_frequencies, propagate
from .transmitter import sample_times


def hann(size):
    return np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2


def steering(elements, bearing, spacing=0.35):
    """a[e] = exp(j k r cos(bearing - 2 pi e / E)). `spacing` is in wavelengths."""
    aperture = np.pi * spacing / np.sin(np.pi / elements) if elements > 1 else 0
    return np.exp(1j * aperture * np.cos(bearing - 2 * np.pi * np.arange(elements) / elements))


def range_profiles(grid, signal, rays, ranges, clock, receiver):
    """p[lag] = sum over n of y[n] conj(r[n - lag]) for each pulse (eq. 5): (ranges, pulses).

    The replica r is the pulse under a window in frequency, or, for the reciprocal receiver, the
    window over the pulse's conjugate spectrum. `clock` is the time at which each pulse starts. The
    matched filter hears every delay; the others hear one block, and take it as periodic.
    """
    size = grid.samples
    window = np.zeros((size, 1))
    window[occupied_frequencies(grid), 0] = hann(grid.occupied)
    sent = np.fft.fft(signal(sample_times(grid, range(size))), axis=0, norm="ortho")
    if receiver == "reciprocal":
        window = window / np.maximum(abs(sent) ** 2, 0.04)
    replica = np.fft.ifft(sent * window, axis=0) * size
    rows = np.arange(size + ranges if receiver == "matched" else size)
    echoes = propagate(signal, rays, sample_times(grid, rows), rows[:, None] + clock)
    heard = (np.roll(echoes, -lag, axis=0)[:size] for lag in range(ranges))
    return np.array([(each * replica.conj()).sum(axis=0) for each in heard])


def radar_map(
    grid,
    signals,
    reflectors,
    ranges,
    stride,
    element=0,
    elements=1,
    receiver="matched",
    cancel=False,
):
    """One element's map, (ranges, Doppler bins): the windowed DFT of the profiles over the pulses.

    `signals` has one transmit signal for each frame, and pulses are `stride` blocks apart. The
    canceller first subtracts the windowed mean over the pulses.
    """
    rays = [(g * steering(elements, bearing)[element], d, f) for g, d, f, bearing in reflectors]
    clocks = (
        np.arange(len(signals) * grid.blocks).reshape(len(signals), -1)
        * stride
        * (grid.samples + grid.cp)
    )
    profiles = np.hstack(
        [
            range_profiles(grid, s, rays, ranges, c, receiver)
            for s, c in zip(signals, clocks, strict=True)
        ]
    )
    taper = hann(profiles.shape[1])
    profiles = profiles - cancel * np.average(profiles, axis=1, weights=taper, keepdims=True)
    return np.fft.fft(profiles * taper, -(-len(taper) // 16) * 16)


def beam(maps, bearing):
    """a^H x / sqrt(E), which keeps the noise power: (elements, ...) -> (...)."""
    return np.tensordot(steering(len(maps), bearing).conj(), maps, 1) / np.sqrt(len(maps))


def cfar(power, row_step, column_step, factors):
    """Whether each cell of a beam exceeds factors[n] times the median of its n references.

    They lie on a lattice about it, 4 steps to each side in range and 3 in Doppler, which wraps.
    """
    crossed = np.zeros(power.shape, bool)
    for row, column in np.ndindex(power.shape):
        references = [
            power[row + i * row_step, (column + j * column_step) % power.shape[1]]
            for i in range(-4, 5)
            for j in range(-3, 4)
            if (i or j) and 0 <= row + i * row_step < len(power)
        ]
        median = sorted(references)[len(references) // 2]
        crossed[row, column] = power[row, column] > factors[len(references)] * median
    return crossed
