"""Random scenarios (section V-A)."""

import math

import numpy as np
from numpy.typing import NDArray

from isac_gym.cell.state import SAMPLING, Site
from isac_gym.numerics.jit import inline, kernel
from isac_gym.numerics.random import Key, split, uniform
from isac_gym.scenario import (
    BANDWIDTH,
    DELAY_SPREAD,
    DOPPLER_SPREAD,
    HIGHEST,
    SNR,
    SPEED,
    SPEED_OF_LIGHT_MPS,
)


@inline
def stream(seed: Key, step: int, purpose: int) -> Key:
    return split(split(seed, step), purpose)


@inline
def max_doppler_hz(site: Site, speed_mps: float) -> float:
    return speed_mps * site.carrier_hz / SPEED_OF_LIGHT_MPS


@inline
def draw_field(site: Site, field: int, key: Key) -> float:
    low, high, share = site.ranges[field, 0], site.ranges[field, 1], uniform(key, field)
    if field in (DELAY_SPREAD, BANDWIDTH):
        return min(low * math.exp(share * math.log(high / low)), high)
    return low + share * (high - low)


@inline
def draw_demand(key: Key, out: NDArray[np.float64]) -> None:
    """Uniform on the simplex: the gaps between two uniform numbers."""
    a, b = uniform(key, 0), uniform(key, 1)
    out[0], out[1], out[2] = min(a, b), abs(a - b), 1 - max(a, b)


@kernel
def draw_scenarios(site: Site, seeds: NDArray[np.uint64], out: NDArray[np.float64]) -> None:
    for index in range(len(seeds)):
        key, z = stream(seeds[index], 0, SAMPLING), out[index]
        draw_demand(key, z)
        for field in range(SNR, len(z)):
            z[field] = draw_field(site, field, key)
        z[DOPPLER_SPREAD] = min(
            z[DOPPLER_SPREAD] * max_doppler_hz(site, z[SPEED]), HIGHEST[DOPPLER_SPREAD]
        )
