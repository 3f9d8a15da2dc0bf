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
def decide(position: Lanes, count: int) -> Lanes:
    """The nearest of an axis's `count` levels."""
    return nearest(minimum(maximum(position, 0.0), count - 1))


@inline
def _wrong_bits(position: Lanes, sent: Lanes, count: int) -> Lanes:
    """Gray labels are linear under xor, so the levels can be compared before labelling."""
    difference = to_words(decide(position, count)) ^ to_words(sent)
    return difference ^ (difference >> 1)


@inline
def relative_likelihood(position: Lanes, level: Lanes, count: int, sharpness: Lanes) -> Lanes:
    """On one axis: log2 of a level's likelihood over that of the nearest level."""
    decided = decide(position, count)
    return ((position - decided) * 2.0 - (level - decided)) * (level - decided) * sharpness


@inline
def _likelihoods(position: Lanes, level: Lanes, count: int, sharpness: Lanes) -> Lanes:
    """`relative_likelihood` on both axes."""
    return pair(
        relative_likelihood(real(position), real(level), count, sharpness),
        relative_likelihood(imag(position), imag(level), count, sharpness),
    )


@inline
def locate(
    buffers: Buffers, group: int, row: int, count: int, spacing: float
) -> tuple[Lanes, Lanes]:
    """Fill and return one row of the `positions` and of their `precision`."""
    quality = load_quality(buffers.quality[group], row)
    bias, centre = maximum(quality.bias, _TINY), pair((count - 1) / 2, (count - 1) / 2)
    position = multiply_add(centre, load(buffers.estimates[group], row), (1 / spacing) / bias)
    precision = bias / maximum(quality.loss, _TINY)
    store(buffers.positions[group], row, position)
    store(buffers.precision[group], row, precision)
    return position, precision


@inline
def compare(
    transmitter: Transmitter, bits: int, sent: Stack, buffers: Buffers
) -> tuple[float, float, float]:
    """Locate every symbol. Returns the bit errors, the mean of precision x distance^2 from the sent
    levels, and the number of symbols.
    """
    count, spacing = constellation(bits)
    errors = misfit = symbols = 0.0
    for group in range(len(sent)):
        wrong = distance = real(0.0)
        for row in range(transmitter.symbols):
            position, precision = locate(buffers, group, row, count, spacing)
            level = load(sent[group], row)
            wrong_i = _wrong_bits(real(position), real(level), count)
            wrong_q = _wrong_bits(imag(position), imag(level), count)
            wrong += from_words(count_ones(wrong_i | (wrong_q << 8)))
            distance = multiply_add(distance, power(position - level), precision)
        is_data = real(load(transmitter.block_roles[group], 0))
        errors += lane_sum(wrong * is_data)
        misfit += lane_sum(distance * is_data)
        symbols += lane_sum(is_data) * transmitter.symbols
    return errors, max(misfit / symbols, _TINY), symbols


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
    errors, misfit, symbols = compare(transmitter, bits, sent, buffers)
    count, scale, doubt = constellation(bits)[0], math.log2(math.e) / misfit, 0.0
    for group in range(len(sent)):
        # Short loops overlap better than one long one.
        totals, own, lost = buffers.scratch[0], buffers.scratch[1], real(0.0)
        positions, precision = buffers.positions[group], buffers.precision[group]
        for row in range(transmitter.symbols):
            position, sharpness = load(positions, row), real(load(precision, row)) * scale
            total, level = pair(0.0, 0.0), real(0.0)
            for _ in range(count):
                each = _likelihoods(position, pair(level, level), count, sharpness)
                total, level = total + pair(exp2(real(each)), exp2(imag(each))), level + 1.0
            store(totals, row, total)
            store(own, row, _likelihoods(position, load(sent[group], row), count, sharpness))
        for row in range(transmitter.symbols):
            total, each = load(totals, row), load(own, row)
            lost += log2(real(total) * imag(total)) - (real(each) + imag(each))
        doubt += lane_sum(lost * real(load(transmitter.block_roles[group], 0)))
    doubt += min(doubt, math.log2(math.e))
    frame["ber"] = errors / (symbols * bits)
    frame["information"] = min(max(bits - doubt / symbols, 0.0), float(bits))
