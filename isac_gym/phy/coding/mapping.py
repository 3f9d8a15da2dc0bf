"""Coded bits to constellation levels, and the equaliser's estimates to soft bits.

As in NR, symbols fill one block of the frame after another, a symbol's bits go to its two axes in
turn, and an axis's label is the complement of its level's Gray code (TS 38.211, section 5.1).
"""

import math

import numpy as np

from isac_gym.numerics import bytes as byte_lanes
from isac_gym.numerics.bytes import BYTES, Memory, add, every, xor
from isac_gym.numerics.functions import exp2, log2
from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.lanes import (
    WIDTH,
    Lanes,
    from_bits,
    imag,
    load,
    maximum,
    minimum,
    nearest,
    pair,
    real,
    store,
    to_words,
)
from isac_gym.numerics.tiles import Stack, Tile, clear
from isac_gym.phy.coding.decoder import STEPS_PER_NAT, SUREST
from isac_gym.phy.receiver.buffers import Buffers
from isac_gym.phy.receiver.demapper import locate, relative_likelihood
from isac_gym.phy.transmitter import Transmitter, constellation
from isac_gym.scene import Record


@stage
def map_levels(transmitter: Transmitter, code: Record, planes: Memory, levels: Stack) -> None:
    """Fill `levels` from the coded bits. The first two planes are used up."""
    for axis in range(2):
        for symbol in range(0, code["symbols"], BYTES):
            level = digit = every(0)
            for bit in range(axis, code["bits"], 2):
                digit = xor(digit, xor(byte_lanes.load(planes[bit], symbol), every(1)))
                level = add(add(level, level), digit)
            byte_lanes.store(planes[axis], symbol, level)
    clear(levels)
    rows, start = transmitter.symbols, 0
    for block in range(transmitter.blocks):
        group, lane = divmod(block, WIDTH)
        if transmitter.block_roles[group, 0, lane]:
            for axis in range(2):
                source, out = planes[axis, start:], levels[group, :, axis * WIDTH + lane]
                for row in range(rows):
                    out[row] = source[row]
            start += rows


@stage
def demap_softly(
    transmitter: Transmitter, code: Record, buffers: Buffers, likelihoods: Tile, planes: Memory
) -> None:
    """Fill `planes` with exact LLRs, for Gaussian errors of the power that the equaliser predicts.

    `likelihoods` is scratch, with a row for each level.
    """
    count, spacing = constellation(code["bits"])
    depths, rows, start = code["bits"] // 2, transmitter.symbols, 0
    packed = buffers.scratch[0]
    # Each word of a row of `packed` has the soft bits of one axis of one symbol.
    soft = packed.view(np.int8)
    for group in range(len(buffers.estimates)):
        for row in range(rows):
            position, precision = locate(buffers, group, row, count, spacing)
            sharpness = precision * (spacing**2 * math.log2(math.e))
            for level in range(count):
                on_i = relative_likelihood(real(position), level, count, sharpness)
                on_q = relative_likelihood(imag(position), level, count, sharpness)
                store(likelihoods, level, pair(exp2(on_i), exp2(on_q)))
            store(packed, row, _soft_bits(likelihoods, depths))
        for lane in range(WIDTH):
            if transmitter.block_roles[group, 0, lane]:
                for bit in range(code["bits"]):
                    source = soft[:, 4 * (bit % 2 * WIDTH + lane) + bit // 2]
                    out = planes[bit, start:]
                    for row in range(rows):
                        out[row] = source[row]
                start += rows


@inline
def _soft_bits(likelihoods: Tile, depths: int) -> Lanes:
    """Those of both axes, a byte each, with the first in the lowest."""
    on_i = on_q = to_words(real(0.0))
    for digit in range(depths):
        zero = one = pair(0.0, 0.0)
        for level in range(1 << depths):
            if (level ^ level >> 1) >> digit & 1:
                zero += load(likelihoods, level)
            else:
                one += load(likelihoods, level)
        on_i = on_i << 8 | _quantise(real(zero) / real(one))
        on_q = on_q << 8 | _quantise(imag(zero) / imag(one))
    return pair(from_bits(on_i), from_bits(on_q))


@inline
def _quantise(odds: Lanes) -> Lanes:
    steps = log2(odds) * (STEPS_PER_NAT * math.log(2))
    return to_words(nearest(minimum(maximum(steps, -SUREST), SUREST))) & 255
