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
_ODD_ROTATIONS, _EVEN_ROTATIONS = (13, 15, 26, 6), (17, 29, 16, 24)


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


#: The two words of one row's counter, and those of four rows.
Counter = tuple[Lanes, Lanes]
Counters = tuple[Counter, Counter, Counter, Counter]
Keys = tuple[np.int64, np.int64]


@inline
def _round(state: Counter, rotation: int) -> Counter:
    a, b = state
    return a + b, ((b << rotation) | (b >> (32 - rotation))) ^ (a + b)


@inline
def _rekey(state: Counter, keys: Keys) -> Counter:
    return state[0] + keys[0], state[1] + keys[1]


@inline
def _four_rounds(states: Counters, rotations: tuple[int, ...], keys: Keys) -> Counters:
    a, b, c, d = states
    for turn in range(4):
        bits = rotations[turn]
        a, b, c, d = _round(a, bits), _round(b, bits), _round(c, bits), _round(d, bits)
    return _rekey(a, keys), _rekey(b, keys), _rekey(c, keys), _rekey(d, keys)


@stage
def fill_words(stack: Stack, rows: int, key: Key) -> None:
    """64 random bits in each lane of the first rows, from the counter (column, row).

    `words` reads them. A round waits for the one before, so four rows run side by side.
    """
    k0, k1 = np.int64(key), np.int64(np.uint64(key) >> np.uint64(32))
    k2 = k0 ^ k1 ^ 0x1BD11BDA
    for group in range(len(stack)):
        first, tile = to_words(lane_index()) + (k0 + group * WIDTH), stack[group]
        for row in range(0, rows, 4):
            second = to_words(real(0.0)) + (k1 + row)
            states = (first, second), (first, second + 1), (first, second + 2), (first, second + 3)
            states = _four_rounds(states, _ODD_ROTATIONS, (k1, k2 + 1))
            states = _four_rounds(states, _EVEN_ROTATIONS, (k2, k0 + 2))
            states = _four_rounds(states, _ODD_ROTATIONS, (k0, k1 + 3))
            # Backwards, so that a row past the end is overwritten by the last.
            for offset in range(3, -1, -1):
                a, b = _round(states[offset], _EVEN_ROTATIONS[0])
                store(tile, min(row + offset, rows - 1), pair(from_bits(a), from_bits(b)))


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
