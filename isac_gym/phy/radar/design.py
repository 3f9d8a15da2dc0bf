"""What a config fixes of the radar, as the tables that its kernels run on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config, Grid
from isac_gym.numerics.lanes import WIDTH
from isac_gym.numerics.simd import GRAIN
from isac_gym.numerics.tiles import Stack, pack
from isac_gym.phy.radar.array import Array, build_array
from isac_gym.scenario import SPEED_OF_LIGHT_MPS
from isac_gym.scene import FASTEST_USER


class Radar(NamedTuple):
    #: A dwell is this many frames, each of this many blocks of this many samples.
    frames: int
    blocks: int
    samples: int
    #: Whether to correlate within one FFT window, and whether to divide by the sent spectrum.
    periodic: bool
    reciprocal: bool
    cancels_clutter: bool
    #: Over the FFT bins, and over the pulses.
    range_window: NDArray[np.float64]
    doppler_window: NDArray[np.float64]
    #: The windowed DFT from pulses to Doppler bins, as is and after any clutter cancellation.
    doppler_transform: Stack
    cancelling_transform: Stack
    #: The latter transposed: a row for each Doppler bin.
    doppler_filters: Stack
    #: Half the width of the main lobe between its nulls, in bins.
    range_lobe_bins: float
    doppler_lobe_bins: float
    array: Array
    #: What it is designed for.
    radius_m: float
    wavelength_m: float
    top_speed_mps: float
    longest_dwell_s: float


def lobe_resolutions(config: Config) -> int:
    """How many resolutions the window's first null is from its peak."""
    return 2 if config.radar_window == "hann" else 1


def build_radar(grid: Grid, config: Config) -> Radar:
    frames = -(-config.radar_pulses // grid.blocks)
    pulses = frames * grid.blocks

    def window(size: int) -> NDArray[np.float64]:
        hann = np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2
        return hann if config.radar_window == "hann" else np.ones(size)

    range_window = np.zeros(grid.samples)
    range_window[np.arange(grid.occupied) - grid.occupied // 2] = window(grid.occupied)
    taper, bins = window(pulses), -(-pulses // GRAIN) * GRAIN
    turns = np.outer(np.arange(pulses), np.arange(bins)) / bins
    transform = taper[:, None] * np.exp(-2j * np.pi * turns)
    static = np.outer(taper / taper.sum(), transform.sum(axis=0))
    cancelling = transform - static * config.cancel_clutter

    def by_lane(matrix: NDArray[Any]) -> NDArray[Any]:
        by_frame = matrix.reshape(frames, grid.blocks, bins)
        return np.pad(by_frame, [(0, 0), (0, -grid.blocks % WIDTH), (0, 0)]).reshape(-1, bins)

    return Radar(
        frames,
        grid.blocks,
        grid.samples,
        config.radar_receiver != "matched",
        config.radar_receiver == "reciprocal",
        config.cancel_clutter,
        range_window,
        taper,
        pack(by_lane(transform)),
        pack(by_lane(cancelling)),
        pack(by_lane(cancelling).T),
        lobe_resolutions(config) * grid.samples / grid.occupied - 0.01,
        lobe_resolutions(config) * bins / pulses - 0.01,
        build_array(config.array_elements),
        config.cell_radius_m,
        SPEED_OF_LIGHT_MPS / config.carrier_hz,
        FASTEST_USER * max(config.ranges.speed_mps[1], 1.0) * max(config.relative_speeds),
        config.interval_s,
    )
