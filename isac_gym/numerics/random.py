"""Counter-based random numbers: a draw is a pure function of a key and a position.

There is no state, so no draw depends on which others were made, or on threads. The generator is
Threefry-2x32 with the 13 rounds that pass BigCrush (Salmon et al., SC 2011); keys are split with
SplitMix64's mixer.
"""

import math

import numpy as np

from isac_gym.numerics.functions import log2, phasor
from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.lanes import (
    WIDTH,
    Lanes,
    from_bits,
    from_words,
    imag,
    lane_index,
    load,
    maximum,
    pair,
    real,
    sqrt,
    store,
    to_bits,
    to_words,
)
from isac_gym.numerics.tiles import Stack, Tile

Key = np.uint64
_ROTATIONS = (13, 15, 26, 6, 17, 29, 16, 24)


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
def _round(state: tuple[Lanes, Lanes], rotation: int) -> tuple[Lanes, Lanes]:
    a, b = state
    return a + b, ((b << rotation) | (b >> (32 - rotation))) ^ (a + b)


@inline
def _rekey(state: tuple[Lanes, Lanes], first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    return state[0] + first, state[1] + second


@inline
def _keep(tile: Tile, row: int, state: tuple[Lanes, Lanes]) -> None:
    store(tile, row, pair(from_bits(state[0]), from_bits(state[1])))


@stage
def fill_words(stack: Stack, rows: int, key: Key) -> None:
    """64 random bits in each lane of the first rows, from the counter (column, row).

    `words` reads them. A round waits for the one before, so four rows run side by side.
    """
    k0, k1 = np.int64(key), np.int64(np.uint64(key) >> np.uint64(32))
    keys = (k0, k1, k0 ^ k1 ^ 0x1BD11BDA)
    for group in range(len(stack)):
        first, second = to_words(lane_index()) + (k0 + group * WIDTH), to_words(real(0.0)) + k1
        tile = stack[group]
        for r0 in range(0, rows, 4):
            r1, r2, r3 = min(r0 + 1, rows - 1), min(r0 + 2, rows - 1), min(r0 + 3, rows - 1)
            s0, s1 = (first, second + r0), (first, second + r1)
            s2, s3 = (first, second + r2), (first, second + r3)
            for block in range(1, 4):
                for turn in range(4):
                    bits = _ROTATIONS[(4 * block - 4 + turn) % 8]
                    s0 = _round(s0, bits)
                    s1 = _round(s1, bits)
                    s2 = _round(s2, bits)
                    s3 = _round(s3, bits)
                a, b = keys[block % 3], keys[(block + 1) % 3] + block
                s0 = _rekey(s0, a, b)
                s1 = _rekey(s1, a, b)
                s2 = _rekey(s2, a, b)
                s3 = _rekey(s3, a, b)
            _keep(tile, r0, _round(s0, _ROTATIONS[4]))
            _keep(tile, r1, _round(s1, _ROTATIONS[4]))
            _keep(tile, r2, _round(s2, _ROTATIONS[4]))
            _keep(tile, r3, _round(s3, _ROTATIONS[4]))


@inline
def words(tile: Tile, row: int) -> tuple[Lanes, Lanes]:
    return to_bits(real(load(tile, row))), to_bits(imag(load(tile, row)))


@stage
def fill_gaussian(stack: Stack, rows: int, key: Key, variance: float) -> None:
    """Circular complex Gaussian noise, by Box and Muller's method. Short loops overlap better."""
    scale = -variance * math.log(2)
    fill_words(stack, rows, key)
    for group in range(len(stack)):
        tile = stack[group]
        for row in range(rows):
            a, b = words(tile, row)
            level = (from_words(a >> 1) + 0.5) * 2.0**-31
            store(tile, row, pair(maximum(log2(level) * scale, 0.0), from_words(b) * 2.0**-32))
        for row in range(rows):
            turns, squared_radius = imag(load(tile, row)), real(load(tile, row))
            store(tile, row, phasor(turns) * sqrt(squared_radius))
