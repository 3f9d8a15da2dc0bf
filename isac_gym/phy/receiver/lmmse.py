"""The LMMSE equaliser for a channel that changes within a block, by conjugate gradients.

A block's samples are y = A x + noise, where x holds its spread symbols. The channel is a polynomial
in time, so A x is one inverse FFT for each of its terms. The one-tap equaliser is the first guess
and the preconditioner, so a slow channel needs no iteration and a fast one only a few.
"""

import math
from typing import NamedTuple

import numpy as np

from isac_gym.numerics.fft import TWIDDLES, Twiddles, fft
from isac_gym.numerics.jit import allocating, inline, stage
from isac_gym.numerics.lanes import (
    Lanes,
    conj,
    imag,
    lane_sum,
    load,
    maximum,
    multiply_add,
    pair,
    power,
    real,
    store,
)
from isac_gym.numerics.scalars import squared
from isac_gym.numerics.tiles import Stack, Tile, clear, new_stack, pack
from isac_gym.phy.layout import Layout
from isac_gym.phy.receiver.buffers import Buffers, Quality, store_quality
from isac_gym.phy.receiver.despreading import Despreader, despread
from isac_gym.phy.receiver.equalizer import equalise, match

#: Mean, slope and curvature of the channel across a block.
ORDERS = 3
#: They fit a fast channel to about -40 dB, so the solve must not trust them further.
_MODEL_ERROR = 1e-4
#: Iteration ends once the frame's unsolved error is about this share of the unavoidable one.
_TOLERANCE, _MOST_ITERATIONS = 0.003, 24
_INSTANTS, _TINY = 8, 1e-20


class Lmmse(NamedTuple):
    orders: int
    #: One row, which is 1 in the blocks that carry data, and the number of those.
    is_data: Stack
    data_blocks: int
    #: The pilots that share those blocks, in the occupied bins.
    comb: Stack
    #: Complex multiplications for one frame's product with A and then with its adjoint.
    product_cost: float
    twiddles: Twiddles


class Prior(NamedTuple):
    """What is known of the spread symbols: their means, and one variance for each block."""

    mean: Stack
    variance: Stack


class _Search(NamedTuple):
    """The state of conjugate gradients in each block. The solution is the buffers' `estimates`."""

    residual: Stack
    direction: Stack
    #: The inverse of the matrix's diagonal.
    preconditioner: Stack
    #: One row: the residual's preconditioned power.
    error: Stack
    #: One tile for a product, one for the occupied bins, and two for each order.
    work: Stack


