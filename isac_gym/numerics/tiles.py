"""Tiles: complex matrices stored for lanes, and the linear algebra on them.

A tile is float32 (rows, 2 WIDTH): each row holds WIDTH real parts, then their imaginary parts. A
wider matrix is a stack, (groups, rows, 2 WIDTH). In the physical layer, columns are blocks.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import allocating, inline, stage
from isac_gym.numerics.lanes import WIDTH, load, multiply_add, pair, store
from isac_gym.numerics.simd import GRAIN

Tile: TypeAlias = NDArray[np.float32]
Stack: TypeAlias = NDArray[np.float32]
_ROW = 2 * WIDTH
#: So many groups hold GRAIN columns.
GRAIN_GROUPS = GRAIN // WIDTH


def pack(matrix: NDArray[Any]) -> Stack:
    """Complex (..., rows, columns) -> (..., groups, rows, 2 WIDTH), padded with zeros."""
    padding = [(0, 0)] * (matrix.ndim - 1) + [(0, -matrix.shape[-1] % WIDTH)]
    padded = np.pad(matrix, padding)
    grouped = padded.reshape(*matrix.shape[:-1], padded.shape[-1] // WIDTH, WIDTH).swapaxes(-2, -3)
    return np.ascontiguousarray(np.concatenate([grouped.real, grouped.imag], -1), np.float32)


def unpack(stack: Stack, columns: int) -> NDArray[np.complex64]:
    """The inverse of `pack`."""
    grouped = (stack[..., :WIDTH] + 1j * stack[..., WIDTH:]).swapaxes(-2, -3)
    return grouped.reshape(*grouped.shape[:-2], -1)[..., :columns]


@allocating
def new_stack(groups: int, rows: int) -> Stack:
    """Uninitialised, and aligned to cache lines: a load across two lines costs double."""
    size = groups * rows * _ROW
    memory = np.empty(size + GRAIN, np.float32)
    start = -(np.int64(memory.ctypes.data) // 4) % GRAIN
    return memory[start : start + size].reshape(groups, rows, _ROW)


@inline
def get(stack: Stack, row: int, column: int) -> complex:
    group, lane = np.uintp(column) // np.uintp(WIDTH), np.uintp(column) % np.uintp(WIDTH)
    index = np.uintp(row)
    return complex(stack[group, index, lane], stack[group, index, lane + np.uintp(WIDTH)])


@inline
def put(stack: Stack, row: int, column: int, value: complex) -> None:
    stack[column // WIDTH, row, column % WIDTH] = value.real
    stack[column // WIDTH, row, column % WIDTH + WIDTH] = value.imag


@inline
def clear(tiles: Stack) -> None:
    for row in range(tiles.size // _ROW):
        store(tiles, row, pair(0.0, 0.0))


@stage
def mix_rows(matrix: NDArray[Any], source: Tile, out: Tile) -> None:
    """out = matrix @ source. Four rows at a time keep the multipliers busy."""
    last = len(matrix) - 1
    for i0 in range(0, len(matrix), 4):
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        row0, row1, row2, row3 = matrix[i0], matrix[i1], matrix[i2], matrix[i3]
        sum0 = sum1 = sum2 = sum3 = pair(0.0, 0.0)
        for j in range(matrix.shape[1]):
            value = load(source, j)
            sum0 = multiply_add(sum0, value, row0[j])
            sum1 = multiply_add(sum1, value, row1[j])
            sum2 = multiply_add(sum2, value, row2[j])
            sum3 = multiply_add(sum3, value, row3[j])
        store(out, i0, sum0)
        store(out, i1, sum1)
        store(out, i2, sum2)
        store(out, i3, sum3)


@stage
def mix_columns(source: Stack, rows: int, matrix: Stack, out: Stack) -> None:
    """out[:rows] = source[:rows] @ matrix."""
    for group in range(len(matrix)):
        weights, result = matrix[group], out[group]
        for i0 in range(0, rows, 4):
            i1, i2, i3 = min(i0 + 1, rows - 1), min(i0 + 2, rows - 1), min(i0 + 3, rows - 1)
            sum0 = sum1 = sum2 = sum3 = pair(0.0, 0.0)
            for j in range(len(weights)):
                weight = load(weights, j)
                sum0 = multiply_add(sum0, weight, get(source, i0, j))
                sum1 = multiply_add(sum1, weight, get(source, i1, j))
                sum2 = multiply_add(sum2, weight, get(source, i2, j))
                sum3 = multiply_add(sum3, weight, get(source, i3, j))
            store(result, i0, sum0)
            store(result, i1, sum1)
            store(result, i2, sum2)
            store(result, i3, sum3)
