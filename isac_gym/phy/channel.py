"""The delay-Doppler channel, sample by sample (eqs. 3 to 6). Links and echoes both use it."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from isac_gym.numerics.functions import phasor
from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.lanes import (
    WIDTH,
    Lanes,
    imag,
    lane_index,
    load,
    multiply_add,
    real,
    store,
    times_j,
)
from isac_gym.numerics.tiles import Stack, Tile
from isac_gym.phy.transmitter import PHASES, Signal
from isac_gym.scene import Record, Records

#: A path in the signal's own units: delay in 1 / PHASES of a sample, Doppler in turns a sample.
RAY = np.dtype([("gain", "c16"), ("delay", "i8"), ("doppler", "f8"), ("power", "f8")])
#: Rounding builds up in a rotating phasor, so it is computed afresh after this many samples.
_RUN = 512


@inline
def delay_steps(delay_s: float, bandwidth_hz: float) -> int:
    return round(delay_s * bandwidth_hz * PHASES)


@inline
def whole_samples(delay: int) -> int:
    """The lead that a signal needs for a ray of this delay."""
    return (delay + PHASES - 1) // PHASES


@stage
def delay_bins(bins: Tile, turns_per_bin: float, out: Tile) -> None:
    """out[f] = bins[f] exp(-2 pi j f turns_per_bin): a cyclic delay, for rows from the lowest f."""
    angle = -2 * math.pi * turns_per_bin
    ramp, turn = cmath.rect(1.0, -angle * (len(bins) // 2)), cmath.rect(1.0, angle)
    for row in range(len(bins)):
        store(out, row, load(bins, row) * ramp)
        ramp *= turn


@inline
def block_gains(ray: Record, group: int, block_period: float, time: float) -> Lanes:
    """A ray's complex gain, `time` samples into each block of a group."""
    per_block = ray["doppler"] * block_period
    start = ray["doppler"] * time + per_block * group * WIDTH
    turns = lane_index() * (per_block - np.rint(per_block)) + (start - np.rint(start))
    return phasor(turns) * ray["gain"]


class Course(NamedTuple):
    """A ray's gain, turning from sample to sample.

    g[n + 1] = g[n] + step[n] and step[n + 1] = step[n] + bend g[n + 1] is exactly a rotation
    (Reinsch's recurrence), at half the multiplications.
    """

    #: The row of the stack of samples that the ray brings at time 0.
    source: int
    gain: Lanes
    step: Lanes
    bend: Lanes


@inline
def follow(
    signal: Signal, rays: Records, index: int, group: int, block_period: float, start: int
) -> Course:
    """A ray's course from `start` on. An index past the last ray gives one of no gain."""
    ray = rays[min(index, len(rays) - 1)]
    back = whole_samples(ray["delay"])
    copy = (back * PHASES - ray["delay"]) * (len(signal.samples) // PHASES) + group
    gain = block_gains(ray, group, block_period, start) * (1.0 if index < len(rays) else 0.0)
    half = phasor(real(ray["doppler"] / 2))
    chord = imag(half) * 2.0
    source = copy * signal.samples.shape[1] + signal.lead - back
    return Course(source, gain, times_j(gain * half) * chord, 0.0 - chord * chord)


@inline
def advanced(course: Course) -> Course:
    gain = course.gain + course.step
    return Course(course.source, gain, multiply_add(course.step, gain, course.bend), course.bend)


@stage
def propagate(signal: Signal, rays: Records, block_period: float, out: Stack, rows: int) -> None:
    """out[n] += sum over rays of gain exp(2 pi j doppler t) s(t - delay), t = n + block * period.

    Three rays share a pass, which hides the latency of turning their gains.
    """
    samples = signal.samples
    for group in range(len(out)):
        tile = out[group]
        for start in range(0, rows, _RUN):
            for ray in range(0, len(rays), 3):
                a = follow(signal, rays, ray, group, block_period, start)
                b = follow(signal, rays, ray + 1, group, block_period, start)
                c = follow(signal, rays, ray + 2, group, block_period, start)
                for n in range(start, min(start + _RUN, rows)):
                    total = multiply_add(load(tile, n), load(samples, a.source + n), a.gain)
                    total = multiply_add(total, load(samples, b.source + n), b.gain)
                    store(tile, n, multiply_add(total, load(samples, c.source + n), c.gain))
                    a, b, c = advanced(a), advanced(b), advanced(c)
