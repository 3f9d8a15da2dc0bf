"""Checks a waveform's `Frame`, places its pilots, and scales it to the common power."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, eye_array

from isac_gym.checks import check_flag
from isac_gym.config import Grid
from isac_gym.config.grid import resized
from isac_gym.numerics.sparse import sparse
from isac_gym.phy.waveforms.frame import Frame, Matrix, Waveform, chirp

_NEGLIGIBLE = 1e-9
#: The pilot overheads on offer, as multiples of the grid's.
_DENSITIES = (1, 1.5, 2, 3)


@dataclass(frozen=True, eq=False)
class Layout:
    """A frame with nothing left implicit. Data and pilots average unit power in their bins."""

    grid: Grid
    #: For each nonzero entry of the shaping: its frequency in bins, its symbol and its weight.
    #: The pilot counts as symbol number `symbols`.
    frequencies: NDArray[np.int64]
    sources: NDArray[np.int64]
    weights: NDArray[np.complex128]
    symbols: int
    spreading: tuple[csr_array, ...]
    block_spreading: Matrix | None
    #: What multiplies the pilot in each block: a unit phasor, or 0.
    pilot_phases: NDArray[np.complex128]
    data_blocks: NDArray[np.bool_]
    max_bits_per_symbol: int

    @property
    def identity(self) -> int:
        """Equal for layouts whose tables have the same shapes."""
        return hash((self.grid, self.symbols))

    @cached_property
    def spread(self) -> Matrix:
        """The product of `spreading`."""
        return apply(self.spreading, np.eye(self.symbols))

    @property
    def in_band(self) -> NDArray[np.bool_]:
        return _in_band(self.frequencies, self.grid)

    @property
    def is_pilot(self) -> NDArray[np.bool_]:
        """Which entries put the pilot on an occupied bin."""
        return (self.sources == self.symbols) & self.in_band

    @property
    def pilot_overhead(self) -> float:
        """The pilots' share of the frame's occupied bins, and so of its energy."""
        if self.data_blocks.all():
            return float(self.is_pilot.sum() * self.pilot_phases.any() / self.grid.occupied)
        return float(np.mean(~self.data_blocks))

    @property
    def spreading_multiplies(self) -> int:
        """What it takes to spread one frame, or to despread it."""
        within = int(self.data_blocks.sum()) * sum(factor.nnz for factor in self.spreading)
        return within + (self.block_spreading is not None) * self.symbols * self.grid.blocks**2

    @property
    def symbols_per_sample(self) -> float:
        """Data symbols over the whole airtime: what prefix, pilots, guard and roll-off leave."""
        return self.symbols * float(self.data_blocks.mean()) / (self.grid.samples + self.grid.cp)


def lay_out(waveform: Waveform, grid: Grid) -> Layout:
    """The waveform with the pilot pattern that it names, or else with the grid's least overhead.

    Raises ValueError, naming the waveform, if its frame cannot be simulated.
    """
    own = {key: getattr(waveform, key, None) for key in ("cp", "pilots")}
    with _naming(waveform):
        grid = replace(grid, **{key: value for key, value in own.items() if value is not None})
        frame, comb = _frame(waveform, grid), getattr(waveform, "comb", None)
        if comb is None:
            comb = frame.block_spreading is not None
        check_flag("comb", comb)
        if comb and frame.pilot is None:
            frame = _around_comb(waveform, grid)
        return _lay_out(frame, grid)


def widen(waveform: Waveform, link: Layout, occupied: int, samples: int) -> Layout:
    """The waveform on a whole band, with the pilot pattern and the share of prefix of a link's."""
    cp = round(link.grid.cp * samples / link.grid.samples)
    grid = resized(link.grid, occupied=occupied, samples=samples, cp=cp)
    with _naming(waveform):
        comb = grid.pilots and link.data_blocks.all() and waveform.frame(link.grid).pilot is None
        return _lay_out((_around_comb if comb else _frame)(waveform, grid), grid)


@contextmanager
def _naming(waveform: Waveform) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"waveform {waveform.name!r}: {error}") from error


