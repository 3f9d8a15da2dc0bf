"""Latency and energy (eq. 27), from counted resources and one hardware model for all waveforms."""

import math
from typing import NamedTuple

import numpy as np

from isac_gym.config import Config
from isac_gym.numerics.jit import inline
from isac_gym.phy.layout import Layout

_PACKET_BITS = 256
_MULTIPLIES_PER_S = 1e11
_JOULES_PER_MULTIPLY = 1e-11
_RADIATED_W = 1.0
#: A class-A amplifier: this efficient at saturation, and drawing the same power below it.
_PEAK_EFFICIENCY = 0.5


class Costs(NamedTuple):
    symbols_per_sample: float
    pilot_overhead: float
    #: Whether the pilot is in every block, beside the data.
    pilot_comb: bool
    #: What a symbol waits for, on average, between the transmitter and the receiver.
    buffered_samples: float
    #: Complex multiplications to send and receive one frame, but for the equaliser's own, and that
    #: frame's samples.
    multiplies: float
    frame_samples: float
    #: The band's subcarriers over those of one simulated link.
    allocations: float
    min_rate_bps_per_hz: float
    interval_s: float


def build_costs(layout: Layout, config: Config, allocations: float = 1.0) -> Costs:
    grid = layout.grid
    data, pilots = np.flatnonzero(layout.data_blocks), np.flatnonzero(layout.pilot_phases)
    if layout.block_spreading is None:
        # Fill a block, then wait for it and for the last pilot, which the estimator uses.
        buffered = 1 + np.mean(np.maximum(data, pilots.max(initial=0)) - data + 1)
    else:
        buffered = 2 * grid.blocks
    transforms = grid.samples * math.log2(grid.samples) / 2 + grid.occupied
    multiplies = 2 * (grid.blocks * transforms + layout.spreading_multiplies)
    period = grid.samples + grid.cp
    return Costs(
        layout.symbols_per_sample,
        layout.pilot_overhead,
        len(pilots) == grid.blocks,
        float(buffered * period),
        float(multiplies),
        float(grid.blocks * period),
        allocations,
        config.min_rate_bps_per_hz,
        config.interval_s,
    )


def at_bandwidth(costs: Costs, frame_samples: float) -> Costs:
    """The same frame in the same time, counted in samples at the rate of the bandwidth."""
    ratio = frame_samples / costs.frame_samples
    return costs._replace(
        symbols_per_sample=costs.symbols_per_sample / ratio,
        buffered_samples=costs.buffered_samples * ratio,
        frame_samples=frame_samples,
    )


@inline
def _multiplies(costs: Costs, equalising: float) -> float:
    return costs.multiplies + equalising * costs.allocations


@inline
def latency_s(costs: Costs, equalising: float, bandwidth_hz: float, rate_bps: float) -> float:
    """Buffering, processing and a packet at the user's rate; at most one interval.

    `equalising` counts the multiplications that the equaliser made for one frame of a link.
    """
    processing = _multiplies(costs, equalising) / _MULTIPLIES_PER_S
    waiting = costs.buffered_samples / bandwidth_hz + processing
    return min(waiting + _PACKET_BITS / max(rate_bps, 1e-9), costs.interval_s)


@inline
def consumed_w(costs: Costs, equalising: float, bandwidth_hz: float, saturation_db: float) -> float:
    """`saturation_db` is the most that the amplifier can give, over the full radiated power."""
    joules = _multiplies(costs, equalising) * _JOULES_PER_MULTIPLY
    processing = joules * bandwidth_hz / costs.frame_samples
    return _RADIATED_W * 10 ** (saturation_db / 10) / _PEAK_EFFICIENCY + processing
