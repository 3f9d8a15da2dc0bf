"""How a waveform describes itself: plain NumPy matrices, which the core compiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from isac_gym.config import Grid

Matrix = NDArray[Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame:
    """A linear waveform, s = U x (eq. 13), as a map from symbols to frequency bins.

    The spectrum of the frame's data is `shaping @ spreading @ symbols @ block_spreading`, where
    `symbols` has M rows and a column for each block. The core adds the pilots, scales both to the
    common power, and makes each block a time signal with a cyclic prefix.

    Row r of `shaping` and of `pilot` is the frequency r - rows // 2, in bins. There are normally
    `grid.occupied` rows; up to 4 * `grid.samples` can describe a spectrum's tails.
    """

    #: (rows, M), dense or sparse, at most one nonzero a row: the bins that carry each spread
    #: symbol. By default, one occupied bin each, in order.
    shaping: Matrix | sparse.sparray | None = None
    #: (M, M) matrices, dense or sparse, whose product is unitary; the first acts first. Their
    #: nonzero entries are counted as operations, so use `dft_factors` for a DFT.
    spreading: Sequence[Matrix | sparse.sparray] = ()
    #: Unitary (blocks, blocks), for a waveform whose symbols span the frame.
    block_spreading: Matrix | None = None
    #: A pilot spectrum of your own, which fixes the pattern. If it uses only bins that carry no
    #: data it is sent in every block; otherwise it takes `grid.pilots` whole blocks.
    pilot: Matrix | None = None
    #: The densest constellation that the waveform can carry: 2, 4, 6 or 8 bits a symbol.
    max_bits_per_symbol: int = 8


class Waveform(Protocol):
    """Any object of this shape can be listed in `Config(waveforms=...)`.

    It may also have the attributes `cp`, `pilots` and `comb` of a built-in waveform. To make room
    for a comb, `frame` is also called with fewer `grid.occupied` bins, and may refuse by raising.
    """

    @property
    def name(self) -> str: ...

    def frame(self, grid: Grid) -> Frame: ...


def chirp(size: int) -> Matrix:
    """A Zadoff-Chu sequence: flat in time and in frequency, for even and odd sizes."""
    n = np.arange(size)
    return np.exp(1j * np.pi * n * (n + size % 2) / size)
