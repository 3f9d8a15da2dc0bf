"""Counted bit errors, and the information that a soft decoder could recover."""

import math

from isac_gym.numerics.functions import exp2, log2
from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.lanes import (
    Lanes,
    count_ones,
    from_words,
    imag,
    lane_sum,
    load,
    maximum,
    minimum,
    multiply_add,
    nearest,
    pair,
    power,
    real,
    store,
    to_words,
)
from isac_gym.numerics.tiles import Stack
from isac_gym.phy.receiver.buffers import Buffers, load_quality
from isac_gym.phy.transmitter import Transmitter, constellation
from isac_gym.scene import Record

_TINY = 1e-12


@inline
def _decide(position: Lanes, count: int) -> Lanes:
    return nearest(minimum(maximum(position, 0.0), count - 1))


@inline
def _bit_errors(position: Lanes, sent: Lanes, count: int) -> Lanes:
    """Gray labels are linear under xor, so the levels can be compared before labelling."""
    difference = to_words(_decide(position, count)) ^ to_words(sent)
    return from_words(count_ones(difference ^ (difference >> 1)))


@inline
def _likelihoods(position: Lanes, sent: Lanes, count: int, sharpness: Lanes) -> tuple[Lanes, Lanes]:
    """On one axis, over the nearest level's likelihood: all levels' sum, and -log2 the sent's."""
    decided = _decide(position, count)
    twice = (position - decided) * 2.0
    total = real(0.0)
    for level in range(count):
        step = level - decided
        total += exp2((twice - step) * step * sharpness)
    return total, (sent - decided - twice) * (sent - decided) * sharpness


@stage
def demap(
    transmitter: Transmitter, bits: int, sent: Stack, buffers: Buffers, frame: Record
) -> None:
    """Record the bit error rate, and the generalised mutual information in bits a symbol.

    The decoder takes the errors as Gaussian, with the variances that the equaliser predicts, times
    one factor fitted to the frame. Any such decoder's rate is a lower bound on capacity.

    A short frame's log-likelihood ratio L can be negative, and raising it to 0 would add to the
    mean. So a frame in doubt gives up one nat first: as E exp(-L) = 1, E max(L - 1, 0) <= E L.
    """
    count, spacing = constellation(bits)
    centre = pair((count - 1) / 2, (count - 1) / 2)
    errors = misfit = symbols = 0.0
    for group in range(len(sent)):
        wrong = distance = real(0.0)
        for row in range(transmitter.symbols):
            quality, level = load_quality(buffers.quality[group], row), load(sent[group], row)
            bias = maximum(quality.bias, _TINY)
            estimate = load(buffers.estimates[group], row)
            position = multiply_add(centre, estimate, (1 / spacing) / bias)
            precision = bias / maximum(quality.loss, _TINY)
            wrong += _bit_errors(real(position), real(level), count)
            wrong += _bit_errors(imag(position), imag(level), count)
            distance = multiply_add(distance, power(position - level), precision)
            store(buffers.positions[group], row, position)
            store(buffers.precision[group], row, precision)
        is_data = real(load(transmitter.block_roles[group], 0))
        errors += lane_sum(wrong * is_data)
        misfit += lane_sum(distance * is_data)
        symbols += lane_sum(is_data) * transmitter.symbols

    scale = math.log2(math.e) / max(misfit / symbols, _TINY)
    doubt = 0.0
    for group in range(len(sent)):
        lost = real(0.0)
        for row in range(transmitter.symbols):
            position, level = load(buffers.positions[group], row), load(sent[group], row)
            sharpness = real(load(buffers.precision[group], row)) * scale
            total_i, miss_i = _likelihoods(real(position), real(level), count, sharpness)
            total_q, miss_q = _likelihoods(imag(position), imag(level), count, sharpness)
            lost += log2(total_i * total_q) + (miss_i + miss_q)
        doubt += lane_sum(lost * real(load(transmitter.block_roles[group], 0)))
    doubt += min(doubt, math.log2(math.e))
    frame["ber"] = errors / (symbols * bits)
    frame["information"] = min(max(bits - doubt / symbols, 0.0), float(bits))
