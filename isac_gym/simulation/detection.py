"""Ordered-statistic CFAR detection on the range-Doppler map, and the four metrics it gives."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter
from scipy.optimize import brentq, linear_sum_assignment

from isac_gym.numerics.lanes import WIDTH
from isac_gym.numerics.tiles import Stack, unpack
from isac_gym.phy.radar.sensing import Dwell
from isac_gym.phy.transceiver import Transceiver
from isac_gym.scenario import SPEED_OF_LIGHT_MPS
from isac_gym.scene import CLUTTER, TARGET, Records

#: Reference cells on each side of the cell under test, in range and in Doppler.
_RANGE_REFERENCES, _DOPPLER_REFERENCES = 4, 3
#: A Doppler bin that keeps less of its noise than this lies in the clutter canceller's notch.
_NOTCH = 0.9
#: Where a peak is looked for between bins, and how many range bins on each side interpolate it.
_OFFSETS = np.linspace(-0.75, 0.75, 193)
_SINC_BINS = 8


def detect(
    plan: Transceiver, seen: Dwell, bandwidth_hz: float, false_alarm_rate: float, sightings: Records
) -> tuple[float, float, float, float]:
    """Detection probability, false-alarm rate, and RMS range and velocity error of one dwell.

    Peaks above the threshold are paired one to one with the reflectors whose main lobe they lie in,
    so a target that merges with another, or with clutter, is missed. A false alarm is a crossing
    outside every target's main lobe; clutter causes them too. With no target found, the errors are
    the main lobe's half-widths, the most that a detection can be off.
    """
    image = radar_image(seen)
    power, columns = np.abs(image) ** 2, image.shape[1]
    crossed = cfar(plan, power, false_alarm_rate)
    is_peak = crossed & (power == maximum_filter(power, 3, mode=("nearest", "wrap")))
    indices = np.flatnonzero(np.isin(seen.reflectors["kind"], (TARGET, CLUTTER)))
    present = seen.reflectors[indices]
    is_target = present["kind"] == TARGET
    bin_sizes = np.array([1 / bandwidth_hz, 1 / (seen.pulse_interval_s * columns)])
    truth = np.column_stack([present["delay_s"], present["doppler_hz"]]) / bin_sizes
    lobe = np.array([plan.coverage.range_lobe_bins, plan.coverage.doppler_lobe_bins])

    errors = locate(image, *np.nonzero(is_peak))[:, None] - truth
    errors[..., 1] = _wrapped(errors[..., 1], columns)
    distances = np.minimum(np.abs(errors / lobe).max(axis=-1), 1.0)
    peaks, reflectors = linear_sum_assignment(np.sqrt(distances))
    found = (distances[peaks, reflectors] < 1) & is_target[reflectors]
    error = np.sqrt(np.mean(errors[peaks, reflectors][found] ** 2, axis=0)) if found.any() else lobe
    delay_s, doppler_hz = error * bin_sizes
    users, misses = indices[reflectors[found]], errors[peaks, reflectors][found] * bin_sizes
    sightings["detected"][users] = 1
    sightings["range_error_m"][users] = misses[:, 0] * SPEED_OF_LIGHT_MPS / 2
    sightings["velocity_error_mps"][users] = misses[:, 1] * plan.coverage.wavelength_m / 2

    near_rows = np.abs(np.arange(len(image))[:, None] - truth[is_target, 0]) <= lobe[0]
    near_columns = np.abs(_wrapped(np.arange(columns) - truth[is_target, 1:], columns)) <= lobe[1]
    empty = ~(near_rows @ near_columns)
    return (
        found.sum() / max(is_target.sum(), 1),
        crossed[empty].sum() / max(empty.sum(), 1),
        delay_s * SPEED_OF_LIGHT_MPS / 2,
        doppler_hz * plan.coverage.wavelength_m / 2,
    )


def as_matrix(stack: Stack) -> NDArray[np.complex64]:
    """One of a scan's maps as (range bins, Doppler bins). Doppler bins are in FFT order."""
    return unpack(stack, len(stack) * WIDTH)


