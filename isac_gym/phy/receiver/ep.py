"""Expectation propagation: the LMMSE step and a soft slicer take turns (arXiv 2101.03822).

Each tells the other only what that one did not know. Symbols that are spread together share one
variance, so a pass needs nothing of a waveform but its pair of transforms.
"""

import math
from typing import NamedTuple

from isac_gym.numerics.functions import exp2
from isac_gym.numerics.jit import allocating, inline, stage
from isac_gym.numerics.lanes import (
    Lanes,
    imag,
    lane_sum,
    load,
    maximum,
    minimum,
    multiply_add,
    pair,
    real,
    store,
)
from isac_gym.numerics.sparse import Chain, chain
from isac_gym.numerics.tiles import Stack, clear, new_stack
from isac_gym.phy.layout import Layout
from isac_gym.phy.receiver.buffers import Buffers, load_quality
from isac_gym.phy.receiver.demapper import decide, relative_likelihood
from isac_gym.phy.receiver.despreading import Despreader, mix
from isac_gym.phy.receiver.equalizer import equalise
from isac_gym.phy.receiver.lmmse import ORDERS, Lmmse, Prior, build_lmmse, linear_step, start
from isac_gym.phy.transmitter import constellation, pack_block_spreading

#: Two further passes would lower the bit error rate by only about a tenth.
PASSES = 3
#: The slicer is never trusted further than this, since it may be sure of a wrong symbol.
_LEAST_VARIANCE = 1e-4
_TINY, _STEEP = 1e-12, 1e6


class Ep(NamedTuple):
    orders: int
    lmmse: Lmmse
    #: The transmitter's maps from symbols to spread symbols, and a frame's multiplications in them.
    spreading: Chain
    block_spreading: Stack
    spreading_cost: float


def build_ep(layout: Layout) -> Ep:
    spreading, across = chain(layout.spreading), pack_block_spreading(layout)
    return Ep(ORDERS, build_lmmse(layout), spreading, across, float(layout.spreading_multiplies))


@equalise.register(Ep)
def _ep(equalizer: Ep, despreader: Despreader, buffers: Buffers, bits: int) -> float:
    return _iterate(equalizer, despreader, buffers, bits)


@allocating
def _iterate(ep: Ep, despreader: Despreader, buffers: Buffers, bits: int) -> float:
    groups, symbols = len(buffers.bins), despreader.symbols
    prior, means = start(despreader, buffers), new_stack(groups, symbols)
    clear(means)
    slicing = ep.lmmse.data_blocks * symbols * constellation(bits)[0] * 2
    multiplies = (PASSES - 1) * (2 * ep.spreading_cost + slicing)
    for done in range(PASSES):
        if done:
            _slice(ep, symbols, bits, buffers, means, prior)
            mix(ep.spreading, ep.block_spreading, symbols, prior.mean, buffers.scratch)
        multiplies += linear_step(ep.lmmse, despreader, buffers, prior)
        # Adding bias x mean leaves an estimate in which the symbol's own prior has no part.
        for group in range(groups):
            estimates = buffers.estimates[group]
            for row in range(symbols):
                bias, mean = load_quality(buffers.quality[group], row).bias, load(means[group], row)
                store(estimates, row, multiply_add(load(estimates, row), mean, bias))
    return multiplies


@inline
def _posterior(position: Lanes, count: int, sharpness: Lanes) -> tuple[Lanes, Lanes]:
    """The mean and variance of one axis's level, each having 2^(-sharpness distance^2) odds."""
    decided = decide(position, count)
    total = first = second = real(0.0)
    for level in range(count):
        step = level - decided
        odds = exp2(relative_likelihood(position, level, count, sharpness))
        total, first = total + odds, multiply_add(first, odds, step)
        second = multiply_add(second, odds * step, step)
    shift = first / total
    return decided + shift, second / total - shift * shift


@stage
def _slice(ep: Ep, symbols: int, bits: int, buffers: Buffers, means: Stack, prior: Prior) -> None:
    """From the `estimates` to the next `means` of the symbols, copied into the `prior`.

    With unbiased estimates z of variance t, and posteriors of mean m and variance w, the mean is
    (m - a z) / (1 - a) and the variance w / (1 - a), where a is the mean of w / t. Spreading would
    otherwise bring z's own noise back to it. A symbol that is not spread needs no such care: a = 0.
    """
    count, spacing = constellation(bits)
    centre, whole = pair((count - 1) / 2, (count - 1) / 2), 0j
    across = ep.block_spreading.size > 0
    is_spread = 1.0 if across or len(ep.spreading.shapes) else 0.0
    for group in range(len(means)):
        doubt = slope = real(0.0)
        for row in range(symbols):
            quality = load_quality(buffers.quality[group], row)
            bias = maximum(quality.bias, _TINY)
            unbiased = load(buffers.estimates[group], row) / bias
            precision = bias / maximum(quality.loss, _TINY) * spacing**2
            position = multiply_add(centre, unbiased, 1 / spacing)
            i, doubt_i = _posterior(real(position), count, precision * math.log2(math.e))
            q, doubt_q = _posterior(imag(position), count, precision * math.log2(math.e))
            doubt += doubt_i + doubt_q
            slope = multiply_add(slope, doubt_i + doubt_q, precision)
            store(buffers.estimates[group], row, unbiased)
            store(means[group], row, (pair(i, q) - centre) * spacing)
        averages = pair(doubt * spacing**2, slope * is_spread) * (1 / symbols)
        store(prior.variance, group, averages)
        whole += lane_sum(averages * real(load(ep.lmmse.is_data, group))) / ep.lmmse.data_blocks
    for group in range(len(means)):
        averages = pair(whole.real, whole.imag) if across else load(prior.variance, group)
        doubt, slope = real(averages), imag(averages)
        # A variance above 1 would say less than knowing nothing, so that block starts afresh.
        useful = minimum(maximum((1.0 - slope - doubt) * _STEEP, 0.0), 1.0)
        gain = useful / maximum(1.0 - slope, 1 / _STEEP)
        store(prior.variance, group, maximum(doubt * gain + (1.0 - useful), _LEAST_VARIANCE))
        for row in range(symbols):
            mean = (load(means[group], row) - load(buffers.estimates[group], row) * slope) * gain
            store(means[group], row, mean)
            store(prior.mean[group], row, mean)
