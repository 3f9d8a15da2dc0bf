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
#: A class-A amplifier: this efficient at its peak, and backed off by the PAPR.
_PEAK_EFFICIENCY = 0.5


class Costs(NamedTuple):
    symbols_per_sample: float
    pilot_overhead: float
    #: Whether the pilot is in every block, beside the data.
    pilot_comb: bool
    #: What a symbol waits for, on average, between the transmitter and the receiver.
    buffered_samples: float
    #: Complex multiplications to send and receive one frame, and that frame's samples.
    multiplies: float
    frame_samples: float
    min_rate_bps_per_hz: float
    interval_s: float


def build_costs(layout: Layout, config: Config, solve: float) -> Costs:
    """`solve` is the equaliser's multiplications for each block of data, beyond one a bin."""
    grid = layout.grid
    data, pilots = np.flatnonzero(layout.data_blocks), np.flatnonzero(layout.pilot_phases)
    if layout.block_spreading is None:
        # Fill a block, then wait for it and for the last pilot, which the estimator uses.
        buffered = 1 + np.mean(np.maximum(data, pilots.max(initial=0)) - data + 1)
    else:
        buffered = 2 * grid.blocks
    transforms = grid.samples * math.log2(grid.samples) / 2 + grid.occupied
    spreading = sum(factor.nnz for factor in layout.spreading)
    across = 0 if layout.block_spreading is None else layout.symbols * grid.blocks
    multiplies = (
        2 * (grid.blocks * (transforms + across) + len(data) * spreading) + len(data) * solve
    )
    period = grid.samples + grid.cp
    return Costs(
        layout.symbols_per_sample,
        layout.pilot_overhead,
        len(pilots) == grid.blocks,
        float(buffered * period),
        float(multiplies),
        float(grid.blocks * period),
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
def latency_s(costs: Costs, bandwidth_hz: float, rate_bps: float) -> float:
    """Buffering, processing and a packet at the user's rate; at most one interval."""
    waiting = costs.buffered_samples / bandwidth_hz + costs.multiplies / _MULTIPLIES_PER_S
    return min(waiting + _PACKET_BITS / max(rate_bps, 1e-9), costs.interval_s)


@inline
def consumed_w(costs: Costs, bandwidth_hz: float, papr_db: float) -> float:
    processing = costs.multiplies * _JOULES_PER_MULTIPLY * bandwidth_hz / costs.frame_samples
    return _RADIATED_W * 10 ** (papr_db / 10) / _PEAK_EFFICIENCY + processing
