"""Echoes (eq. 5), range compression and the Doppler transform.

The radar listens to one block, a pulse, in every `stride` of a continuous transmission. Each pulse
is simulated with the blocks on either side of it, which other echoes bring into its window.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.fft import MAX_SIZE, ceil_log2, fft
from isac_gym.numerics.jit import allocating, inline, stage
from isac_gym.numerics.lanes import (
    WIDTH,
    conj,
    lane_sum,
    load,
    maximum,
    multiply_add,
    pair,
    power,
    real,
    store,
)
from isac_gym.numerics.noise import Kept, fill_noise
from isac_gym.numerics.random import Key, split
from isac_gym.numerics.tiles import Stack, Tile, clear, get, mix_columns, new_stack
from isac_gym.phy.channel import RAY, advanced, delay_steps, follow, propagate, whole_samples
from isac_gym.phy.papr import BLOCK_POWER, block_powers
from isac_gym.phy.radar.array import steer
from isac_gym.phy.radar.design import Radar
from isac_gym.phy.transmitter import EMISSION, Signal, Transmitter, transmit
from isac_gym.scene import ABSENT, POINT, TARGET, Record, Records

#: Symbol division treats weaker bins as this strong. 64-QAM's weakest point is 0.048.
_WEAKEST_BIN = 0.04
#: A target's own response is kept in so many bins on each axis.
OWN_BINS = 3


class Scan(NamedTuple):
    """One dwell. A map is a stack of (range bins, Doppler bins), the latter in FFT order."""

    bandwidth_hz: float
    pulse_interval_s: float
    reflectors: Records
    #: Each reflector's phase at each element, (reflectors, elements).
    phases: NDArray[np.complex64]
    #: What each element sees: every target, the clutter, and noise of its own.
    maps: Stack
    #: The map of the POINT alone, with no noise and no clutter cancellation.
    point_map: Stack
    #: What each target alone adds to the bins from its `corner` on: (reflectors, 3, 3).
    own: NDArray[np.complex64]
    #: A zero-delay echo's contribution to its peak, by frequency from -B/2 and by pulse.
    spectrum_weights: NDArray[np.float64]
    pulse_weights: NDArray[np.float64]
    #: Each pulse's BLOCK_POWER.
    powers: Records
    #: Each frame's EMISSION.
    emissions: Records


@allocating
def scan(
    transmitter: Transmitter,
    radar: Radar,
    reflectors: Records,
    bandwidth_hz: float,
    stride: int,
    range_bins: int,
    bits: NDArray[np.int64],
    key: Key,
    kept: Kept,
) -> Scan:
    """One dwell. `bits` gives each frame's modulation; the noise has unit power in a bin."""
    size, blocks, groups = transmitter.samples, transmitter.blocks, len(transmitter.block_roles)
    rows = size if radar.periodic else size + range_bins - 1
    if (size, blocks) != (radar.samples, radar.blocks) or range_bins < OWN_BINS:
        raise ValueError("the radar must be the transmitter's own, with at least 3 range bins")
    if rows > MAX_SIZE:
        raise ValueError("the cell's radius times its bandwidth gives too many range bins")
    period, length = float(stride * (size + transmitter.cp)), 1 << ceil_log2(rows)
    elements, columns = radar.array.elements, radar.frames * groups
    result = Scan(
        bandwidth_hz,
        period / bandwidth_hz,
        reflectors,
        np.empty((len(reflectors), elements), np.complex64),
        new_stack(elements * len(radar.doppler_transform), range_bins),
        new_stack(len(radar.doppler_transform), range_bins),
        np.zeros((len(reflectors), OWN_BINS, OWN_BINS), np.complex64),
        np.zeros(size),
        np.zeros(radar.frames * blocks),
        np.empty(radar.frames * blocks, BLOCK_POWER),
        np.empty(radar.frames, EMISSION),
    )
    lead = 0
    for index in range(len(reflectors)):
        if not reflectors[index]["delay_s"] >= 0:
            raise ValueError("an echo's delay must not be negative")
        lead = max(lead, whole_samples(delay_steps(reflectors[index]["delay_s"], bandwidth_hz)))
        steer(radar.array, reflectors[index]["bearing_rad"], result.phases[index])

    # The POINT is heard as if by one more element.
    profiles, rays = new_stack((elements + 1) * columns, range_bins), np.empty(len(reflectors), RAY)
    replicas, filters = new_stack(groups, length), new_stack(groups, length)
    echoes, spare = new_stack(groups, length), new_stack(groups, length)
    for frame in range(radar.frames):
        signal = transmit(transmitter, bits[frame], split(key, 2 * frame), lead, rows - size)
        result.emissions[frame] = signal.emission[0]
        block_powers(transmitter, signal, spare, result.powers[frame * blocks :])
        _design_filters(transmitter, radar, signal, frame, replicas, filters, spare, result)
        start, noise_key = frame * blocks * period, split(key, 2 * frame + 1)
        for element in range(elements + 1):
            count = _echo_rays(result, element, start, rays)
            clear(echoes)
            if element < elements:
                fill_noise(kept, echoes, rows, split(noise_key, element), 1.0)
            propagate(signal, rays[:count], period, echoes, rows)
            for group in range(groups):
                profile = profiles[element * columns + frame * groups + group]
                _compress(transmitter, echoes[group], filters[group], spare[0], profile)
        _add_own_responses(radar, signal, frame, period, replicas, rays, result)
    for element in range(elements):
        out = result.maps[element * len(radar.doppler_transform) :]
        mix_columns(profiles[element * columns :], range_bins, radar.cancelling_transform, out)
    mix_columns(
        profiles[elements * columns :], range_bins, radar.doppler_transform, result.point_map
    )
    return result


