"""Checks a waveform's `Frame`, places its pilots, and scales it to the common power."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from isac_gym.config import Grid
from isac_gym.numerics.sparse import sparse
from isac_gym.phy.waveforms.frame import Frame, Matrix, Waveform, chirp

_NEGLIGIBLE = 1e-9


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
    #: The product of `spreading`.
    spread: Matrix
    block_spreading: Matrix | None
    #: What multiplies the pilot in each block: a unit phasor, or 0.
    pilot_phases: NDArray[np.complex128]
    data_blocks: NDArray[np.bool_]
    max_bits_per_symbol: int

    @property
    def identity(self) -> int:
        """Equal for layouts whose tables have the same shapes."""
        return hash((self.grid, self.symbols))

    @property
    def in_band(self) -> NDArray[np.bool_]:
        return _in_band(self.frequencies, self.grid)

    @property
    def symbols_per_sample(self) -> float:
        """Data symbols over the whole airtime: what prefix, pilots, guard and roll-off leave."""
        return self.symbols * float(self.data_blocks.mean()) / (self.grid.samples + self.grid.cp)


def lay_out(waveform: Waveform, grid: Grid) -> Layout:
    """Raises ValueError, naming the waveform, if its frame cannot be simulated."""
    own = {key: getattr(waveform, key, None) for key in ("cp", "pilots")}
    try:
        grid = replace(grid, **{key: value for key, value in own.items() if value is not None})
        return _lay_out(waveform.frame(grid), grid)
    except ValueError as error:
        raise ValueError(f"waveform {waveform.name!r}: {error}") from error


def _lay_out(frame: Frame, grid: Grid) -> Layout:
    if not isinstance(frame, Frame):
        raise ValueError(f"frame(grid) must return a Frame; got {type(frame).__name__}")
    if frame.max_bits_per_symbol not in (2, 4, 6):
        raise ValueError(f"max_bits_per_symbol must be 2, 4 or 6; got {frame.max_bits_per_symbol}")
    shaping = np.eye(grid.occupied) if frame.shaping is None else np.asarray(frame.shaping)
    pilot = chirp(grid.occupied) if frame.pilot is None else np.asarray(frame.pilot)
    data_bins, sources, data = _entries("shaping", shaping, grid)
    pilot_bins, _, pilots = _entries("pilot", pilot[..., None], grid)
    symbols = shaping.shape[1]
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
    spread = reduce(lambda done, factor: factor @ done, factors, np.eye(symbols))
    _check_unitary("the product of spreading", spread)
    across = frame.block_spreading
    if across is not None:
        across = _square("block_spreading", across, grid.blocks).toarray()
        _check_unitary("block_spreading", across)
        if not data_blocks.all():
            raise ValueError("block_spreading needs a pilot on bins that carry no data")
    return Layout(
        grid,
        np.concatenate([data_bins, pilot_bins]),
        np.concatenate([sources, np.full(len(pilots), symbols)]),
        np.concatenate([data, pilots]),
        symbols,
        factors,
        spread,
        across,
        # The phase changes between blocks, or the repeated pilot would be a radar ghost.
        chirp(grid.blocks) * pilot_blocks,
        data_blocks,
        frame.max_bits_per_symbol,
    )


def _in_band(frequencies: NDArray[np.int64], grid: Grid) -> NDArray[np.bool_]:
    return (frequencies >= -grid.occupied // 2) & (frequencies < grid.occupied // 2)


def _entries(name: str, matrix: Matrix, grid: Grid) -> tuple[Matrix, Matrix, Matrix]:
    if matrix.ndim != 2 or len(matrix) > 4 * grid.samples or not np.isfinite(matrix).all():
        raise ValueError(
            f"{name} must be finite, with a row for each of at most {4 * grid.samples} bins"
        )
    rows, columns = np.nonzero(np.abs(matrix) > _NEGLIGIBLE * np.abs(matrix).max(initial=0))
    if len(np.unique(rows)) < len(rows):
        raise ValueError(f"{name} must have at most one nonzero a row; mix symbols in spreading")
    return rows - len(matrix) // 2, columns, matrix[rows, columns].astype(complex)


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


def _check_unitary(name: str, matrix: Matrix) -> None:
    # A few random vectors show it, at a fraction of the cost of the whole product.
    probes = np.random.default_rng(0).standard_normal((len(matrix), 2))
    if not np.allclose(matrix.conj().T @ (matrix @ probes), probes, atol=1e-4):
        raise ValueError(f"{name} must be unitary: orthogonal columns of length 1")
