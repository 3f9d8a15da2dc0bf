"""One dwell of a cell, and the sensing metrics of eq. 25."""

import math

import numpy as np
from numpy.typing import NDArray

from isac_gym.metrics import AMPLIFIER_METRICS, ARRAY_METRICS, DETECTION_METRICS
from isac_gym.numerics.functions import phasor
from isac_gym.numerics.jit import allocating, kernel, stage
from isac_gym.numerics.lanes import (
    WIDTH,
    lane_index,
    lane_sum,
    load,
    multiply_add,
    pair,
    power,
    store,
)
from isac_gym.numerics.noise import Kept
from isac_gym.numerics.random import Key, split
from isac_gym.numerics.simd import GRAIN
from isac_gym.numerics.tiles import GRAIN_GROUPS, Stack, get, new_stack
from isac_gym.phy.amplifier import figures
from isac_gym.phy.papr import papr_db
from isac_gym.phy.radar.design import Radar
from isac_gym.phy.radar.scan import OWN_BINS, Scan, corner, position, scan
from isac_gym.phy.transmitter import Transmitter
from isac_gym.scenario import BANDWIDTH, SPEED, SPEED_OF_LIGHT_MPS
from isac_gym.scene import POINT, RADAR_STREAM, REFLECTOR, TARGET, Records

#: Phase noise and quantisation hide lower sidelobes in any real radar.
SIDELOBE_FLOOR_DB = -70.0
_CLUTTER_LIMIT_DB = 80.0
#: Range bins beyond the cell's edge, so that a target there keeps its whole main lobe.
_SPARE_BINS = 4
_MEASURED = (
    "range_resolution_m",
    "velocity_resolution_mps",
    "sidelobe_db",
    "clutter_db",
    "papr_db",
    *AMPLIFIER_METRICS,
)
#: What one dwell measured.
DWELL = np.dtype([(name, "f8") for name in (*_MEASURED, *DETECTION_METRICS, *ARRAY_METRICS)])
#: A detected target's estimate less its truth.
ERRORS = ("range_error_m", "velocity_error_mps", *ARRAY_METRICS)
#: What one dwell made of one user. All but `clutter_db` need `detection`.
SIGHTING = np.dtype([(name, "f8") for name in ("clutter_db", "detected", *ERRORS)])


@kernel
def sense(
    transmitter: Transmitter,
    radar: Radar,
    scenario: NDArray[np.float64],
    user_bits: NDArray[np.float64],
    reflectors: Records,
    echo_gain: float,
    key: Key,
    kept: Kept,
    measured: Records,
    sightings: Records,
) -> Scan:
    """Make one dwell and measure it."""
    seen = dwell(transmitter, radar, scenario, user_bits, reflectors, echo_gain, key, kept)
    measure_dwell(radar, seen, measured, sightings)
    return seen


@allocating
def dwell(
    transmitter: Transmitter,
    radar: Radar,
    scenario: NDArray[np.float64],
    user_bits: NDArray[np.float64],
    reflectors: Records,
    echo_gain: float,
    key: Key,
    kept: Kept,
) -> Scan:
    """Scan a cell with what it is sending to its users: `user_bits` a symbol each, or 0.

    `echo_gain` is the share of full power that lights the reflectors. The test echo comes last.
    """
    if len(scenario) <= SPEED or not scenario[BANDWIDTH] > 0:
        raise ValueError("the scenario must be z, with a positive bandwidth")
    bandwidth_hz = scenario[BANDWIDTH]
    top_doppler_hz = 2 * max(radar.top_speed_mps, scenario[SPEED]) / radar.wavelength_m
    lit = np.empty(len(reflectors) + 1, REFLECTOR)
    for index in range(len(reflectors)):
        lit[index] = reflectors[index]
        lit[index]["gain"] *= math.sqrt(echo_gain)
        top_doppler_hz = max(top_doppler_hz, abs(reflectors[index]["doppler_hz"]))
    block_s = (transmitter.samples + transmitter.cp) / bandwidth_hz
    fitting = int(radar.longest_dwell_s / (len(radar.doppler_window) * block_s))
    stride = max(min(int(1 / (2 * top_doppler_hz * block_s)), fitting), 1)
    edge_bins = 2 * radar.radius_m * bandwidth_hz / SPEED_OF_LIGHT_MPS

    # The test echo is at the users' mean range and speed, moved onto the nearest bin.
    bin_hz = 1 / (stride * block_s * len(radar.doppler_transform) * WIDTH)
    point = lit[-1]
    point["kind"], point["gain"], point["bearing_rad"] = POINT, 1.0, 0.0
    point["delay_s"] = round(2 / 3 * edge_bins) / bandwidth_hz
    point["doppler_hz"] = round(2 * scenario[SPEED] / radar.wavelength_m / bin_hz) * bin_hz

    bits = np.empty(radar.frames, np.int64)
    _share_airtime(user_bits, bits)
    range_bins = math.ceil(edge_bins) + _SPARE_BINS
    return scan(
        transmitter,
        radar,
        lit,
        bandwidth_hz,
        stride,
        range_bins,
        bits,
        split(key, RADAR_STREAM),
        kept,
    )