def build_lmmse(layout: Layout) -> Lmmse:
    grid, is_pilot = layout.grid, layout.is_pilot
    pilot = np.zeros(grid.occupied, complex)
    pilot[layout.frequencies[is_pilot] + grid.occupied // 2] = layout.weights[is_pilot]
    # Each order has a response, an FFT and a window each way; a step updates four vectors.
    each_way = grid.occupied + grid.samples * (math.log2(grid.samples) / 2 + 1)
    blocks = int(layout.data_blocks.sum())
    return Lmmse(
        ORDERS,
        pack(layout.data_blocks[None]),
        blocks,
        pack(np.outer(pilot, layout.pilot_phases * layout.data_blocks)),
        blocks * (2 * ORDERS * each_way + 4 * layout.symbols),
        TWIDDLES,
    )


@equalise.register(Lmmse)
def _lmmse(equalizer: Lmmse, despreader: Despreader, buffers: Buffers, bits: int) -> float:
    return _solve(equalizer, despreader, buffers)


@allocating
def _solve(lmmse: Lmmse, despreader: Despreader, buffers: Buffers) -> float:
    return linear_step(lmmse, despreader, buffers, start(despreader, buffers))


@allocating
def start(despreader: Despreader, buffers: Buffers) -> Prior:
    """Prepare the buffers for `linear_step`. Returns the prior of symbols that are unknown."""
    groups = len(buffers.bins)
    prior = Prior(new_stack(groups, despreader.symbols), new_stack(groups, 1))
    clear(prior.mean)
    for group in range(groups):
        store(prior.variance, group, real(1.0))
        store(buffers.noise, group, load(buffers.noise, group) + _MODEL_ERROR)
    match(despreader, buffers)
    return prior


@allocating
def linear_step(lmmse: Lmmse, despreader: Despreader, buffers: Buffers, prior: Prior) -> float:
    """estimates = U^H (A^H A / N + I / variance)^-1 A^H (y - A mean) / N, and their `quality`.

    They estimate how far the symbols are from their means, so a quality's `loss` is in proportion
    to the variance. Returns the multiplications made.
    """
    groups, symbols = len(buffers.bins), despreader.symbols
    search = _Search(
        new_stack(groups, symbols),
        new_stack(groups, symbols),
        new_stack(groups, symbols),
        new_stack(groups, 1),
        new_stack(2 + 2 * ORDERS, buffers.received.shape[1]),
    )
    products, enough = 0, _TOLERANCE * symbols * lmmse.data_blocks
    # All blocks stop together, or the result would depend on how they are grouped.
    while True:
        error = 0.0
        for group in range(groups):
            if not products:
                _guess(despreader, buffers, prior, search, group)
            _product(lmmse, despreader, buffers, search, group, not products)
            error += _advance(lmmse, buffers, prior, search, group, not products)
        products += 1
        if error < enough or products > _MOST_ITERATIONS:
            break
    for group in range(groups):
        for row in range(symbols):
            last = load(search.residual[group], row) * real(load(search.preconditioner[group], row))
            store(buffers.estimates[group], row, load(buffers.estimates[group], row) + last)
    despread(despreader, buffers)
    return products * lmmse.product_cost + lmmse.data_blocks * symbols * (_INSTANTS + ORDERS)


@inline
def _dot(a: Lanes, b: Lanes) -> Lanes:
    """The real part of conj(a) b."""
    return multiply_add(real(a) * real(b), imag(a), imag(b))


@stage
def _guess(
    despreader: Despreader, buffers: Buffers, prior: Prior, search: _Search, group: int
) -> None:
    """The one-tap solution, the preconditioner, and the quality that the solve will reach.

    That is the one-tap quality averaged over the block, which holds while delay spread times
    Doppler spread is far below 1.
    """
    groups, variance = len(buffers.bins), real(load(prior.variance, group))
    response, scale = buffers.response, variance / real(load(buffers.noise, group))
    for symbol in range(despreader.symbols):
        # The symbol's SNR at time u is a quartic, with these coefficients.
        c0 = c1 = c2 = c3 = c4 = real(0.0)
        for entry in range(despreader.first_entry[symbol], despreader.first_entry[symbol + 1]):
            row, weight = despreader.bins[entry], despreader.weights[entry]
            b, c = load(response[groups + group], row), load(response[2 * groups + group], row)
            a = multiply_add(load(response[group], row), c, -1 / 12)
            once = scale * squared(weight)
            twice = once + once
            c0, c1 = multiply_add(c0, power(a), once), multiply_add(c1, _dot(a, b), twice)
            c2 = multiply_add(multiply_add(c2, power(b), once), _dot(a, c), twice)
            c3, c4 = multiply_add(c3, _dot(b, c), twice), multiply_add(c4, power(c), once)
        bias = loss = real(0.0)
        for instant in range(_INSTANTS):
            u = (instant + 0.5) / _INSTANTS - 0.5
            snr = multiply_add(c1, multiply_add(c2, multiply_add(c3, c4, u), u), u)
            snr = maximum(multiply_add(c0, snr, u), 0.0)
            share = (1 / _INSTANTS) / (1.0 + snr)
            bias, loss = multiply_add(bias, snr, share), loss + share
        store_quality(buffers.quality[group], symbol, Quality(bias, loss * variance))
        inverse = variance / (1.0 + multiply_add(multiply_add(c0, c2, 1 / 12), c4, 1 / 80))
        mean, strength = load(prior.mean[group], symbol), load(buffers.strength[group], symbol)
        offset = (load(buffers.matched[group], symbol) - mean * real(strength)) * inverse
        store(search.preconditioner[group], symbol, inverse)
        store(buffers.estimates[group], symbol, offset)
        store(search.direction[group], symbol, mean + offset)


@stage
def _product(
    lmmse: Lmmse,
    despreader: Despreader,
    buffers: Buffers,
    search: _Search,
    group: int,
    first: bool,
) -> None:
    """work[0] = A^H A direction / N. The first time it is A^H (A direction + pilots - y) / N."""
    groups, size, occupied = len(buffers.bins), buffers.received.shape[1], buffers.bins.shape[1]
    out = search.work[0]
    bins = search.work[1]
    spectra = search.work[2 : 2 + ORDERS]
    times = search.work[2 + ORDERS :]
    for row in range(occupied):
        store(bins, row, load(lmmse.comb[group], row) * (1.0 if first else 0.0))
    for symbol in range(despreader.symbols):
        value = load(search.direction[group], symbol)
        for entry in range(despreader.first_entry[symbol], despreader.first_entry[symbol + 1]):
            store(bins, despreader.bins[entry], value * despreader.weights[entry])
    for order in range(ORDERS):
        response, spectrum = buffers.response[order * groups + group], spectra[order]
        for row in range(occupied):
            value = load(bins, row) * load(response, row)
            store(spectrum, (row - occupied // 2) & (size - 1), value)
        clear(spectrum[occupied // 2 : size - occupied // 2])
        fft(spectrum, times[order], size, lmmse.twiddles, True)
    _weigh_in_time(times, buffers.received[group], -math.sqrt(size) if first else 0.0)
    clear(bins[:occupied])
    for order in range(ORDERS):
        response, spectrum = buffers.response[order * groups + group], spectra[0]
        fft(times[order], spectrum, size, lmmse.twiddles, False)
        for row in range(occupied):
            value = load(spectrum, (row - occupied // 2) & (size - 1))
            store(bins, row, multiply_add(load(bins, row), value, conj(load(response, row))))
    scale = (1 / size) / real(load(buffers.noise, group))
    for symbol in range(despreader.symbols):
        total = pair(0.0, 0.0)
        for entry in range(despreader.first_entry[symbol], despreader.first_entry[symbol + 1]):
            weight = despreader.weights[entry].conjugate()
            total = multiply_add(total, load(bins, despreader.bins[entry]), weight)
        store(out, symbol, total * scale)


@inline
def _weigh_in_time(times: Stack, received: Tile, share: float) -> None:
    """Sum the orders' samples and a share of the received ones, then split that into orders."""
    mean, slope, curve, step = times[0], times[1], times[2], 1 / len(received)
    for n in range(len(received)):
        u = (n + 0.5) * step - 0.5
        value = multiply_add(
            multiply_add(load(mean, n), load(received, n), share), load(slope, n), u
        )
        value = multiply_add(value, load(curve, n), u * u - 1 / 12)
        store(mean, n, value)
        store(slope, n, value * u)
        store(curve, n, value * (u * u - 1 / 12))


@stage
def _advance(
    lmmse: Lmmse, buffers: Buffers, prior: Prior, search: _Search, group: int, first: bool
) -> float:
    """One step of conjugate gradients, given `_product`. Returns the error that is left."""
    product, solution = search.work[0], buffers.estimates[group]
    residual, direction = search.residual[group], search.direction[group]
    stiffness, is_data = 1.0 / real(load(prior.variance, group)), real(load(lmmse.is_data, group))
    before = error = curvature = real(0.0)
    if first:
        for row in range(len(residual)):
            excess = multiply_add(load(product, row), load(solution, row), stiffness)
            store(residual, row, excess * (0.0 - is_data))
    else:
        for row in range(len(residual)):
            along = load(direction, row)
            store(product, row, multiply_add(load(product, row), along, stiffness))
            curvature += _dot(along, load(product, row))
        before = real(load(search.error, group))
        step = before / maximum(curvature, _TINY)
        for row in range(len(residual)):
            store(solution, row, multiply_add(load(solution, row), load(direction, row), step))
            store(residual, row, load(residual, row) - load(product, row) * step)
    inverses = search.preconditioner[group]
    for row in range(len(residual)):
        error = multiply_add(error, power(load(residual, row)), real(load(inverses, row)))
    kept = real(0.0) if first else error / maximum(before, _TINY)
    for row in range(len(residual)):
        fresh = load(residual, row) * real(load(inverses, row))
        store(direction, row, multiply_add(fresh, load(direction, row), kept))
    store(search.error, group, error)
    return lane_sum(error)
