"""Echoes (eq. 5), range compression and the Doppler transform.

The radar listens to one block, a pulse, in every `stride` of a continuous transmission. Each pulse
is simulated with the blocks on either side of it, which other echoes bring into its window.
"""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.numerics.fft import ceil_log2, fft
from isac_gym.numerics.jit import kernel, stage
from isac_gym.numerics.lanes import WIDTH, conj, lane_sum, load, maximum, pair, power, real, store
from isac_gym.numerics.random import Key, fill_gaussian, split
from isac_gym.numerics.tiles import Stack, Tile, clear, get, mix_columns, new_stack, pack
from isac_gym.phy.channel import RAY, delay_steps, propagate, whole_samples
from isac_gym.phy.layout import Layout
from isac_gym.phy.papr import BLOCK_POWER, block_powers
from isac_gym.phy.transmitter import Transmitter, transmit
from isac_gym.scene import CLUTTER, KINDS, POINT, Records

#: Symbol division treats weaker bins as this strong. 64-QAM's weakest point is 0.048.
_WEAKEST_BIN = 0.04


class Radar(NamedTuple):
    frames: int
    #: Whether to correlate within one FFT window, and whether to divide by the sent spectrum.
    periodic: bool
    reciprocal: bool
    #: Over the FFT bins, and over the pulses.
    range_window: NDArray[np.float64]
    doppler_window: NDArray[np.float64]
    #: The windowed DFT over pulses, as is and after any clutter cancellation.
    doppler_transform: Stack
    cancelling_transform: Stack


class Scan(NamedTuple):
    #: A stack of (range bins, Doppler bins) for each kind of reflector, in order of kind. Maps are
    #: linear, so the radar sees the sum of the TARGET and CLUTTER maps. The latter has the noise.
    maps: Stack
    #: A zero-delay echo's contribution to its peak, by frequency from -B/2 and by pulse.
    spectrum_weights: NDArray[np.float64]
    pulse_weights: NDArray[np.float64]
    #: Each pulse's BLOCK_POWER.
    powers: Records