@stage
def _share_airtime(user_bits: NDArray[np.float64], bits: NDArray[np.int64]) -> None:
    """Give the frames the users' modulations, in proportion."""
    users = above_qpsk = above_16qam = above_64qam = 0
    for each in user_bits:
        users, above_qpsk = users + (each > 0), above_qpsk + (each > 2)
        above_16qam, above_64qam = above_16qam + (each > 4), above_64qam + (each > 6)
    for frame in range(len(bits)):
        rank = (frame + 0.5) / len(bits) * users
        bits[frame] = (
            2 + 2 * (rank < above_qpsk) + 2 * (rank < above_16qam) + 2 * (rank < above_64qam)
        )


@allocating
def measure_dwell(radar: Radar, seen: Scan, measured: Records, sightings: Records) -> None:
    """Fill the DWELL `measured[0]`, and the SIGHTING of each of the first reflectors."""
    if len(sightings) > len(seen.reflectors) or not (len(seen.reflectors) and len(measured)):
        raise ValueError("a dwell needs a reflector, one for each sighting, and a record")
    out, spare = measured[0], new_stack(GRAIN_GROUPS, 1)
    range_samples = _half_power_width(seen.spectrum_weights, spare) * radar.samples
    doppler_hz = _half_power_width(seen.pulse_weights, spare) / seen.pulse_interval_s
    out["range_resolution_m"] = range_samples * SPEED_OF_LIGHT_MPS / (2 * seen.bandwidth_hz)
    out["velocity_resolution_mps"] = doppler_hz * radar.wavelength_m / 2
    out["sidelobe_db"], out["papr_db"] = _sidelobe_db(radar, seen), papr_db(seen.powers)
    out["back_off_db"] = out["papr_db"]  # What an ideal amplifier is taken to need.
    if seen.emissions[0]["saturation"]:
        out["aclr_db"], out["evm"], out["back_off_db"] = figures(seen.emissions)
    total, targets = 0.0, 0
    for index in range(len(sightings)):
        sightings[index]["clutter_db"] = math.nan
        if seen.reflectors[index]["kind"] == TARGET:
            sightings[index]["clutter_db"] = _clutter_db(seen, index)
            total, targets = total + sightings[index]["clutter_db"], targets + 1
    out["clutter_db"] = total / targets


@stage
def _half_power_width(weights: NDArray[np.float64], spare: Stack) -> float:
    """The full -3 dB width in x of |sum_k weights[k] exp(2 pi j k x)|."""
    total = first = second = 0.0
    for k in range(len(weights)):
        total += weights[k]
        first += weights[k] * k
        second += weights[k] * k * k
    spread = math.sqrt(max(second / total - (first / total) ** 2, 0.01))
    # A Gaussian of this spread would cross between the tenth and the eleventh lane.
    step = math.sqrt(math.log(2)) / (2 * math.pi * spread) / 10.5
    for group in range(len(spare)):
        turn, response = phasor((lane_index() + group * WIDTH) * step), pair(0.0, 0.0)
        for k in range(len(weights)):
            response = multiply_add(weights[k] / total, response, turn)
        store(spare[group], 0, power(response))
    for lane in range(1, GRAIN):
        before, after = get(spare, 0, lane - 1).real, get(spare, 0, lane).real
        if after < 0.5:
            return 2 * step * (lane - (0.5 - after) / (before - after))
    return 2 * step * (GRAIN - 1)


@stage
def _sidelobe_db(radar: Radar, seen: Scan) -> float:
    """The test echo's mean power outside its main lobe, over its peak."""
    image, (row, column) = seen.point_map, position(seen, seen.reflectors[-1])
    rows, width = image.shape[1], len(image) * WIDTH
    down, across = int(radar.range_lobe_bins), int(radar.doppler_lobe_bins)
    total = peak = 0.0
    for line in range(len(image) * rows):
        total += lane_sum(power(load(image, line)))
    bins = rows * width
    for i in range(max(round(row) - down, 0), min(round(row) + down + 1, rows)):
        for j in range(-across, min(across + 1, width - across)):
            value = complex(get(image, i, (round(column) + j) % width))
            total, bins = total - value.real**2 - value.imag**2, bins - 1
            peak = value.real**2 + value.imag**2 if (i, j) == (round(row), 0) else peak
    level = total / max(bins, 1) / max(peak, 1e-30)
    return min(max(10 * math.log10(max(level, 1e-30)), SIDELOBE_FLOOR_DB), 0.0)


@stage
def _clutter_db(seen: Scan, index: int) -> float:
    """All else over a target's own echo, in the bins about it, of a beam that points at it.

    All else is the clutter, the noise and the other targets.
    """
    row, column = corner(seen, seen.reflectors[index])
    elements, width = seen.phases.shape[1], len(seen.point_map) * WIDTH
    echo = rest = 1e-30
    for i in range(OWN_BINS):
        for j in range(OWN_BINS):
            own = complex(seen.own[index, i, j])
            other = -own
            for element in range(elements):
                value = get(seen.maps, row + i, element * width + (column + j) % width)
                other += value * seen.phases[index, element].conjugate() / elements
            echo, rest = echo + own.real**2 + own.imag**2, rest + other.real**2 + other.imag**2
    return min(max(10 * math.log10(rest / echo), -_CLUTTER_LIMIT_DB), _CLUTTER_LIMIT_DB)