@inline
def position(seen: Scan, reflector: Record) -> tuple[float, float]:
    """A reflector's row and signed column in the maps."""
    columns = len(seen.point_map) * WIDTH
    turns_per_pulse = reflector["doppler_hz"] * seen.pulse_interval_s
    return reflector["delay_s"] * seen.bandwidth_hz, turns_per_pulse * columns


@inline
def corner(seen: Scan, reflector: Record) -> tuple[int, int]:
    """The first row and column of the bins about a reflector."""
    row, column = position(seen, reflector)
    return min(max(round(row) - 1, 0), seen.maps.shape[1] - OWN_BINS), round(column) - 1


@inline
def _as_ray(reflector: Record, bandwidth_hz: float, start: float, ray: Record) -> None:
    ray["delay"] = delay_steps(reflector["delay_s"], bandwidth_hz)
    ray["doppler"] = reflector["doppler_hz"] / bandwidth_hz
    ray["gain"] = reflector["gain"] * cmath.rect(1.0, 2 * math.pi * ray["doppler"] * start)


@stage
def _echo_rays(seen: Scan, element: int, start: float, rays: Records) -> int:
    """The echoes at one element, `start` samples into the dwell. Returns their number."""
    count, is_point = 0, element == seen.phases.shape[1]
    for index in range(len(seen.reflectors)):
        reflector = seen.reflectors[index]
        if reflector["kind"] != ABSENT and (reflector["kind"] == POINT) == is_point:
            _as_ray(reflector, seen.bandwidth_hz, start, rays[count])
            if not is_point:
                rays[count]["gain"] *= seen.phases[index, element]
            count += 1
    return count


@stage
def _design_filters(
    transmitter: Transmitter,
    radar: Radar,
    signal: Signal,
    frame: int,
    replicas: Stack,
    filters: Stack,
    spare: Stack,
    result: Scan,
) -> None:
    """What each pulse's echoes are correlated with: its windowed `replicas`, and their spectra."""
    size, twiddles = transmitter.samples, transmitter.twiddles
    clear(replicas)
    for group in range(len(replicas)):
        spectrum, gain = spare[group], real(0.0)
        fft(signal.intended[group][signal.lead :], spectrum, size, twiddles, False)
        for row in range(size):
            value = load(spectrum, row) * (1 / math.sqrt(size))
            weight = real(radar.range_window[row])
            if radar.reciprocal:
                weight /= maximum(power(value), _WEAKEST_BIN)
            store(spectrum, row, value * weight)
            gain += power(value) * weight
            result.spectrum_weights[(row + size // 2) & (size - 1)] += lane_sum(
                power(value) * weight
            )
        fft(spectrum, replicas[group], size, twiddles, True)
        fft(replicas[group], filters[group], replicas.shape[1], twiddles, False)
        store(spare[group], 0, gain)
    for block in range(radar.blocks):
        pulse = frame * radar.blocks + block
        result.pulse_weights[pulse] = get(spare, 0, block).real * radar.doppler_window[pulse]


@stage
def _compress(
    transmitter: Transmitter, echoes: Tile, spectrum: Tile, spare: Tile, profile: Tile
) -> None:
    """profile[lag] = sum over n of echoes[n] conj(replica[n - lag]), cyclically, by FFTs."""
    length = len(echoes)
    fft(echoes, spare, length, transmitter.twiddles, False)
    for row in range(length):
        store(spare, row, load(spare, row) * conj(load(spectrum, row)))
    fft(spare, echoes, length, transmitter.twiddles, True)
    for row in range(len(profile)):
        store(profile, row, load(echoes, row & (length - 1)) * (1 / length))


@stage
def _add_own_responses(
    radar: Radar,
    signal: Signal,
    frame: int,
    period: float,
    replicas: Stack,
    rays: Records,
    seen: Scan,
) -> None:
    """The same echo, correlation and Doppler filter for each target alone, in a few bins."""
    groups, wrap, columns = len(replicas), replicas.shape[1] - 1, radar.doppler_filters.shape[1]
    for index in range(len(seen.reflectors)):
        if seen.reflectors[index]["kind"] != TARGET:
            continue
        _as_ray(seen.reflectors[index], seen.bandwidth_hz, frame * radar.blocks * period, rays[0])
        lag, column = corner(seen, seen.reflectors[index])
        first, end = (0, radar.samples) if radar.periodic else (lag, lag + radar.samples + 2)
        for group in range(groups):
            course = follow(signal, rays, 0, group, period, first)
            replica = replicas[group]
            early = middle = late = pair(0.0, 0.0)
            for n in range(first, end):
                echo = load(signal.samples, course.source + n) * course.gain
                course = advanced(course)
                early = multiply_add(early, echo, conj(load(replica, (n - lag) & wrap)))
                middle = multiply_add(middle, echo, conj(load(replica, (n - lag - 1) & wrap)))
                late = multiply_add(late, echo, conj(load(replica, (n - lag - 2) & wrap)))
            for j in range(OWN_BINS):
                weights = load(
                    radar.doppler_filters[frame * groups + group], (column + j) % columns
                )
                seen.own[index, 0, j] += lane_sum(early * weights)
                seen.own[index, 1, j] += lane_sum(middle * weights)
                seen.own[index, 2, j] += lane_sum(late * weights)
