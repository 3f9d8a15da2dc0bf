"""Products of sparse matrices, applied down the rows of a tile."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from isac_gym.numerics.jit import stage
from isac_gym.numerics.lanes import load, multiply_add, pair, store
from isac_gym.numerics.tiles import Tile

_NEGLIGIBLE = 1e-9


class Chain(NamedTuple):
    """Matrices applied one after another. Each has equally many entries in all its rows."""

    #: Rows, and entries a row, of each matrix.
    shapes: NDArray[np.int64]
    columns: NDArray[np.uint32]
    values: NDArray[np.complex64]


def sparse(matrix: Any) -> csr_array:
    """A dense or sparse matrix without its negligible entries."""
    kept = csr_array(matrix, dtype=complex, copy=True)
    kept.data[np.abs(kept.data) < _NEGLIGIBLE] = 0
    kept.eliminate_zeros()
    return kept


def chain(matrices: Sequence[Any]) -> Chain:
    """Store the nonzero entries of `matrices`, of which the first is applied first."""
    shapes = []
    columns: list[NDArray[Any]] = [np.zeros(0)]
    values: list[NDArray[Any]] = [np.zeros(0)]
    for matrix in map(sparse, matrices):
        counts = np.diff(matrix.indptr)
        used = np.arange(counts.max()) < counts[:, None]
        shapes.append(used.shape)
        for stored, entries in ((columns, matrix.indices), (values, matrix.data)):
            stored.append(np.zeros(used.size, entries.dtype))
            stored[-1][used.ravel()] = entries
    return Chain(
        np.array(shapes, np.int64).reshape(-1, 2),
        np.concatenate(columns).astype(np.uint32),
        np.concatenate(values).astype(np.complex64),
    )


@stage
def apply_chain(matrices: Chain, tile: Tile, spare: Tile) -> None:
    """Transform `tile` in place. Both tiles need room for the tallest matrix."""
    source, out = tile, spare
    entry, rows = np.uintp(0), 0
    for index in range(len(matrices.shapes)):
        rows = matrices.shapes[index, 0]
        for row in range(rows):
            total = pair(0.0, 0.0)
            for _ in range(matrices.shapes[index, 1]):
                value = load(source, matrices.columns[entry])
                total = multiply_add(total, value, matrices.values[entry])
                entry += np.uintp(1)
            store(out, row, total)
        source, out = out, source
    if len(matrices.shapes) % 2:
        for row in range(rows):
            store(tile, row, load(spare, row))