def lay_out_patterns(waveform: Waveform, grid: Grid) -> list[Layout]:
    """The waveform with each pilot pattern that it can carry, by rising overhead."""
    first = lay_out(waveform, grid)
    named = any(getattr(waveform, key, None) is not None for key in ("pilots", "comb"))
    if named or not grid.pilots or waveform.frame(first.grid).pilot is not None:
        return [first]
    counts = {min(int(np.ceil(density * grid.pilots)), grid.blocks // 2) for density in _DENSITIES}
    layouts = []
    for count in sorted(counts):
        denser = replace(first.grid, pilots=count)
        for build in (_frame, _around_comb):
            # A user's code may fail in any way on a size that it was not written for.
            with suppress(Exception):
                layouts.append(_lay_out(build(waveform, denser), denser))
    return layouts


def apply(factors: tuple[csr_array, ...], matrix: Matrix) -> Matrix:
    """Multiply by each factor in turn."""
    return reduce(lambda done, factor: factor @ done, factors, matrix)


def _frame(waveform: Waveform, grid: Grid) -> Frame:
    frame = waveform.frame(grid)
    if not isinstance(frame, Frame):
        raise ValueError(f"frame(grid) must return a Frame; got {type(frame).__name__}")
    return replace(frame, shaping=eye_array(grid.occupied)) if frame.shaping is None else frame


def _around_comb(waveform: Waveform, grid: Grid) -> Frame:
    """Evenly spaced pilot bins with the overhead of `grid.pilots` blocks, and data on the rest."""
    teeth = -(-grid.occupied * grid.pilots // grid.blocks)
    pilot = np.zeros(grid.occupied, complex)
    pilot[((np.arange(teeth) + 0.5) * grid.occupied / max(teeth, 1)).astype(int)] = chirp(teeth)
    free = np.flatnonzero(pilot == 0)
    narrower = resized(grid, occupied=len(free))  # It may be odd, which a whole grid may not.
    frame = _frame(waveform, narrower)
    bins, sources, weights, symbols = _entries("shaping", frame.shaping, grid)
    if frame.pilot is not None or not _in_band(bins, narrower).all():
        raise ValueError("a comb needs data that keep to the bins which it leaves free")
    shaping = coo_array((weights, (free[bins + len(free) // 2], sources)), (grid.occupied, symbols))
    return replace(frame, shaping=shaping, pilot=pilot)


def _lay_out(frame: Frame, grid: Grid) -> Layout:
    if frame.max_bits_per_symbol not in (2, 4, 6, 8):
        raise ValueError(
            f"max_bits_per_symbol must be 2, 4, 6 or 8; got {frame.max_bits_per_symbol}"
        )
    data_bins, sources, data, symbols = _entries("shaping", frame.shaping, grid)
    if frame.pilot is None and symbols == 1:
        pilot_bins, pilots = data_bins, data  # A block of one symbol is a pilot once that is known.
    else:
        pilot = chirp(grid.occupied) if frame.pilot is None else np.asarray(frame.pilot)
        pilot_bins, _, pilots, _ = _entries("pilot", pilot[..., None], grid)
    if len(np.unique(sources[_in_band(data_bins, grid)])) < max(symbols, 1):
        raise ValueError("every column of shaping must reach one of the occupied bins")

    shares_blocks = not np.isin(pilot_bins, data_bins).any()
    if shares_blocks:
        pilot_blocks = np.full(grid.blocks, grid.pilots > 0)
    else:
        places = (np.arange(grid.pilots) + 0.5) * grid.blocks / max(grid.pilots, 1)
        pilot_blocks = np.isin(np.arange(grid.blocks), places.astype(int))
    data_blocks = ~pilot_blocks | shares_blocks
    comb_bins = _in_band(pilot_bins, grid).sum() if shares_blocks and grid.pilots else 0
    data = _with_energy(data, data_bins, grid.occupied - comb_bins, grid)
    pilots = _with_energy(pilots, pilot_bins, comb_bins if shares_blocks else grid.occupied, grid)

    spreading = [frame.spreading] if isinstance(frame.spreading, np.ndarray) else frame.spreading
    factors = tuple(_square("each spreading matrix", each, symbols) for each in spreading or ())
    _check_unitary("the product of spreading", factors, symbols)
    across = frame.block_spreading
    if across is not None:
        mixing = _square("block_spreading", across, grid.blocks)
        _check_unitary("block_spreading", (mixing,), grid.blocks)
        across = mixing.toarray()
        if not data_blocks.all():
            raise ValueError("block_spreading needs a pilot on bins that carry no data")
    return Layout(
        grid,
        np.concatenate([data_bins, pilot_bins]),
        np.concatenate([sources, np.full(len(pilots), symbols)]),
        np.concatenate([data, pilots]),
        symbols,
        factors,
        across,
        # The phase changes between blocks, or the repeated pilot would be a radar ghost.
        chirp(grid.blocks) * pilot_blocks,
        data_blocks,
        frame.max_bits_per_symbol,
    )


def _in_band(frequencies: NDArray[np.int64], grid: Grid) -> NDArray[np.bool_]:
    return (frequencies >= -(grid.occupied // 2)) & (frequencies < (grid.occupied + 1) // 2)


def _entries(name: str, matrix: Any, grid: Grid) -> tuple[Matrix, Matrix, Matrix, int]:
    """Each nonzero entry's frequency, column and value, and the number of columns."""
    shape = np.shape(matrix)
    fits = len(shape) == 2 and shape[0] <= 4 * grid.samples
    if not fits or not np.isfinite((found := csr_array(matrix, dtype=complex).tocoo()).data).all():
        raise ValueError(
            f"{name} must be finite, with a row for each of at most {4 * grid.samples} bins"
        )
    kept = np.abs(found.data) > _NEGLIGIBLE * np.abs(found.data).max(initial=0)
    rows, columns = (index[kept].astype(np.int64) for index in (found.row, found.col))
    if len(np.unique(rows)) < len(rows):
        raise ValueError(f"{name} must have at most one nonzero a row; mix symbols in spreading")
    return rows - shape[0] // 2, columns, found.data[kept], shape[1]


def _with_energy(weights: Matrix, frequencies: Matrix, energy: float, grid: Grid) -> Matrix:
    """Scale to this energy in the occupied band. Power outside it would be unfair bandwidth."""
    inside = np.sum(np.abs(weights[_in_band(frequencies, grid)]) ** 2)
    if inside < 0.8 * np.sum(np.abs(weights) ** 2):
        raise ValueError(f"at least 80% of the power must lie in the {grid.occupied} occupied bins")
    return weights * np.sqrt(energy / inside) if len(weights) else weights


def _square(name: str, matrix: Any, size: int) -> csr_array:
    if np.shape(matrix) != (size, size):
        raise ValueError(f"{name} must have shape ({size}, {size}); got {np.shape(matrix)}")
    return sparse(matrix)


def probes(size: int) -> Matrix:
    """A few fixed random vectors, which tell matrices apart at a fraction of their cost."""
    return np.random.default_rng(0).standard_normal((size, 2))


def _check_unitary(name: str, factors: tuple[csr_array, ...], size: int) -> None:
    vectors, transposes = probes(size), tuple(factor.T for factor in reversed(factors))
    if not np.allclose(apply(transposes, apply(factors, vectors).conj()), vectors, atol=1e-4):
        raise ValueError(f"{name} must be unitary: orthogonal columns of length 1")