def radar_image(seen: Dwell) -> NDArray[np.complex64]:
    """What the radar sees: targets, clutter and noise."""
    return as_matrix(seen.scan.maps[TARGET] + seen.scan.maps[CLUTTER])


def cfar(plan: Transceiver, power: NDArray[Any], false_alarm_rate: float) -> NDArray[np.bool_]:
    """The cells that exceed a multiple of the median of their reference cells.

    The median, unlike the mean, is not raised by the other targets of a crowded cell.
    """
    references = reference_cells(plan, power)
    counts = np.isfinite(references).sum(axis=0)
    factors = np.array([threshold_factor(n, false_alarm_rate) for n in range(len(references) + 1)])
    return (references < power / factors[counts]).sum(axis=0) > counts // 2


def reference_cells(plan: Transceiver, power: NDArray[Any]) -> NDArray[Any]:
    """The powers that each cell is compared with, (references, rows, columns); inf where missing.

    Windows and zero padding correlate neighbouring bins. References are half a main lobe apart,
    which makes them independent, as the threshold assumes, and guards the cell under test.
    """
    rows, columns = power.shape
    row_step = math.ceil(plan.coverage.range_lobe_bins)
    column_step = math.ceil(plan.coverage.doppler_lobe_bins)
    sideways = min(_DOPPLER_REFERENCES, (columns // column_step - 1) // 2)
    noise_gain = np.sum(np.abs(as_matrix(plan.radar.cancelling_transform)) ** 2, axis=0)
    usable = np.where(noise_gain > _NOTCH * noise_gain.max(), power, np.inf)
    padded = np.pad(usable, [(_RANGE_REFERENCES * row_step,) * 2, (0, 0)], constant_values=np.inf)
    shifted = {j: np.roll(padded, j * column_step, axis=1) for j in range(-sideways, sideways + 1)}
    return np.array(
        [
            shifted[j][i * row_step : i * row_step + rows]
            for i in range(2 * _RANGE_REFERENCES + 1)
            for j in shifted
            if (i, j) != (_RANGE_REFERENCES, 0)
        ]
    )


@cache
def threshold_factor(references: int, false_alarm_rate: float) -> float:
    """Solves false_alarm_rate = product over i < k of (n - i) / (n - i + factor), for the k-th
    smallest of n independent exponential references, k = n // 2 + 1.
    """
    if not references:
        return math.inf
    remaining = references - np.arange(references // 2 + 1)

    def excess(factor: float) -> float:
        return np.log1p(factor / remaining).sum() + math.log(false_alarm_rate)

    return brentq(excess, 0, references / false_alarm_rate)


def _wrapped(bins: NDArray[np.float64], columns: int) -> NDArray[np.float64]:
    return (bins + columns / 2) % columns - columns / 2


def locate(
    image: NDArray[np.complex64], rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Each peak's row and signed column between the bins, by band-limited interpolation."""
    width = image.shape[1]
    along_range, along_doppler = _interpolators(width)
    padded = np.pad(image, [(_SINC_BINS, _SINC_BINS), (0, 0)])
    patches = padded[
        rows[:, None, None] + np.arange(len(along_range))[:, None],
        (columns[:, None, None] + np.arange(width)) % width,
    ]
    # Each axis is searched on the crest of the other, where the SNR is highest.
    across = np.full(len(rows), len(_OFFSETS) // 2)
    for _ in range(2):
        profiles = np.einsum("prc,cp->pr", patches, along_doppler[:, across])
        down = np.abs(profiles @ along_range).argmax(axis=1)
        spectra = np.einsum("prc,rp->pc", patches, along_range[:, down])
        across = np.abs(spectra @ along_doppler).argmax(axis=1)
    return np.column_stack([rows + _OFFSETS[down], _wrapped(columns + _OFFSETS[across], width)])


@cache
def _interpolators(width: int) -> tuple[NDArray[np.float64], NDArray[np.complex128]]:
    between = np.exp(-2j * np.pi * np.outer(np.arange(width), _OFFSETS) / width)
    lags = np.arange(-_SINC_BINS, _SINC_BINS + 1)[:, None] - _OFFSETS
    return np.sinc(lags), np.fft.ifft(between, axis=0)
