"""Products of sparse matrices, applied down the rows of a tile."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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


def chain(matrices: Sequence[NDArray[Any]]) -> Chain:
    """Store the nonzero entries of `matrices`, of which the first is applied first."""
    shapes = []
    columns: list[NDArray[Any]] = [np.zeros(0)]
    values: list[NDArray[Any]] = [np.zeros(0)]
    for matrix in matrices:
        zero = np.abs(matrix) < _NEGLIGIBLE
        entries = int((~zero).sum(axis=1).max())
        kept = np.argsort(zero, axis=1, kind="stable")[:, :entries]
        shapes.append(kept.shape)
        columns.append(kept.ravel())
        values.append(np.take_along_axis(matrix, kept, axis=1).ravel())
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
