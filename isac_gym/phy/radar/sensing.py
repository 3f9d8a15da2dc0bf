"""The sensing metrics of eq. 25, measured on one dwell."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config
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
from isac_gym.numerics.random import Key, split
from isac_gym.numerics.tiles import Stack, get, new_stack
from isac_gym.phy.papr import papr_db
from isac_gym.phy.radar.scan import Radar, Scan, scan
from isac_gym.phy.transmitter import Transmitter, bits_for_snr
from isac_gym.scenario import BANDWIDTH, SPEED, SPEED_OF_LIGHT_MPS
from isac_gym.scene import (
    CLUTTER,
    FASTEST_USER,
    POINT,
    RADAR_STREAM,
    REFLECTOR,
    TARGET,
    Records,
)

#: Phase noise and quantisation hide lower sidelobes in any real radar.
SIDELOBE_FLOOR_DB = -70.0
_CLUTTER_LIMIT_DB = 80.0
#: Range bins beyond the cell's edge, so that a target there keeps its whole main lobe.
_SPARE_BINS = 4
#: What one dwell measured.
DWELL = np.dtype(
    [
        (name, "f8")
        for name in (
            "range_resolution_m",
            "velocity_resolution_mps",
            "sidelobe_db",
            "clutter_db",
            "papr_db",
        )
    ]
)
#: What one dwell made of one user. All but `clutter_db` need `detection`.
SIGHTING = np.dtype(
    [(name, "f8") for name in ("clutter_db", "detected", "range_error_m", "velocity_error_mps")]
)


class Coverage(NamedTuple):
    """What the radar is designed for."""

    radius_m: float
    wavelength_m: float
    top_speed_mps: float
    longest_dwell_s: float
    #: Half the width of the main lobe between its nulls, in bins.
    range_lobe_bins: float
    doppler_lobe_bins: float


class Dwell(NamedTuple):
    scan: Scan
    #: The reflectors, and last the test echo.
    reflectors: Records
    pulse_interval_s: float


def build_coverage(radar: Radar, config: Config) -> Coverage:
    lobe = 2 if config.radar_window == "hann" else 1
    return Coverage(
        config.cell_radius_m,
        SPEED_OF_LIGHT_MPS / config.carrier_hz,
        FASTEST_USER * max(config.ranges.speed_mps[1], 1.0),
        config.interval_s,
        lobe * config.grid.samples / config.grid.occupied - 0.01,
        lobe * len(radar.doppler_transform) * WIDTH / len(radar.doppler_window) - 0.01,
    )


@kernel
def sense(
    transmitter: Transmitter,
    radar: Radar,
    coverage: Coverage,
    scenario: NDArray[np.float64],
    snr: NDArray[np.float64],
    reflectors: Records,
    key: Key,
    measured: Records,
    sightings: Records,
) -> Dwell:
    """Make one dwell, and fill its DWELL record `measured[0]` and each user's SIGHTING."""
    seen = dwell(transmitter, radar, coverage, scenario, snr, reflectors, split(key, RADAR_STREAM))
    measure_dwell(radar, coverage, seen, scenario[BANDWIDTH], measured, sightings)
    return seen


@allocating
def dwell(
    transmitter: Transmitter,
    radar: Radar,
    coverage: Coverage,
    scenario: NDArray[np.float64],
    snr: NDArray[np.float64],
    reflectors: Records,
    key: Key,
) -> Dwell:
    """Scan a cell with what it is sending to its data users, who share the airtime equally."""
    bandwidth_hz = scenario[BANDWIDTH]
    top_doppler_hz = 2 * max(coverage.top_speed_mps, scenario[SPEED]) / coverage.wavelength_m
    all_reflectors = np.empty(len(reflectors) + 1, REFLECTOR)
    for index in range(len(reflectors)):
        all_reflectors[index] = reflectors[index]
        top_doppler_hz = max(top_doppler_hz, abs(reflectors[index]["doppler_hz"]))
    block_s = (transmitter.samples + transmitter.cp) / bandwidth_hz
    fitting = int(coverage.longest_dwell_s / (len(radar.doppler_window) * block_s))
    stride = max(min(int(1 / (2 * top_doppler_hz * block_s)), fitting), 1)
    edge_bins = 2 * coverage.radius_m * bandwidth_hz / SPEED_OF_LIGHT_MPS

    # The test echo is at the users' mean range and speed, moved onto the nearest bin.
    bin_hz = 1 / (stride * block_s * len(radar.doppler_transform) * WIDTH)
    point = all_reflectors[-1]
    point["kind"], point["gain"] = POINT, 1.0
    point["delay_s"] = round(2 / 3 * edge_bins) / bandwidth_hz
    point["doppler_hz"] = round(2 * scenario[SPEED] / coverage.wavelength_m / bin_hz) * bin_hz

    bits = np.empty(radar.frames, np.int64)
    _share_airtime(transmitter, snr, bits)
    range_bins = math.ceil(edge_bins) + _SPARE_BINS
    scanned = scan(transmitter, radar, all_reflectors, bandwidth_hz, stride, range_bins, bits, key)
    return Dwell(scanned, all_reflectors, stride * block_s)


