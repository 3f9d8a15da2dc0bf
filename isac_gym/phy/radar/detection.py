"""From the peaks of the beams to detections in range, speed and bearing. It knows no truth.

Peaks are taken strongest first. Stronger detections whose lobes could explain a peak are nulled
by the array, and what remains must still exceed the threshold. That removes sidelobes in range,
Doppler and bearing by one rule, and separates targets that share a bin but not a bearing.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.numerics.jit import inline, kernel, stage
from isac_gym.numerics.lanes import WIDTH, load, multiply_add, store
from isac_gym.numerics.scalars import squared, wrapped
from isac_gym.numerics.simd import GRAIN
from isac_gym.numerics.tiles import GRAIN_GROUPS, Stack, clear, get, new_stack, pack
from isac_gym.phy.radar.array import STEPS_PER_BEAM, Array, steer
from isac_gym.phy.radar.cfar import MOST_REFERENCES, PEAK, Cfar, beam_powers, build_cfar, find_peaks
from isac_gym.phy.radar.design import Radar, lobe_resolutions
from isac_gym.phy.radar.scan import Scan
from isac_gym.phy.transmitter import PHASES
from isac_gym.scenario import SPEED_OF_LIGHT_MPS
from isac_gym.scene import Record, Records

#: What the radar reports. Speed is towards the base station. Each deviation is the radar's own
#: estimate, from the peak's SNR. With one element the bearing is 0, and its deviation infinite.
DETECTION = np.dtype(
    [
        (name, "f8")
        for name in (
            *("range_m", "radial_speed_mps", "bearing_rad"),
            *("range_sd_m", "speed_sd_mps", "bearing_sd_rad"),
            *("row", "column", "power"),
        )
    ]
)
#: A dwell reports no more than this, the strongest first.
MAX_DETECTIONS = 4096
#: A peak is looked for at GRAIN offsets this far apart, by interpolating so many bins on each side.
_OFFSET_STEP, _TAPS = 0.1, 8
#: Interpolation is good to about this many bins.
_LEAST_ERROR = 0.005
#: A detection is nulled where its lobes could hold this share of a bin's power.
_COULD_EXPLAIN = 0.15
#: A null lets this share of the power through, since the bearing is only an estimate.
_NULL_DEPTH = 0.01
#: A bearing is too near the nulls to be told from them if they leave less than this of its gain.
_LEAST_GAIN = 0.1
_MOST_MOVES = 4
Vector = NDArray[np.complex64]


class Axis(NamedTuple):
    """Range or Doppler, in bins."""

    #: From the bins about a peak to the offsets between them: (taps, offsets).
    interpolator: Stack
    #: The variance of a peak's position, times its SNR.
    variance: float
    bins_per_resolution: float
    #: 1 with no window and 2 with Hann's.
    lobe: int


class Detector(NamedTuple):
    cfar: Cfar
    ranges: Axis
    dopplers: Axis


def build_detector(radar: Radar, config: Config) -> Detector:
    lobe, used = lobe_resolutions(config), radar.range_window > 0
    pulses = -np.arange(len(radar.doppler_window)) / radar.doppler_filters.shape[1]
    return Detector(
        build_cfar(radar, config.false_alarm_rate),
        _axis(np.fft.fftfreq(radar.samples)[used], radar.range_window[used], lobe),
        _axis(pulses, radar.doppler_window, lobe),
    )


def _axis(frequencies: NDArray[Any], window: NDArray[Any], lobe: int) -> Axis:
    """For a response that is the sum of window x exp(2 pi j frequency x), with x in bins."""
    taps = np.arange(-_TAPS, _TAPS + 1)
    offsets = (np.arange(GRAIN) - (GRAIN - 1) / 2) * _OFFSET_STEP
    known, wanted = (np.exp(2j * np.pi * np.outer(frequencies, x)) for x in (taps, offsets))
    squares = (2 * np.pi * (frequencies - np.average(frequencies, weights=window))) ** 2
    variance = (
        window**2 @ squares / (window**2).sum() / np.average(squares, weights=window) ** 2 / 2
    )
    width = np.ptp(frequencies) * len(window) / (len(window) - 1)
    return Axis(pack(np.linalg.lstsq(known, wanted, 1e-2)[0]), float(variance), 1 / width, lobe)


@kernel
def detect(radar: Radar, detector: Detector, seen: Scan) -> Records:
    """The DETECTIONs of one dwell."""
    array, columns = radar.array, len(detector.cfar.reference_columns)
    groups = len(radar.doppler_transform)
    if groups * WIDTH != columns or len(seen.maps) != array.elements * groups:
        raise ValueError("the dwell and the detector must be this radar's own")
    powers = beam_powers(array, seen.maps)
    # No two peaks of a beam touch.
    peaks = np.empty(powers.size // 4, PEAK)
    peaks = peaks[: find_peaks(detector.cfar, powers, np.empty(MOST_REFERENCES, np.float32), peaks)]
    found = np.empty(min(len(peaks), MAX_DETECTIONS), DETECTION)
    bearings = np.empty((len(found), array.elements), np.complex64)
    work = np.empty((array.elements + 2, array.elements), np.complex64)
    scratch = new_stack(GRAIN_GROUPS, 1)
    count = 0
    for index in np.argsort(peaks["power"])[::-1][: len(found)]:
        peak, new = peaks[index], found[count]
        if _resolve(radar, detector, seen.maps, peak, found[:count], bearings, work, new):
            steer(array, new["bearing_rad"], bearings[count])
            _report(radar, detector, seen, peak, work[1], scratch, new)
            count += 1
    return found[:count]


@stage
def _resolve(
    radar: Radar,
    detector: Detector,
    maps: Stack,
    peak: Record,
    earlier: Records,
    bearings: Vector,
    work: Vector,
    new: Record,
) -> bool:
    """Whether something new lies at or beside the peak, which is moved there.

    If so, `new` has its bearing and power, and `work[1]` the weights of a beam on it alone.
    """
    snapshot, weights, nulls = work[0], work[1], work[2:]
    array, groups = radar.array, len(radar.doppler_transform)
    for _ in range(_MOST_MOVES):
        for element in range(array.elements):
            snapshot[element] = get(maps, peak["row"], element * groups * WIDTH + peak["column"])
        rank, whole = 0, _dot(snapshot, snapshot).real
        left = whole
        for index in range(len(earlier)):
            other = earlier[index]
            leak = other["power"] * _envelope(detector.ranges, peak["row"] - other["row"])
            if leak > _COULD_EXPLAIN * left and rank < array.elements:
                leak *= _doppler_leak(radar, detector.dopplers, other["column"], peak["column"])
                if leak > _COULD_EXPLAIN * left:
                    rank += _orthonormal(bearings[index], nulls[:rank], nulls[rank])
                    left = _remove(nulls[:rank], snapshot)
        threshold = peak["threshold"] + _NULL_DEPTH * (whole - left)
        if left <= threshold:
            return False
        new["bearing_rad"], new["power"] = _best_bearing(array, nulls[:rank], snapshot)
        if new["power"] <= threshold:
            return False
        steer(array, new["bearing_rad"], snapshot)
        _orthonormal(snapshot, nulls[:rank], weights)
        if not _climb(maps, weights, peak):
            return True
    return False


@inline
def _envelope(axis: Axis, bins: float) -> float:
    """The most that the window's lobes hold this far from their peak, as a share of its power."""
    x = abs(bins) / axis.bins_per_resolution
    return 1 / max(math.pi * x * (x * x - 1 if axis.lobe == 2 else 1.0), 1.0) ** 2


