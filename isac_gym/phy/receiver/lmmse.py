"""The LMMSE equaliser for a channel that changes within a block: one banded solve in time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.fft import TWIDDLES, Twiddles, fft
from isac_gym.numerics.jit import allocating, inline, stage
from isac_gym.numerics.lanes import (
    Lanes,
    conj,
    load,
    maximum,
    multiply_add,
    pair,
    power,
    real,
    sqrt,
    store,
)
from isac_gym.numerics.tiles import Stack, Tile, clear, mix_rows, new_stack
from isac_gym.phy.channel import delay_bins
from isac_gym.phy.layout import Layout
from isac_gym.phy.receiver.buffers import Buffers, Window
from isac_gym.phy.receiver.despreading import Despreader, combine
from isac_gym.phy.receiver.equalizer import equalise, mmse
from isac_gym.phy.receiver.priors import steering

#: Taps kept on each side of the delay window, for the tails of fractional delays.
_MARGIN = 10
#: Mean, slope and curvature of the channel across a block.
ORDERS = 3
#: The taps fit the response to about -40 dB, so the solve must not trust them further.
_MODEL_ERROR = 1e-4
_INSTANTS = 8


class Lmmse(NamedTuple):
    orders: int
    multiplies: int
    #: Rows first_tap[w] to first_tap[w + 1] of `tap_fit` turn a response into taps for window w.
    first_tap: NDArray[np.int64]
    tap_fit: NDArray[np.complex64]
    twiddles: Twiddles


def build_lmmse(layout: Layout, windows: NDArray[np.float64]) -> Lmmse:
    fits: list[NDArray[Any]] = [np.zeros((0, layout.grid.occupied))]
    for window in windows:
        taps = min(int(np.ceil(window)) + 2 * _MARGIN + 1, layout.grid.samples)
        responses = steering(layout, np.arange(-_MARGIN, taps - _MARGIN, dtype=np.float64))
        ridge = 1e-5 * layout.grid.samples * np.eye(taps)
        fits.append(np.linalg.solve(responses.conj().T @ responses + ridge, responses.conj().T))
    return Lmmse(
        ORDERS,
        # The Cholesky factor of a cyclic band as wide as the prefix.
        2 * layout.grid.samples * (layout.grid.cp + 1) ** 2,
        np.cumsum([len(fit) for fit in fits]),
        np.ascontiguousarray(np.concatenate(fits), np.complex64),
        TWIDDLES,
    )


@inline
def _at(series: Stack, group: int, row: int, u: float) -> Lanes:
    groups = len(series) // ORDERS
    value = multiply_add(load(series[group], row), load(series[groups + group], row), u)
    return multiply_add(value, load(series[2 * groups + group], row), u * u - 1 / 12)


@equalise.register(Lmmse)
def _lmmse(equalizer: Lmmse, despreader: Despreader, buffers: Buffers, window: Window) -> None:
    for group in range(len(buffers.bins)):
        _match_in_time(equalizer, despreader, buffers, window, group)
    mmse(despreader, buffers)


@allocating
def _match_in_time(
    equalizer: Lmmse, despreader: Despreader, buffers: Buffers, window: Window, group: int
) -> None:
    """Equalise one group of blocks, and restate the result as `equalizer.match` would.

    A bin's gain after the solve is taken as the one-tap gain averaged over the block,
    which holds while delay spread times Doppler spread is far below 1.
    """
    first, end = equalizer.first_tap[window.length], equalizer.first_tap[window.length + 1]
    fit = equalizer.tap_fit[first:end]
    response, size = buffers.response, buffers.received.shape[1]
    taps, solution, aligned = new_stack(ORDERS, len(fit)), buffers.scratch[0], buffers.scratch[1]
    for order in range(ORDERS):
        delay_bins(response[order * len(buffers.bins) + group], window.early / size, aligned)
        mix_rows(fit, aligned, taps[order])
    variance, noise = real(load(buffers.noise[group], 0)) + _MODEL_ERROR, buffers.scratch[2]
    store(noise, 0, variance)
    solve_banded(taps, buffers.received[group], noise, solution)
    for n in range(size):
        store(aligned, (n + _MARGIN + window.early) % size, load(solution, n))
    spectrum = buffers.scratch[3]
    fft(aligned, spectrum, size, equalizer.twiddles, False)
    for symbol in range(despreader.symbols):
        matched, strength = pair(0.0, 0.0), real(0.0)
        for entry in range(despreader.first_entry[symbol], despreader.first_entry[symbol + 1]):
            row, loss = despreader.bins[entry], real(0.0)
            for instant in range(_INSTANTS):
                gain = power(_at(response, group, row, (instant + 0.5) / _INSTANTS - 0.5))
                loss += variance / (gain + variance)
            boost = _INSTANTS / loss
            value = load(spectrum, (row - response.shape[1] // 2) % size) * (boost * size**-0.5)
            snr = maximum(boost - 1.0, 0.0)
            matched, strength = combine(despreader.weights[entry], value, snr, matched, strength)
        store(buffers.matched[group], symbol, matched)
        store(buffers.strength[group], symbol, strength)


@allocating
def solve_banded(taps: Stack, received: Tile, noise: Tile, out: Tile) -> None:
    """out = (H^H H + noise I)^-1 H^H received, where H[n, (n - l) % size] is tap l at time n.

    The matrix is a band with two corners, so its Cholesky factor is the band and the last rows.
    """
    size, length = len(received), taps.shape[1]
    # Row i is stored from column first[i]; entry (i, j) is row origin[i] + j of `factor`.
    first, origin, stored = np.empty(size, np.int64), np.empty(size, np.int64), 0
    for i in range(size):
        first[i] = max(i - length + 1, 0) if i <= size - length else 0
        origin[i] = stored - first[i]
        stored += i - first[i] + 1
    factor, now = new_stack(1, stored)[0], new_stack(1, length)[0]
    _normal_equations(taps, received, origin, now, factor, out)
    _factorise(factor, first, origin, real(load(noise, 0)))
    _substitute(factor, first, origin, out)


@stage
def _normal_equations(
    taps: Stack, received: Tile, origin: NDArray[np.int64], now: Tile, gram: Tile, out: Tile
) -> None:
    size = len(received)
    clear(gram)
    clear(out)
    for n in range(size):
        for tap in range(len(now)):
            store(now, tap, _at(taps, 0, tap, (n + 0.5) / size - 0.5))
        for tap in range(len(now)):
            i, weight = (n - tap) & (size - 1), conj(load(now, tap))
            store(out, i, multiply_add(load(out, i), weight, load(received, n)))
            # The lower triangle: columns from 0 or the band's edge, up to i.
            for j in range(max(i + tap - len(now) + 1, 0), i + 1):
                _accumulate(gram, origin[i] + j, weight, load(now, i + tap - j))
            if tap > n:
                for j in range(n + 1):
                    _accumulate(gram, origin[i] + j, weight, load(now, n - j))


@inline
def _accumulate(tile: Tile, row: int, a: Lanes, b: Lanes) -> None:
    store(tile, row, multiply_add(load(tile, row), a, b))


@stage
def _factorise(
    factor: Tile, first: NDArray[np.int64], origin: NDArray[np.int64], noise: Lanes
) -> None:
    """Cholesky in place. The diagonal holds its reciprocal."""
    for i in range(len(first)):
        for j in range(first[i], i + 1):
            a, b, start = origin[i], origin[j], max(first[i], first[j])
            even = odd = pair(0.0, 0.0)
            for k in range(start, j):
                even, odd = odd, multiply_add(even, load(factor, a + k), conj(load(factor, b + k)))
            rest = load(factor, a + j) - (even + odd)
            if j < i:
                store(factor, a + j, rest * real(load(factor, b + j)))
            else:
                store(factor, a + j, pair(1.0 / sqrt(maximum(real(rest) + noise, noise)), 0.0))


@stage
def _substitute(factor: Tile, first: NDArray[np.int64], origin: NDArray[np.int64], x: Tile) -> None:
    for i in range(len(first)):
        total = pair(0.0, 0.0)
        for j in range(first[i], i):
            total = multiply_add(total, load(factor, origin[i] + j), load(x, j))
        store(x, i, (load(x, i) - total) * real(load(factor, origin[i] + i)))
    for i in range(len(first) - 1, -1, -1):
        value = load(x, i) * real(load(factor, origin[i] + i))
        store(x, i, value)
        for j in range(first[i], i):
            store(x, j, load(x, j) - conj(load(factor, origin[i] + j)) * value)
