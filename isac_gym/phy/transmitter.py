"""Bits to symbols to samples."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.fft import TWIDDLES, Twiddles, fft
from isac_gym.numerics.jit import allocating, inline, stage
from isac_gym.numerics.lanes import (
    WIDTH,
    from_words,
    load,
    multiply_add,
    pair,
    real,
    roll_down,
    roll_up,
    store,
)
from isac_gym.numerics.random import Key, fill_words, words
from isac_gym.numerics.sparse import Chain, apply_chain, chain
from isac_gym.numerics.tiles import Stack, get, mix_columns, new_stack, pack, put
from isac_gym.phy.layout import Layout

#: The signal is generated at this many instants a sample, and a path's delay picks the nearest.
PHASES = 16
#: The SNRs at which 16-QAM and 64-QAM reach an uncoded BER of about 2.5% in white noise.
_QAM16_SNR, _QAM64_SNR = 10**1.2, 10**1.8


class Transmitter(NamedTuple):
    #: The layout's, by which a kernel knows that its tables belong together.
    identity: int
    samples: int
    cp: int
    blocks: int
    symbols: int
    max_bits_per_symbol: int
    spreading: Chain
    #: Has no rows unless symbols are spread across blocks.
    block_spreading: Stack
    #: Row 0 is 1 in the blocks that carry data; row 1 holds the pilot's phases.
    block_roles: Stack
    #: FFT bin k is the sum over e of symbol `sources[k, e]` times `weights[phase, k, e]`.
    sources: NDArray[np.uint32]
    weights: NDArray[np.complex64]
    twiddles: Twiddles


class Signal(NamedTuple):
    """One frame, sent again and again. Columns are blocks; time 0 is the end of each prefix."""

    #: The sent constellation points, as level numbers from 0 on each axis.
    levels: Stack
    #: Row `lead + n` of tile `phase * groups + group` is the signal at time n + phase / PHASES.
    samples: Stack
    lead: int


def build_transmitter(layout: Layout) -> Transmitter:
    grid = layout.grid
    advance = np.outer(np.arange(PHASES) / PHASES, layout.frequencies) / grid.samples
    weights = layout.weights * np.exp(2j * np.pi * advance) / np.sqrt(grid.samples)
    # Tails beyond the sample rate fold onto the same bins, where their weights add.
    places = np.column_stack([layout.frequencies % grid.samples, layout.sources])
    _, firsts, entries = np.unique(places @ [layout.symbols + 1, 1], True, True)
    kept = places[firsts]
    slots = np.arange(len(kept)) - np.searchsorted(kept[:, 0], kept[:, 0])
    sources = np.zeros((grid.samples, slots.max() + 1), np.uint32)
    sources[kept[:, 0], slots] = kept[:, 1]
    folded = np.zeros((*sources.shape, PHASES), complex)
    np.add.at(folded, (places[:, 0], slots[entries]), weights.T)
    across = layout.block_spreading
    return Transmitter(
        layout.identity,
        grid.samples,
        grid.cp,
        grid.blocks,
        layout.symbols,
        layout.max_bits_per_symbol,
        chain(layout.spreading),
        pack(np.zeros((0, grid.blocks)) if across is None else across),
        pack(np.array([layout.data_blocks, layout.pilot_phases])),
        sources,
        np.ascontiguousarray(folded.transpose(2, 0, 1), np.complex64),
        TWIDDLES,
    )


@inline
def qam_bits(snr: float) -> int:
    """The one modulation rule: bits a symbol for a user of this linear SNR."""
    return 2 + 2 * (snr >= _QAM16_SNR) + 2 * (snr >= _QAM64_SNR)


@inline
def bits_for_snr(transmitter: Transmitter, snr: float) -> int:
    return min(qam_bits(snr), transmitter.max_bits_per_symbol)


@inline
def constellation(bits: int) -> tuple[int, float]:
    """The levels on each axis of square QAM, and their spacing at unit mean power."""
    levels = 1 << (bits // 2)
    return levels, math.sqrt(6 / (levels**2 - 1))


@inline
def count_symbols(transmitter: Transmitter) -> int:
    """The data symbols of one frame."""
    return transmitter.symbols * int(transmitter.block_roles[:, 0, :WIDTH].sum())


@allocating
def transmit(transmitter: Transmitter, bits: int, key: Key, lead: int, tail: int) -> Signal:
    """A frame of random data, with `lead` samples before each block and `tail` after it."""
    if not (2 <= bits <= transmitter.max_bits_per_symbol and tail >= 0):
        raise ValueError("the waveform must be able to carry `bits`, and `tail` not be negative")
    levels = new_stack(len(transmitter.block_roles), transmitter.symbols)
    fill_words(levels, transmitter.symbols, key)
    top = constellation(bits)[0] - 1
    for row in range(len(levels) * transmitter.symbols):
        a, b = words(levels, row)
        store(levels, row, pair(from_words(a & top), from_words(b & top)))
    return modulate(transmitter, bits, levels, lead, tail)


@allocating
def modulate(transmitter: Transmitter, bits: int, levels: Stack, lead: int, tail: int) -> Signal:
    """The frame that carries these constellation points."""
    groups, size, lead = len(levels), transmitter.samples, max(lead, transmitter.cp)
    signal = Signal(levels, new_stack(PHASES * groups, lead + size + tail), lead)
    spread, spare = new_stack(groups, size + 1), new_stack(groups, size + 1)
    _spread_symbols(transmitter, bits, levels, spread, spare)
    for phase in range(PHASES):
        copy = signal.samples[phase * groups : (phase + 1) * groups]
        _synthesise(transmitter, phase, spread, spare, copy, lead)
        _extend(transmitter, copy, lead)
    return signal


@stage
def _spread_symbols(
    transmitter: Transmitter, bits: int, levels: Stack, spread: Stack, spare: Stack
) -> None:
    count, spacing = constellation(bits)
    centre, symbols = (count - 1) / 2, transmitter.symbols
    across = transmitter.block_spreading.size > 0
    mapped, other = (spare, spread) if across else (spread, spare)
    for group in range(len(levels)):
        scale = real(load(transmitter.block_roles[group], 0)) * spacing
        for row in range(symbols):
            store(mapped[group], row, (load(levels[group], row) - pair(centre, centre)) * scale)
        apply_chain(transmitter.spreading, mapped[group], other[group])
    if across:
        mix_columns(mapped, symbols, transmitter.block_spreading, spread)
    for group in range(len(levels)):
        store(spread[group], symbols, load(transmitter.block_roles[group], 1))


@stage
def _synthesise(
    transmitter: Transmitter, phase: int, spread: Stack, spare: Stack, out: Stack, lead: int
) -> None:
    """Eq. 16, evaluated exactly at one fractional offset."""
    spectrum, weights = spare[0], transmitter.weights[phase]
    for group in range(len(out)):
        symbols, sources = spread[group], transmitter.sources
        for row in range(len(sources)):
            total = load(symbols, sources[row, 0]) * weights[row, 0]
            for entry in range(1, sources.shape[1]):
                total = multiply_add(total, load(symbols, sources[row, entry]), weights[row, entry])
            store(spectrum, row, total)
        fft(spectrum, out[group][lead:], transmitter.samples, transmitter.twiddles, True)


@stage
def _extend(transmitter: Transmitter, copy: Stack, lead: int) -> None:
    """Fill in the prefix, and beyond it the samples of the blocks before and after."""
    size, blocks = transmitter.samples, transmitter.blocks
    period, start = size + transmitter.cp, lead - transmitter.cp
    for group in range(len(copy)):
        for row in range(start, lead):
            store(copy[group], row, load(copy[group], row + size))
    for row in range(start - 1, -1, -1):
        for group in range(len(copy)):
            store(copy[group], row, roll_up(load(copy[group], row + period)))
            first = group * WIDTH
            put(copy, row, first, get(copy, row + period, first - 1 if group else blocks - 1))
    for row in range(lead + size, copy.shape[1]):
        for group in range(len(copy)):
            store(copy[group], row, roll_down(load(copy[group], row - period)))
            after = min((group + 1) * WIDTH, blocks)
            put(copy, row, after - 1, get(copy, row - period, after if after < blocks else 0))
