"""Rapp's solid-state amplifier and the receive filter. `back_off.py` sets how hard it is driven.

The amplifier acts on the oversampled signal, block by block. Its output is a multiple of its input
plus distortion, and is scaled so that the multiple is 1. The receive filter passes the frequencies
within half the sample rate, so no distortion folds into the band.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.fft import fft
from isac_gym.numerics.functions import exp2, log2
from isac_gym.numerics.jit import allocating, inline, stage
from isac_gym.numerics.lanes import Lanes, lane_sum, load, multiply_add, power, real, store, times_j
from isac_gym.numerics.tiles import Stack, Tile, new_stack
from isac_gym.phy.layout import Layout
from isac_gym.phy.papr import OVERSAMPLING
from isac_gym.phy.transmitter import (
    PHASES,
    Signal,
    Transmitter,
    amplify,
    build_transmitter,
    synthesise,
    synthesise_phase,
)
from isac_gym.scene import Record, Records

SMOOTHNESS = 3
#: The adjacent channel is as wide as the occupied band, and this many such widths away: NR's
#: 20 MHz carriers occupy 19.08 MHz.
_NEIGHBOUR = 20 / 19.08
#: Less distortion than this is the rounding of the samples.
_LEAST_DISTORTION = 1e-10


class Rapp(NamedTuple):
    """y = x / (1 + (drive |x|^2)^p)^(1 / 2p), where p is the `smoothness`."""

    distortion: NDArray[np.float64]
    distorts: bool
    smoothness: int
    #: For each modulation, 1 over the input power at which it saturates.
    drive: NDArray[np.float64]
    occupied: int
    #: As the transmitter's, after the filter. The last entry of bin k is its distortion.
    sources: NDArray[np.uint32]
    weights: NDArray[np.complex64]
    #: exp(-2 pi j k phase / (OVERSAMPLING x samples)): (samples, OVERSAMPLING).
    turns: NDArray[np.complex64]


def with_rapp(layout: Layout, back_off_db: float, smoothness: int = SMOOTHNESS) -> Transmitter:
    """A transmitter whose amplifier saturates this far above the mean power of its input."""
    grid, size = layout.grid, layout.grid.samples
    passed = (layout.frequencies >= -size // 2) & (layout.frequencies < size // 2)
    entries = {
        name: getattr(layout, name)[passed] for name in ("frequencies", "sources", "weights")
    }
    filtered = build_transmitter(replace(layout, **entries))
    advance = np.exp(2j * np.pi * np.outer(np.arange(PHASES) / PHASES, np.fft.fftfreq(size)))
    turns = np.outer(np.arange(size), np.arange(OVERSAMPLING)) / (OVERSAMPLING * size)
    modulations = layout.max_bits_per_symbol // 2
    amplifier = Rapp(
        np.zeros(modulations),
        True,
        smoothness,
        np.full(modulations, size / grid.occupied * 10 ** (-back_off_db / 10)),
        grid.occupied,
        np.column_stack([filtered.sources, size + 1 + np.arange(size)]).astype(np.uint32),
        np.dstack([filtered.weights, advance / (OVERSAMPLING * size)]).astype(np.complex64),
        np.exp(-2j * np.pi * turns).astype(np.complex64),
    )
    return build_transmitter(layout)._replace(amplifier=amplifier)


@stage
def figures(emissions: Records) -> tuple[float, float, float]:
    """Over several frames: the worse side's ACLR in dB, the EVM, and the output back-off in dB."""
    inside = lower = upper = _LEAST_DISTORTION
    saturation = 0.0
    for each in emissions:
        inside += each["in_band"] / len(emissions)
        lower += each["lower"] / len(emissions)
        upper += each["upper"] / len(emissions)
        saturation += each["saturation"] / len(emissions)
    aclr_db = 10 * math.log10((1 + inside) / max(lower, upper))
    return aclr_db, math.sqrt(inside), 10 * math.log10(saturation)


