"""Beams, their local peaks, and an ordered-statistic CFAR test of each peak.

A cell is compared with the median of its references, which, unlike the mean, is not raised by the
other targets of a crowded cell. Windows and zero padding correlate neighbouring bins, so references
are half a main lobe apart: that makes them independent, and guards the cell under test.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import allocating, inline, stage
from isac_gym.numerics.lanes import (
    WIDTH,
    exceeding,
    load,
    load_real,
    lowest_bit,
    maximum,
    multiply_add,
    pair,
    power,
    store_real,
)
from isac_gym.numerics.tiles import Stack, unpack
from isac_gym.phy.radar.array import STEPS_PER_BEAM, Array
from isac_gym.phy.radar.design import Radar
from isac_gym.scene import Record, Records

#: Reference cells on each side of the cell under test, in range and in Doppler.
_RANGE_REFERENCES, _DOPPLER_REFERENCES = 4, 3
MOST_REFERENCES = (2 * _RANGE_REFERENCES + 1) * (2 * _DOPPLER_REFERENCES + 1)
#: A Doppler bin that keeps less of its noise than this lies in the clutter canceller's notch.
_NOTCH = 0.9
#: A local maximum above its `threshold`. `noise` is the mean power of what surrounds it.
PEAK = np.dtype(
    [("row", "i8"), ("column", "i8"), ("power", "f8"), ("threshold", "f8"), ("noise", "f8")]
)
#: Power in each beam, (beams, 1 + range bins + 1, 1 + Doppler bins + 1). The border is zero in
#: range, and wraps around in Doppler.
Powers = NDArray[np.float32]


class Cfar(NamedTuple):
    row_step: int
    #: For each Doppler bin, those that hold its references, padded with -1.
    reference_columns: NDArray[np.int64]
    #: The threshold over the median, for each number of references.
    factors: NDArray[np.float64]


def build_cfar(radar: Radar, false_alarm_rate: float) -> Cfar:
    noise_gain = np.sum(
        np.abs(unpack(radar.doppler_filters, len(radar.doppler_filters) * WIDTH)) ** 2, axis=1
    )
    columns, step = len(noise_gain), math.ceil(radar.doppler_lobe_bins)
    sideways = min(_DOPPLER_REFERENCES, (columns // step - 1) // 2)
    beside = (np.arange(columns)[:, None] + step * np.arange(-sideways, sideways + 1)) % columns
    usable = np.where(noise_gain[beside] > _NOTCH * noise_gain.max(), beside, -1)
    return Cfar(math.ceil(radar.range_lobe_bins), usable, threshold_factors(false_alarm_rate))


def threshold_factors(false_alarm_rate: float) -> NDArray[np.float64]:
    """For each n, the factor that solves rate = product over i < k of (n - i) / (n - i + factor).

    That is the chance that noise exceeds the k-th smallest of n independent references times the
    factor, where k = n // 2 + 1. With no reference, nothing passes.
    """
    n, i = np.ogrid[1 : MOST_REFERENCES + 1, : MOST_REFERENCES // 2 + 1]
    inverses = (i <= n // 2) / np.maximum(n - i, 1)
    log_factors = np.full(len(n), math.log(MOST_REFERENCES / false_alarm_rate))
    for _ in range(30):  # Newton's steps, from above on a convex function
        ratios = np.exp(log_factors)[:, None] * inverses
        excess = np.log1p(ratios).sum(axis=1) + math.log(false_alarm_rate)
        log_factors -= excess / (ratios / (1 + ratios)).sum(axis=1)
    return np.append(np.inf, np.exp(log_factors))


@allocating
def beam_powers(array: Array, maps: Stack) -> Powers:
    """|a^H x|^2 for the steering vector a of each beam, where x holds the elements' maps."""
    groups, rows = len(maps) // array.elements, maps.shape[1]
    if groups * array.elements != len(maps):
        raise ValueError("the maps must be this array's own")
    powers = np.zeros((array.beams, rows + 2, groups * WIDTH + 2), np.float32)
    _form_beams(array, maps, powers)
    return powers


@stage
def _form_beams(array: Array, maps: Stack, powers: Powers) -> None:
    groups, rows = len(maps) // array.elements, maps.shape[1]
    for row in range(rows):
        for beam in range(array.beams):
            line, weights = powers[beam, row + 1], array.steering[beam * STEPS_PER_BEAM]
            for group in range(groups):
                total = pair(0.0, 0.0)
                for element in range(array.elements):
                    value = load(maps, (element * groups + group) * rows + row)
                    total = multiply_add(total, value, weights[element].conjugate())
                store_real(line, 1 + group * WIDTH, power(total))
            line[0], line[-1] = line[-2], line[1]


@stage
def find_peaks(cfar: Cfar, powers: Powers, references: NDArray[np.float32], peaks: Records) -> int:
    """Fill a PEAK for each cell above its neighbours and its threshold. Returns their number."""
    beams, rows, width = powers.shape
    count = 0
    for beam in range(beams):
        own, left, right = powers[beam], powers[beam - 1], powers[(beam + 1) % beams]
        for row in range(1, rows - 1):
            for first in range(1, width - 1, WIDTH):
                at = row * width + first
                highest = maximum(load_real(own, at - 1), load_real(own, at + 1))
                for step in range(-1, 2):
                    highest = maximum(highest, load_real(own, at - width + step))
                    highest = maximum(highest, load_real(own, at + width + step))
                if beams > 1:
                    highest = maximum(highest, maximum(load_real(left, at), load_real(right, at)))
                lanes = exceeding(load_real(own, at), highest)
                while lanes and count < len(peaks):
                    peak = peaks[count]
                    peak["row"], peak["column"] = row - 1, first - 1 + lowest_bit(lanes)
                    count += crosses(cfar, own, references, peak)
                    lanes &= lanes - 1
    return count


@stage
def crosses(cfar: Cfar, powers: Powers, references: NDArray[np.float32], peak: Record) -> bool:
    """Whether the peak's cell of one beam exceeds its threshold. If so, the rest is filled in."""
    row, own, step = peak["row"], peak["column"], cfar.row_step
    level, rows = powers[row + 1, own + 1], len(powers) - 2
    first = row - min(row // step, _RANGE_REFERENCES) * step
    end = min(row + _RANGE_REFERENCES * step + 1, rows)
    count = 0
    for column in cfar.reference_columns[own]:
        if column >= 0:
            for other in range(first, end, step):
                references[count] = powers[other + 1, column + 1]
                count += other != row or column != own
    limit = level / cfar.factors[count]
    if _count_below(references, count, limit) <= count // 2:
        return False
    median = 0.0
    for index in range(count):
        if _count_below(references, count, references[index]) <= count // 2:
            median = max(median, references[index])
    # The median of exponential powers is ln 2 of their mean.
    peak["power"], peak["threshold"] = level, median * cfar.factors[count]
    peak["noise"] = median / math.log(2)
    return True


@inline
def _count_below(values: NDArray[np.float32], count: int, limit: float) -> int:
    below, single = np.int32(0), np.float32(limit)
    for index in range(count):
        below = np.int32(below + (values[index] < single))
    return int(below)
