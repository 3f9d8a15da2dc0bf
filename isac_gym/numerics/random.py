"""Counter-based random numbers: a draw is a pure function of a key and a position.

There is no state, so no draw depends on which others were made, or on threads. The generator is
Threefry-2x32 with 20 rounds (Salmon et al., SC 2011); keys are split with SplitMix64's mixer.
"""

import math

import numpy as np

from isac_gym.numerics.functions import log2, phasor
from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.lanes import (
    WIDTH,
    Lanes,
    from_words,
    lane_index,
    maximum,
    sqrt,
    store,
    to_words,
)
from isac_gym.numerics.tiles import Tile

Key = np.uint64


@inline
def split(key: Key, branch: int) -> Key:
    """An independent key for each branch."""
    mixed = np.uint64(key) + np.uint64(0x9E3779B97F4A7C15) * np.uint64(branch + 1)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@inline
def uniform(key: Key, position: int) -> float:
    """One number in (0, 1)."""
    return (float(split(key, position) >> np.uint64(12)) + 0.5) / 2.0**52


@stage
def normal(key: Key, position: int) -> float:
    """One standard normal number."""
    key = split(key, position)
    return math.sqrt(-2 * math.log(uniform(key, 0))) * math.cos(2 * math.pi * uniform(key, 1))


@inline
def _rounds(a: Lanes, b: Lanes, rotations: tuple[int, int, int, int]) -> tuple[Lanes, Lanes]:
    for index in range(4):
        a += b
        b = ((b << rotations[index]) | (b >> (32 - rotations[index]))) ^ a
    return a, b


@inline
def random_words(key: Key, row: int) -> tuple[Lanes, Lanes]:
    """64 random bits in each lane, from the counter (lane, row)."""
    k0, k1 = np.int64(key), np.int64(np.uint64(key) >> np.uint64(32))
    k2 = k0 ^ k1 ^ 0x1BD11BDA
    lanes = to_words(lane_index())
    a, b = _rounds(lanes + k0, (lanes & 0) + (row + k1), (13, 15, 26, 6))
    a, b = _rounds(a + k1, b + (k2 + 1), (17, 29, 16, 24))
    a, b = _rounds(a + k2, b + (k0 + 2), (13, 15, 26, 6))
    a, b = _rounds(a + k0, b + (k1 + 3), (17, 29, 16, 24))
    a, b = _rounds(a + k1, b + (k2 + 4), (13, 15, 26, 6))
    return a + k2, b + (k0 + 5)


@stage
def fill_gaussian(tile: Tile, key: Key, variance: float) -> None:
    """Circular complex Gaussian noise, by Box and Muller's method."""
    scale = -variance * math.log(2)
    for row in range(tile.size // (2 * WIDTH)):
        a, b = random_words(key, row)
        level = (from_words(a >> 1) + 0.5) * 2.0**-31
        store(tile, row, phasor(from_words(b) * 2.0**-32) * sqrt(maximum(log2(level) * scale, 0.0)))
