"""From received bins back to symbols: MMSE combining and despreading, for any linear waveform."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import stage
from isac_gym.numerics.lanes import conj, load, multiply_add, pair, power, real, store
from isac_gym.numerics.sparse import Chain, apply_chain, chain
from isac_gym.numerics.tiles import Stack, Tile, clear, mix_columns, pack
from isac_gym.phy.layout import Layout


class Despreader(NamedTuple):
    """The transmitter's maps run backwards, and their squared magnitudes, which mix the gains."""

    #: Entry e carries spread symbol `sources[e]` on occupied bin `bins[e]`, with `weights[e]`.
    bins: NDArray[np.int64]
    sources: NDArray[np.int64]
    weights: NDArray[np.complex64]
    symbols: int
    values: Chain
    gains: Chain
    block_values: Stack
    block_gains: Stack


def build_despreader(layout: Layout) -> Despreader:
    used = (layout.sources < layout.symbols) & layout.in_band
    shares = np.abs(layout.spread.T) ** 2
    if not layout.spreading:
        gains = []
    elif np.allclose(shares, shares[0]):
        gains = [shares[:1], np.ones((layout.symbols, 1))]  # one mean serves every symbol
    else:
        gains = [shares]
    across = layout.block_spreading
    across = np.zeros((0, layout.grid.blocks)) if across is None else across.conj().T
    return Despreader(
        layout.frequencies[used] + layout.grid.occupied // 2,
        layout.sources[used],
        layout.weights[used].astype(np.complex64),
        layout.symbols,
        chain([factor.conj().T for factor in reversed(layout.spreading)]),
        chain(gains),
        pack(across),
        pack(np.abs(across) ** 2),
    )


@stage
def match(response: Tile, bins: Tile, noise: Tile, matched: Tile, strength: Tile) -> None:
    """One tap a bin: matched = conj(H) Y / noise, and strength = |H|^2 / noise."""
    precision = 1.0 / real(load(noise, 0))
    for row in range(len(response)):
        gain = load(response, row)
        store(matched, row, conj(gain) * load(bins, row) * precision)
        store(strength, row, pair(power(gain) * precision, 0.0))


@stage
def despread(
    despreader: Despreader, matched: Stack, strength: Stack, values: Stack, gains: Stack
) -> None:
    """MMSE estimates of the symbols. `gains` gets g + j (1 - g), where g is each one's bias.

    `matched` and `strength` are used up.
    """
    symbols = despreader.symbols
    for group in range(len(values)):
        value, gain = values[group], gains[group]
        clear(value[:symbols])
        clear(gain[:symbols])
        for entry in range(len(despreader.bins)):
            row, source, weight = (
                despreader.bins[entry],
                despreader.sources[entry],
                despreader.weights[entry],
            )
            energy = weight.real**2 + weight.imag**2
            store(
                value,
                source,
                multiply_add(load(value, source), load(matched[group], row), weight.conjugate()),
            )
            store(
                gain, source, multiply_add(load(gain, source), load(strength[group], row), energy)
            )
        for row in range(symbols):
            snr = real(load(gain, row))
            loss = 1.0 / (1.0 + snr)
            store(value, row, load(value, row) * loss)
            store(gain, row, pair(snr * loss, loss))
        apply_chain(despreader.values, value, matched[group])
        apply_chain(despreader.gains, gain, matched[group])
    if despreader.block_values.size:
        mix_columns(values, symbols, despreader.block_values, matched)
        mix_columns(gains, symbols, despreader.block_gains, strength)
        for group in range(len(values)):
            for row in range(symbols):
                store(values[group], row, load(matched[group], row))
                store(gains[group], row, load(strength[group], row))
