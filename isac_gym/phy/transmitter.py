"""Bits to symbols to samples."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.fft import TWIDDLES, Twiddles, fft
from isac_gym.numerics.jit import allocating, inline, option, stage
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
from isac_gym.numerics.tiles import Stack, Tile, get, mix_columns, new_stack, pack, put
from isac_gym.phy.layout import Layout
from isac_gym.scene import Records

#: The signal is generated at this many instants a sample, and a path's delay picks the nearest.
PHASES = 16
#: The SNRs at which 16-QAM and 64-QAM reach an uncoded BER of about 2.5% in white noise.
_QAM16_SNR, _QAM64_SNR = 10**1.2, 10**1.8
#: What an amplifier did to one frame: its distortion in the band and in each adjacent channel, over
#: the wanted power, and its saturated power over its mean output.
EMISSION = np.dtype([(name, "f8") for name in ("in_band", "lower", "upper", "saturation")])


class Ideal(NamedTuple):
    """An amplifier that is linear up to any peak. `amplifier.py` has a real one."""

    #: For each modulation, the distortion's mean power in the band.
    distortion: NDArray[np.float64]
    distorts: bool = False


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
    amplifier: Any


class Signal(NamedTuple):
    """One frame, sent again and again. Columns are blocks; time 0 is the end of each prefix."""

    #: The sent constellation points, as level numbers from 0 on each axis.
    levels: Stack
    #: Row `lead + n` of tile `phase * groups + group` is the signal at time n + phase / PHASES.
    samples: Stack
    lead: int
    bits: int
    #: As `samples`, before the amplifier. It may have only every fourth phase, and no prefix.
    intended: Stack
    #: One EMISSION, which an ideal amplifier leaves at 0.
    emission: Records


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
    return Transmitter(
        layout.identity,
        grid.samples,
        grid.cp,
        grid.blocks,
        layout.symbols,
        layout.max_bits_per_symbol,
        chain(layout.spreading),
        pack_block_spreading(layout),
        pack(np.array([layout.data_blocks, layout.pilot_phases])),
        sources,
        np.ascontiguousarray(folded.transpose(2, 0, 1), np.complex64),
        TWIDDLES,
        Ideal(np.zeros(layout.max_bits_per_symbol // 2)),
    )


def pack_block_spreading(layout: Layout) -> Stack:
    across = layout.block_spreading
    return pack(np.zeros((0, layout.grid.blocks)) if across is None else across)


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
    samples = new_stack(PHASES * groups, lead + size + tail)
    distorts = transmitter.amplifier.distorts
    intended = new_stack(PHASES * groups, lead + size) if distorts else samples
    signal = Signal(levels, samples, lead, bits, intended, np.zeros(1, EMISSION))
    # After the spread symbols comes the pilot, and from row size + 1 the distortion's spectrum.
    spread, spare = new_stack(groups, size + 1 + size * distorts), new_stack(groups, size + 1)
    _spread_symbols(transmitter, bits, levels, spread, spare)
    amplify(transmitter.amplifier, transmitter, spread, spare, signal)
    return signal


@option
def amplify(
    amplifier: Any, transmitter: Transmitter, spread: Stack, spare: Stack, signal: Signal
) -> None:
    """Fill the signal from the `spread` symbols, as it leaves this amplifier."""
    raise TypeError(f"{type(amplifier).__name__} has no body of amplify")


@amplify.register(Ideal)
def _ideal(
    amplifier: Ideal, transmitter: Transmitter, spread: Stack, spare: Stack, signal: Signal
) -> None:
    synthesise(transmitter, transmitter.sources, transmitter.weights, spread, spare, signal)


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
def synthesise(
    transmitter: Transmitter,
    sources: NDArray[np.uint32],
    weights: NDArray[np.complex64],
    spread: Stack,
    spare: Stack,
    signal: Signal,
) -> None:
    """Every phase of the signal's `samples`, with tables such as the transmitter's."""
    groups = len(spread)
    for phase in range(PHASES):
        copy = signal.samples[phase * groups : (phase + 1) * groups]
        for group in range(groups):
            out = copy[group][signal.lead :]
            synthesise_phase(transmitter, sources, weights[phase], spread[group], spare[0], out)
        _extend(transmitter, copy, signal.lead)


@stage
def synthesise_phase(
    transmitter: Transmitter,
    sources: NDArray[np.uint32],
    weights: NDArray[np.complex64],
    symbols: Tile,
    spectrum: Tile,
    out: Tile,
) -> None:
    """Eq. 16, evaluated exactly at one fractional offset."""
    for row in range(len(sources)):
        total = load(symbols, sources[row, 0]) * weights[row, 0]
        for entry in range(1, sources.shape[1]):
            total = multiply_add(total, load(symbols, sources[row, entry]), weights[row, entry])
        store(spectrum, row, total)
    fft(spectrum, out, transmitter.samples, transmitter.twiddles, True)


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