@stage
def _doppler_leak(radar: Radar, axis: Axis, source: float, column: int) -> float:
    """The clutter canceller adds a static copy of whatever of an echo reaches zero Doppler."""
    columns = radar.doppler_filters.shape[1]
    static = _envelope(axis, source) * _envelope(axis, wrapped(column, columns))
    return _envelope(axis, wrapped(column - source, columns)) + static * radar.cancels_clutter


@inline
def _dot(a: Vector, b: Vector) -> complex:
    total = 0j
    for index in range(len(a)):
        total += a[index].conjugate() * b[index]
    return total


@stage
def _remove(nulls: Vector, vector: Vector) -> float:
    """Take the orthonormal `nulls` out of the vector. Returns the power that is left."""
    for null in range(len(nulls)):
        share = _dot(nulls[null], vector)
        for index in range(len(vector)):
            vector[index] -= share * nulls[null, index]
    return _dot(vector, vector).real


@stage
def _orthonormal(vector: Vector, nulls: Vector, out: Vector) -> bool:
    """What the nulls leave of a vector of unit phasors, at length 1. False if that is nothing."""
    for index in range(len(vector)):
        out[index] = vector[index]
    left = _remove(nulls, out)
    for index in range(len(out)):
        out[index] *= max(left, 1e-12) ** -0.5
    return left > 1e-4 * len(out)


@stage
def _beam_power(array: Array, step: int, nulls: Vector, snapshot: Vector) -> float:
    steering, gain = array.steering[step % len(array.steering)], 1.0
    for null in range(len(nulls)):
        gain -= squared(_dot(nulls[null], steering))
    return squared(_dot(steering, snapshot)) / max(gain, _LEAST_GAIN)


