"""A power-of-two FFT down the rows of a tile: a transform in each lane."""

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.lanes import Lanes, load, reverse_bits, store, times_j
from isac_gym.numerics.tiles import Tile

MAX_SIZE = 2**16
Twiddles = NDArray[np.complex64]
#: TWIDDLES[m + i] = exp(-j pi i / m) for i < m, so each pass reads a run of neighbours.
TWIDDLES: Twiddles = np.concatenate(
    [[1]] + [np.exp(-1j * np.pi * np.arange(2**k) / 2**k) for k in range(MAX_SIZE.bit_length() - 1)]
).astype(np.complex64)


@inline
def ceil_log2(size: int) -> int:
    bits = 0
    while 1 << bits < size:
        bits += 1
    return bits


@stage
def fft(source: Tile, out: Tile, size: int, twiddles: Twiddles, inverse: bool) -> None:
    """out[k] = sum_n source[n] exp(-2 pi j k n / size), or with +j if inverse. Not scaled."""
    bits = ceil_log2(size)
    # The inverse is the forward transform of the input read backwards.
    direction, wrap = (-1 if inverse else 1), size - 1
    half, quarter = direction * (size // 2), direction * (size // 4)
    span = 2 if bits % 2 else 4
    for row in range(0, size, span):
        n = direction * np.int64(reverse_bits(np.uint32(row)) >> (32 - bits))
        a, b = load(source, n & wrap), load(source, (n + half) & wrap)
        if span == 2:
            store(out, row, a + b)
            store(out, row + 1, a - b)
        else:
            c, d = load(source, (n + quarter) & wrap), load(source, (n + half + quarter) & wrap)
            _butterfly(out, row, 1, a, b, c, d)
    while span < size:
        for i in range(span):
            first, second = twiddles[2 * span + i], twiddles[span + i]
            third = first * second
            for row in range(i, size, 4 * span):
                a, b = load(out, row), load(out, row + span) * second
                c, d = load(out, row + 2 * span) * first, load(out, row + 3 * span) * third
                _butterfly(out, row, span, a, b, c, d)
        span *= 4


@inline
def _butterfly(out: Tile, row: int, span: int, a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> None:
    even, odd, turned = a + b, a - b, times_j(c - d)
    store(out, row, even + (c + d))
    store(out, row + span, odd - turned)
    store(out, row + 2 * span, even - (c + d))
    store(out, row + 3 * span, odd + turned)