def build_radar(layout: Layout, config: Config) -> Radar:
    grid = layout.grid
    frames = -(-config.radar_pulses // grid.blocks)
    pulses = frames * grid.blocks

    def window(size: int) -> NDArray[np.float64]:
        hann = np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2
        return hann if config.radar_window == "hann" else np.ones(size)

    range_window = np.zeros(grid.samples)
    range_window[np.arange(grid.occupied) - grid.occupied // 2] = window(grid.occupied)
    taper, bins = window(pulses), -(-pulses // WIDTH) * WIDTH
    transform = taper[:, None] * np.exp(
        -2j * np.pi * np.outer(np.arange(pulses), np.arange(bins)) / bins
    )
    static = np.outer(taper / taper.sum(), transform.sum(axis=0))

    def by_lane(matrix: NDArray[Any]) -> Stack:
        by_frame = matrix.reshape(frames, grid.blocks, bins)
        return pack(np.pad(by_frame, [(0, 0), (0, -grid.blocks % WIDTH), (0, 0)]).reshape(-1, bins))

    return Radar(
        frames,
        config.radar_receiver != "matched",
        config.radar_receiver == "reciprocal",
        range_window,
        taper,
        by_lane(transform),
        by_lane(transform - static * config.cancel_clutter),
    )


@kernel
def scan(
    transmitter: Transmitter,
    radar: Radar,
    reflectors: Records,
    bandwidth_hz: float,
    stride: int,
    range_bins: int,
    bits: NDArray[np.int64],
    key: Key,
) -> Scan:
    """One dwell. `bits` gives each frame's modulation; the noise has unit power in a bin."""
    size, blocks, groups = transmitter.samples, transmitter.blocks, len(transmitter.block_roles)
    period = float(stride * (size + transmitter.cp))
    rows = size if radar.periodic else size + range_bins - 1
    length = 1 << ceil_log2(rows)
    lead = 0
    for reflector in reflectors:
        lead = max(lead, whole_samples(delay_steps(reflector["delay_s"], bandwidth_hz)))
    pulses, columns = radar.frames * blocks, radar.frames * groups
    doppler_groups = len(radar.doppler_transform)
    result = Scan(
        new_stack(KINDS * doppler_groups, range_bins).reshape(
            KINDS, doppler_groups, range_bins, -1
        ),
        np.zeros(size),
        np.zeros(pulses),
        np.empty(pulses, BLOCK_POWER),
    )
    profiles, rays = new_stack(KINDS * columns, range_bins), np.empty(len(reflectors), RAY)
    filters, echoes = new_stack(groups, length), new_stack(groups, length)
    spare, by_block = new_stack(1, length)[0], new_stack(groups, 2)
    for frame in range(radar.frames):
        signal = transmit(transmitter, bits[frame], split(key, 2 * frame), lead, rows - size)
        block_powers(transmitter, signal, by_block, result.powers[frame * blocks :])
        for group in range(groups):
            sent = signal.samples[group][signal.lead :]
            _design_filter(transmitter, radar, sent, filters[group], spare, result, by_block[group])
        for block in range(blocks):
            result.pulse_weights[frame * blocks + block] = get(by_block, 1, block).real
        for kind in range(KINDS):
            count = _echo_rays(reflectors, kind, bandwidth_hz, frame * blocks * period, rays)
            clear(echoes)
            if kind == CLUTTER:
                for group in range(groups):
                    fill_gaussian(
                        echoes[group][:rows], split(split(key, 2 * frame + 1), group), 1.0
                    )
            propagate(signal, rays[:count], period, echoes, rows)
            for group in range(groups):
                profile = profiles[kind * columns + frame * groups + group]
                _compress(transmitter, echoes[group], filters[group], spare, profile)
    for kind in range(KINDS):
        transform = radar.doppler_transform if kind == POINT else radar.cancelling_transform
        mix_columns(profiles[kind * columns :], range_bins, transform, result.maps[kind])
    for pulse in range(pulses):
        result.pulse_weights[pulse] *= radar.doppler_window[pulse]
    return result


@stage
def _echo_rays(
    reflectors: Records, kind: int, bandwidth_hz: float, start: float, rays: Records
) -> int:
    count = 0
    for reflector in reflectors:
        if reflector["kind"] == kind:
            ray = rays[count]
            count += 1
            ray["delay"] = delay_steps(reflector["delay_s"], bandwidth_hz)
            ray["doppler"] = reflector["doppler_hz"] / bandwidth_hz
            ray["gain"] = reflector["gain"] * cmath.rect(1.0, 2 * math.pi * ray["doppler"] * start)
    return count


@stage
def _design_filter(
    transmitter: Transmitter,
    radar: Radar,
    sent: Tile,
    out: Tile,
    spare: Tile,
    result: Scan,
    by_block: Tile,
) -> None:
    """The spectrum of what the echoes are correlated with. Row 1 of `by_block` gets its gain."""
    size, twiddles = transmitter.samples, transmitter.twiddles
    fft(sent, out, size, twiddles, False)
    gain = real(0.0)
    for row in range(size):
        value = load(out, row) * (1 / math.sqrt(size))
        weight = real(radar.range_window[row])
        if radar.reciprocal:
            weight /= maximum(power(value), _WEAKEST_BIN)
        store(out, row, value * weight)
        gain += power(value) * weight
        result.spectrum_weights[(row + size // 2) & (size - 1)] += lane_sum(power(value) * weight)
    store(by_block, 1, pair(gain, 0.0))
    if not radar.periodic:
        fft(out, spare, size, twiddles, True)
        clear(spare[size:])
        fft(spare, out, len(out), twiddles, False)


@stage
def _compress(
    transmitter: Transmitter, echoes: Tile, reference: Tile, spare: Tile, profile: Tile
) -> None:
    """Correlate through the FFT. A periodic profile repeats after one block."""
    length = len(echoes)
    fft(echoes, spare, length, transmitter.twiddles, False)
    for row in range(length):
        store(spare, row, load(spare, row) * conj(load(reference, row)))
    fft(spare, echoes, length, transmitter.twiddles, True)
    for row in range(len(profile)):
        store(profile, row, load(echoes, row & (length - 1)) * (1 / length))
