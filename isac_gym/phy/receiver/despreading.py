"""The transmitter's maps run backwards: from bins to spread symbols, and from those to symbols."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.lanes import Lanes, load, multiply_add, store
from isac_gym.numerics.scalars import squared
from isac_gym.numerics.sparse import Chain, apply_chain, chain
from isac_gym.numerics.tiles import Stack, mix_columns, pack
from isac_gym.phy.layout import Layout
from isac_gym.phy.receiver.buffers import Buffers


class Despreader(NamedTuple):
    #: Spread symbol s has the entries from first_entry[s] up to first_entry[s + 1]. Entry e is on
    #: occupied bin `bins[e]`, with `weights[e]`.
    first_entry: NDArray[np.uint64]
    bins: NDArray[np.int64]
    weights: NDArray[np.complex64]
    symbols: int
    #: The inverse of the spreading within a block, and its squared magnitudes, which mix qualities.
    values: Chain
    shares: Chain
    #: The same across blocks. They have no rows unless the waveform spreads there.
    block_values: Stack
    block_shares: Stack


def build_despreader(layout: Layout) -> Despreader:
    used = np.flatnonzero((layout.sources < layout.symbols) & layout.in_band)
    used = used[np.argsort(layout.sources[used], kind="stable")]
    shares = []
    if layout.spreading:
        shares = [squares := np.abs(layout.spread.T) ** 2]
        if np.allclose(squares, squares[0]):
            shares = [squares[:1], np.ones((layout.symbols, 1))]  # one mean serves every symbol
    across = layout.block_spreading
    across = np.zeros((0, layout.grid.blocks)) if across is None else across.conj().T
    return Despreader(
        np.searchsorted(layout.sources[used], np.arange(layout.symbols + 1)).astype(np.uint64),
        layout.frequencies[used] + layout.grid.occupied // 2,
        layout.weights[used].astype(np.complex64),
        layout.symbols,
        chain([factor.conj().T for factor in reversed(layout.spreading)]),
        chain(shares),
        pack(across),
        pack(np.abs(across) ** 2),
    )


@inline
def combine(
    weight: complex, value: Lanes, strength: Lanes, matched: Lanes, total: Lanes
) -> tuple[Lanes, Lanes]:
    """Add one bin's matched value and strength to those of the spread symbol that it carries."""
    energy = squared(weight)
    return multiply_add(matched, value, weight.conjugate()), multiply_add(total, strength, energy)


@stage
def despread(despreader: Despreader, buffers: Buffers) -> None:
    """x = U^H x, in place, for the `estimates`. Their `quality` is mixed by |U^H|^2."""
    mix(
        despreader.values,
        despreader.block_values,
        despreader.symbols,
        buffers.estimates,
        buffers.scratch,
    )
    mix(
        despreader.shares,
        despreader.block_shares,
        despreader.symbols,
        buffers.quality,
        buffers.scratch,
    )


@stage
def mix(within: Chain, across: Stack, rows: int, values: Stack, scratch: Stack) -> None:
    """values = within @ values @ across, in place."""
    for group in range(len(values)):
        apply_chain(within, values[group], scratch[0])
    if across.size:
        mix_columns(values, rows, across, scratch)
        for group in range(len(values)):
            for row in range(rows):
                store(values[group], row, load(scratch[group], row))