@stage
def _share_airtime(
    transmitter: Transmitter, snr: NDArray[np.float64], bits: NDArray[np.int64]
) -> None:
    """Give the frames the users' modulations, in proportion."""
    users = above_qpsk = above_16qam = 0
    for level in snr:
        if level > 0:
            users += 1
            above_qpsk += bits_for_snr(transmitter, level) > 2
            above_16qam += bits_for_snr(transmitter, level) > 4
    for frame in range(len(bits)):
        rank = (frame + 0.5) / len(bits) * users
        bits[frame] = 2 + 2 * (rank < above_qpsk) + 2 * (rank < above_16qam)


@kernel
def measure_dwell(
    radar: Radar,
    coverage: Coverage,
    seen: Dwell,
    bandwidth_hz: float,
    measured: Records,
    sightings: Records,
) -> None:
    """Fill the DWELL `measured[0]`, and the SIGHTING of each of the first reflectors."""
    spare = new_stack(1, 1)
    range_samples = _half_power_width(seen.scan.spectrum_weights, spare) * len(radar.range_window)
    doppler_hz = _half_power_width(seen.scan.pulse_weights, spare) / seen.pulse_interval_s
    out = measured[0]
    out["range_resolution_m"] = range_samples * SPEED_OF_LIGHT_MPS / (2 * bandwidth_hz)
    out["velocity_resolution_mps"] = doppler_hz * coverage.wavelength_m / 2
    out["sidelobe_db"] = _sidelobe_db(coverage, seen, bandwidth_hz)
    out["clutter_db"] = _clutter_db(seen, bandwidth_hz, sightings)
    out["papr_db"] = papr_db(seen.scan.powers)


@stage
def _half_power_width(weights: NDArray[np.float64], spare: Stack) -> float:
    """The full -3 dB width in x of |sum_k weights[k] exp(2 pi j k x)|."""
    total = first = second = 0.0
    for k in range(len(weights)):
        total, first, second = (
            total + weights[k],
            first + weights[k] * k,
            second + weights[k] * k * k,
        )
    spread = math.sqrt(max(second / total - (first / total) ** 2, 0.01))
    # A Gaussian of this spread would cross between the tenth and the eleventh lane.
    step = math.sqrt(math.log(2)) / (2 * math.pi * spread) / 10.5
    turn, response = phasor(lane_index() * step), pair(0.0, 0.0)
    for k in range(len(weights)):
        response = multiply_add(weights[k] / total, response, turn)
    store(spare, 0, pair(power(response), 0.0))
    for lane in range(1, WIDTH):
        before, after = get(spare, 0, lane - 1).real, get(spare, 0, lane).real
        if after < 0.5:
            return 2 * step * (lane - (0.5 - after) / (before - after))
    return 2 * step * (WIDTH - 1)


@stage
def _power_around(
    seen: Dwell, kind: int, index: int, bandwidth_hz: float, rows: int, columns: int
) -> tuple[float, int]:
    """The power in a map within so many bins of a reflector, and the number of those bins."""
    image, reflector = seen.scan.maps[kind], seen.reflectors[index]
    width = len(image) * WIDTH
    row = round(reflector["delay_s"] * bandwidth_hz)
    column = round(reflector["doppler_hz"] * seen.pulse_interval_s * width)
    total, bins = 0.0, 0
    for i in range(max(row - rows, 0), min(row + rows + 1, image.shape[1])):
        for j in range(column - columns, column - columns + min(2 * columns + 1, width)):
            value = get(image, i, j % width)
            total, bins = total + float(value.real) ** 2 + float(value.imag) ** 2, bins + 1
    return total, bins


@stage
def _sidelobe_db(coverage: Coverage, seen: Dwell, bandwidth_hz: float) -> float:
    """The test echo's mean power outside its main lobe, over its peak."""
    image, last = seen.scan.maps[POINT], len(seen.reflectors) - 1
    rows, columns = int(coverage.range_lobe_bins), int(coverage.doppler_lobe_bins)
    peak, _ = _power_around(seen, POINT, last, bandwidth_hz, 0, 0)
    lobe, lobe_bins = _power_around(seen, POINT, last, bandwidth_hz, rows, columns)
    total = 0.0
    for row in range(len(image) * image.shape[1]):
        total += lane_sum(power(load(image, row)))
    level = (
        (total - lobe) / max(len(image) * image.shape[1] * WIDTH - lobe_bins, 1) / max(peak, 1e-30)
    )
    return min(max(10 * math.log10(max(level, 1e-30)), SIDELOBE_FLOOR_DB), 0.0)


@stage
def _clutter_db(seen: Dwell, bandwidth_hz: float, sightings: Records) -> float:
    """Clutter and noise over the targets' echo in 3 by 3 bins at each target, averaged in dB."""
    total, targets = 0.0, 0
    for index in range(len(sightings)):
        sightings[index]["clutter_db"] = math.nan
        if seen.reflectors[index]["kind"] == TARGET:
            echo, _ = _power_around(seen, TARGET, index, bandwidth_hz, 1, 1)
            clutter, _ = _power_around(seen, CLUTTER, index, bandwidth_hz, 1, 1)
            level = 10 * math.log10(max(clutter, 1e-30) / max(echo, 1e-30))
            sightings[index]["clutter_db"] = min(max(level, -_CLUTTER_LIMIT_DB), _CLUTTER_LIMIT_DB)
            total, targets = total + sightings[index]["clutter_db"], targets + 1
    return total / targets