@stage
def _best_bearing(array: Array, nulls: Vector, snapshot: Vector) -> tuple[float, float]:
    """The bearing that maximises |a^H P x|^2 / (a^H P a), where P nulls, and that maximum."""
    best, highest = 0, 0.0
    for step in range(0, len(array.steering), STEPS_PER_BEAM):
        level = _beam_power(array, step, nulls, snapshot)
        if level > highest:
            best, highest = step, level
    before = _beam_power(array, best - 1, nulls, snapshot)
    after = _beam_power(array, best + 1, nulls, snapshot)
    while max(before, after) > highest:
        if after > before:
            best, before, highest = best + 1, highest, after
            after = _beam_power(array, best + 1, nulls, snapshot)
        else:
            best, after, highest = best - 1, highest, before
            before = _beam_power(array, best - 1, nulls, snapshot)
    turns = (best + _vertex(before, highest, after)) / len(array.steering)
    return 2 * math.pi * wrapped(turns, 1.0), highest


@inline
def _vertex(before: float, at: float, after: float) -> float:
    """Where the parabola through a maximum and its neighbours peaks, in steps from it."""
    return (after - before) / max(2 * (2 * at - before - after), 1e-30)


@stage
def _beam(maps: Stack, weights: Vector, row: int, column: int) -> complex:
    """One bin of the beam with these weights. It is 0 beyond the map's ranges."""
    total, columns = 0j, len(maps) // len(weights) * WIDTH
    if 0 <= row < maps.shape[1]:
        column %= columns
        for element in range(len(weights)):
            total += weights[element].conjugate() * get(maps, row, element * columns + column)
    return total


@stage
def _climb(maps: Stack, weights: Vector, peak: Record) -> bool:
    """Move the peak to its highest neighbour in the beam. False if none is higher."""
    row, column, highest = peak["row"], peak["column"], 0.0
    for i in range(row - 1, row + 2):
        for j in range(column - 1, column + 2):
            level = squared(_beam(maps, weights, i, j))
            if level > highest:
                highest = level
                peak["row"], peak["column"] = i, j % (len(maps) // len(weights) * WIDTH)
    return peak["row"] != row or peak["column"] != column


@stage
def _offset(
    axis: Axis, maps: Stack, weights: Vector, peak: Record, down: int, across: int, scratch: Stack
) -> float:
    """How far the beam's crest is from the peak's bin, along the direction (down, across)."""
    row, column = peak["row"], peak["column"]
    # The crest may lie between two lines of bins, so the lines on both sides add their share.
    before = _beam(maps, weights, row - across, column - down).conjugate() / peak["power"]
    middle = _beam(maps, weights, row, column).conjugate() / peak["power"]
    after = _beam(maps, weights, row + across, column + down).conjugate() / peak["power"]
    clear(scratch)
    for tap in range(-_TAPS, _TAPS + 1):
        i, j = row + tap * down, column + tap * across
        value = _beam(maps, weights, i - across, j - down) * before
        value += (
            _beam(maps, weights, i, j) * middle + _beam(maps, weights, i + across, j + down) * after
        )
        for group in range(len(scratch)):
            kernel_row = load(axis.interpolator[group], tap + _TAPS)
            store(scratch, group, multiply_add(load(scratch, group), kernel_row, value))
    best = 1
    for step in range(2, GRAIN - 1):
        best = step if _level(scratch, step) > _level(scratch, best) else best
    vertex = _vertex(_level(scratch, best - 1), _level(scratch, best), _level(scratch, best + 1))
    return (best + min(max(vertex, -1.0), 1.0) - (GRAIN - 1) / 2) * _OFFSET_STEP


@inline
def _level(values: Stack, column: int) -> float:
    return squared(get(values, 0, column))


@stage
def _report(
    radar: Radar,
    detector: Detector,
    seen: Scan,
    peak: Record,
    weights: Vector,
    scratch: Stack,
    new: Record,
) -> None:
    columns, snr = len(seen.point_map) * WIDTH, new["power"] / peak["noise"]
    new["row"] = peak["row"] + _offset(detector.ranges, seen.maps, weights, peak, 1, 0, scratch)
    across = _offset(detector.dopplers, seen.maps, weights, peak, 0, 1, scratch)
    new["column"] = wrapped(peak["column"] + across, columns)
    bin_m, bin_mps = bin_sizes(radar, seen)
    new["range_m"], new["radial_speed_mps"] = max(new["row"], 0.0) * bin_m, new["column"] * bin_mps
    rounding = 1 / (12 * PHASES**2)  # of an echo's delay
    new["range_sd_m"] = bin_m * math.sqrt(detector.ranges.variance / snr + rounding)
    new["speed_sd_mps"] = bin_mps * math.sqrt(detector.dopplers.variance / snr + _LEAST_ERROR**2)
    aperture = radar.array.aperture
    new["bearing_sd_rad"] = 1 / (aperture * math.sqrt(snr)) if aperture else math.inf


@inline
def bin_sizes(radar: Radar, seen: Scan) -> tuple[float, float]:
    """Of a map, in m and in m/s."""
    bin_hz = 1 / (seen.pulse_interval_s * len(seen.point_map) * WIDTH)
    return SPEED_OF_LIGHT_MPS / (2 * seen.bandwidth_hz), bin_hz * radar.wavelength_m / 2
