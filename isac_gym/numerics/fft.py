"""A power-of-two FFT down the rows of a tile: a transform in each lane."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.lanes import Lanes, load, reverse_bits, store, times_j
from isac_gym.numerics.tiles import Tile

MAX_SIZE = 2**16
Twiddles = NDArray[np.complex64]


def _twiddles() -> Twiddles:
    """Row m + i, for i < m, holds w^2, w and w^3 for w = exp(-j pi i / 2m)."""
    turns = np.concatenate(
        [[0]] + [np.arange(2**k) / 2**k for k in range(MAX_SIZE.bit_length() - 2)]
    )
    a, b = (np.exp(-1j * np.pi * turns / part).astype(np.complex64) for part in (1, 2))
    # By parts, since whether NumPy fuses a complex product depends on the processor.
    cube = a.real * b.real - a.imag * b.imag + 1j * (a.real * b.imag + a.imag * b.real)
    return np.column_stack([a, b, cube])


TWIDDLES = _twiddles()


@inline
def ceil_log2(size: int) -> int:
    bits = 0
    while 1 << bits < size:
        bits += 1
    return bits


@stage
def fft(source: Tile, out: Tile, size: int, twiddles: Twiddles, inverse: bool) -> None:
    """out[k] = sum_n source[n] exp(-2 pi j k n / size), or with +j if inverse. Not scaled.

    The first pass takes the rows in bit-reversed order, by fours or eights. The rest are radix 4.
    """
    bits, wrap = ceil_log2(size), size - 1
    # The inverse is the forward transform of the input read backwards.
    direction = -1 if inverse else 1
    half, quarter, eighth = direction * size >> 1, direction * size >> 2, direction * size >> 3
    span = 8 if bits & 1 else 4
    for row in range(0, size, span):
        n: Any = direction * np.int64(reverse_bits(np.uint32(row)) >> (32 - bits))
        a, b = _folded(source, n, half, wrap)
        c, d = _folded(source, n + quarter, half, wrap)
        if span == 4:
            _finish(out, row, 1, a, b, c, d)
        else:
            e, f = _folded(source, n + eighth, half, wrap)
            g, h = _folded(source, n + quarter + eighth, half, wrap)
            _finish(out, row, 2, a + c, a - c, e + g, e - g)
            _butterfly(out, row + 1, 2, b, d, f, h, twiddles, 3)
    while span < size:
        for index in range(size >> 2):
            i = index & (span - 1)
            row = 4 * (index - i) + i
            a, b = load(out, row), load(out, row + span)
            c, d = load(out, row + 2 * span), load(out, row + 3 * span)
            _butterfly(out, row, span, a, b, c, d, twiddles, span + i)
        span *= 4


@inline
def _folded(source: Tile, row: int, half: int, wrap: int) -> tuple[Lanes, Lanes]:
    a, b = load(source, row & wrap), load(source, (row + half) & wrap)
    return a + b, a - b


@inline
def _butterfly(
    out: Tile, row: int, span: int, a: Lanes, b: Lanes, c: Lanes, d: Lanes, table: Twiddles, at: int
) -> None:
    index = np.uintp(at)
    b, c, d = b * table[index, 0], c * table[index, 1], d * table[index, 2]
    _finish(out, row, span, a + b, a - b, c + d, c - d)


@inline
def _finish(out: Tile, row: int, span: int, a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> None:
    """The second half of a radix-4 butterfly."""
    store(out, row, a + c)
    store(out, row + span, b - times_j(d))
    store(out, row + 2 * span, a - c)
    store(out, row + 3 * span, b + times_j(d))