@amplify.register(Rapp)
def _rapp(
    rapp: Rapp, transmitter: Transmitter, spread: Stack, spare: Stack, signal: Signal
) -> None:
    _distort(rapp, transmitter, rapp.drive[signal.bits // 2 - 1], spread, spare, signal)
    synthesise(transmitter, rapp.sources, rapp.weights, spread, spare, signal)


@inline
def _compression(level: Lanes, smoothness: int) -> Lanes:
    """|y| / |x|, at an input power of `level` times saturation."""
    raised = level
    for _ in range(smoothness - 1):
        raised = raised * level
    return exp2(log2(1.0 + raised) * (-0.5 / smoothness))


@allocating
def _distort(
    rapp: Rapp, transmitter: Transmitter, drive: float, spread: Stack, spare: Stack, signal: Signal
) -> None:
    """Fill the signal's `intended` and `emission`, and put the distortion's bins in `spread`."""
    groups, size, lead = len(spread), transmitter.samples, signal.lead
    sources, weights = transmitter.sources, transmitter.weights
    gains, spectra = new_stack(OVERSAMPLING * groups, size), new_stack(OVERSAMPLING, size)
    sent = kept = radiated = 0.0
    for tile in range(len(gains)):
        phase, group = tile // groups * (PHASES // OVERSAMPLING), tile % groups
        samples = signal.intended[phase * groups + group][lead:]
        synthesise_phase(transmitter, sources, weights[phase], spread[group], spare[0], samples)
        before = along = after = real(0.0)
        for n in range(size):
            level = power(load(samples, n))
            gain = _compression(level * drive, rapp.smoothness)
            before, along = before + level, multiply_add(along, level, gain)
            after = multiply_add(after, level * gain, gain)
            store(gains[tile], n, gain)
        sent, kept = sent + lane_sum(before), kept + lane_sum(along)
        radiated += lane_sum(after)
    out = signal.emission[0]
    out["saturation"] = transmitter.blocks * OVERSAMPLING * size / (drive * radiated)
    for group in range(groups):
        for step in range(OVERSAMPLING):
            samples = signal.intended[step * (PHASES // OVERSAMPLING) * groups + group][lead:]
            for n in range(size):
                excess = multiply_add(
                    -1.0, real(load(gains[step * groups + group], n)), sent / kept
                )
                store(spare[0], n, load(samples, n) * excess)
            fft(spare[0], spectra[step], size, transmitter.twiddles, False)
        _filter(rapp, spectra, 1 / (sent * OVERSAMPLING * size), spread[group][size + 1 :], out)


@stage
def _filter(rapp: Rapp, spectra: Stack, scale: float, passed: Tile, out: Record) -> None:
    """Join the four phases' spectra into one, keep its middle, and add its powers to `out`."""
    size, half = spectra.shape[1], rapp.occupied // 2
    near = round(_NEIGHBOUR * rapp.occupied) - half
    inside = lower = upper = real(0.0)
    for k in range(size):
        a, b = load(spectra[0], k), load(spectra[1], k) * rapp.turns[k, 1]
        c, d = load(spectra[2], k) * rapp.turns[k, 2], load(spectra[3], k) * rapp.turns[k, 3]
        even, odd, turned = a + c, a - c, times_j(b - d)
        # The frequencies k - 2 size, k - size, k and k + size.
        for index, value in enumerate((even - (b + d), odd + turned, even + (b + d), odd - turned)):
            frequency = k + (index - 2) * size
            if -size // 2 <= frequency < size // 2:
                store(passed, k, value)
            if -half <= frequency < half:
                inside += power(value)
            elif near <= frequency < near + 2 * half:
                upper += power(value)
            elif -near - 2 * half <= frequency < -near:
                lower += power(value)
    out["in_band"] += lane_sum(inside) * scale
    out["lower"] += lane_sum(lower) * scale
    out["upper"] += lane_sum(upper) * scale
