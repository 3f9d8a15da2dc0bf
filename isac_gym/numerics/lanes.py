"""WIDTH numbers as one value, so that a kernel reads as scalar code and runs as SIMD.

WIDTH is 16 with AVX-512 and otherwise 8, and results must not depend on it.
There are three kinds: real (float32), complex, and words (uint32). Arithmetic mixes real, complex
and plain numbers; words take + ^ & | << >>. Each function's body is what it means, and is what runs
when Python calls it. Its decorator gives the vector instructions that a kernel runs instead.
A divisor must be real. Lanes have no `abs` and no `if`: use `power`, `minimum` and `maximum`.

>>> tile = np.zeros((1, 2 * WIDTH), np.float32)
>>> store(tile, 0, pair(3.0, 4.0))
>>> float(lane_sum(power(load(tile, 0)))) / WIDTH
25.0
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import numpy as np
from numba import types

from isac_gym.numerics import simd
from isac_gym.numerics.simd import COMPLEX, FLOATS, INTS, REAL, WIDTH, WORDS, compiled_as, llvm

Lanes: TypeAlias = Any


class _Array(np.ndarray):
    """Lanes outside a kernel. As inside, they keep 32 bits, and `+=` makes a new value."""

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **_: Any) -> Any:
        kind = np.uint32 if self.dtype == np.uint32 else None
        result = getattr(ufunc, method)(*(np.asarray(_lanes(each, kind)) for each in inputs))
        return result.view(_Array) if result.ndim else result


def _lanes(value: Any, kind: Any = None) -> Lanes:
    kind = kind or (np.complex64 if np.iscomplexobj(value) else np.float32)
    return np.broadcast_to(np.asarray(value), WIDTH).astype(kind).view(_Array)


def _unary(result: Any, emit: Callable[..., simd.Parts]) -> Any:
    return compiled_as(lambda a: result, simd.on_parts(emit))


def _of_real(result: Any, emit: Callable[..., simd.Parts]) -> Any:
    """For a function of one or two real lanes. It refuses complex ones, compiled or not."""

    def decorate(function: Callable[..., Any]) -> Any:
        name = function.__name__

        @wraps(function)
        def checked(*values: Any) -> Any:
            if any(map(np.iscomplexobj, values)):
                raise TypeError(simd.REAL_ONLY.format(name))
            return function(*values)

        typers = (
            lambda a: simd.from_real(name, result, a),
            lambda a, b: simd.from_real(name, result, a, b),
        )
        return compiled_as(typers[function.__code__.co_argcount - 1], simd.on_parts(emit))(checked)

    return decorate


@compiled_as(lambda tile, row: COMPLEX if simd.is_tile(tile) else None, simd.load)
def load(tile: Any, row: Any) -> Lanes:
    """Read a row of a tile. A stack's rows are numbered through all its tiles."""
    if tile.dtype != np.float32 or tile.shape[-1] != 2 * WIDTH:
        raise TypeError("load takes a tile or a stack: make one with tiles.pack")
    return pair(*tile.reshape(-1, 2, WIDTH)[row])


@compiled_as(lambda tile, row, value: types.none if simd.is_tile(tile) else None, simd.store)
def store(tile: Any, row: int, value: Lanes) -> None:
    """Write a row of a tile."""
    tile[np.unravel_index(row, tile.shape[:-1])] = np.concatenate([real(value), imag(value)])


@compiled_as(lambda array, start: REAL if simd.is_tile(array) else None, simd.load_real)
def load_real(array: Any, start: int) -> Lanes:
    """Read real lanes from anywhere in a plain float32 array, counting through all its axes."""
    return _lanes(array.flat[np.arange(start, start + WIDTH)])


@compiled_as(
    lambda array, start, value: types.none if simd.is_tile(array) and value == REAL else None,
    simd.store_real,
)
def store_real(array: Any, start: int, value: Lanes) -> None:
    array.flat[np.arange(start, start + WIDTH)] = value


@_of_real(COMPLEX, lambda builder, a, b: a + b)
def pair(re: Lanes, im: Lanes) -> Lanes:
    """Complex lanes. Either part may be a plain number."""
    return np.column_stack([_lanes(re), _lanes(im)]).view(np.complex64)[:, 0].view(_Array)


@_unary(REAL, lambda builder, a: a[:1])
def real(a: Lanes) -> Lanes:
    """The real part. Of a plain number, it makes lanes."""
    return _lanes(np.real(a))


@_unary(REAL, lambda builder, a: a[1:])
def imag(a: Lanes) -> Lanes:
    return _lanes(np.imag(a))


@_unary(COMPLEX, lambda builder, a: [a[0], builder.fneg(a[1])])
def conj(a: Lanes) -> Lanes:
    return np.conj(a)


@_unary(COMPLEX, lambda builder, a: [builder.fneg(a[1]), a[0]])
def times_j(a: Lanes) -> Lanes:
    return a * 1j


@_unary(
    REAL, lambda builder, a: simd.multiply_add(builder, [builder.fmul(a[0], a[0])], a[1:], a[1:])
)
def power(a: Lanes) -> Lanes:
    return real(a * np.conj(a))


@compiled_as(lambda total, a, b: simd.widest(total, a, b), simd.on_parts(simd.multiply_add))
def multiply_add(total: Lanes, a: Lanes, b: Lanes) -> Lanes:
    """Fused, so it is rounded once."""
    return _lanes(total + a * b)


@_of_real(REAL, lambda builder, a: [llvm(builder, "sqrt.v{n}f32", *a)])
def sqrt(a: Lanes) -> Lanes:
    return np.sqrt(a)


@_of_real(REAL, lambda builder, a: [llvm(builder, "rint.v{n}f32", *a)])
def nearest(a: Lanes) -> Lanes:
    return np.rint(a)


@_of_real(REAL, simd.select("<"))
def minimum(a: Lanes, b: Lanes) -> Lanes:
    return np.minimum(_lanes(a), b)


@_of_real(REAL, simd.select(">"))
def maximum(a: Lanes, b: Lanes) -> Lanes:
    return np.maximum(_lanes(a), b)


@_of_real(types.int64, simd.exceeding)
def exceeding(a: Lanes, b: Lanes) -> int:
    """A plain integer whose bit i says whether a > b in lane i."""
    return int(np.asarray(a > b) @ 2 ** np.arange(WIDTH))


@compiled_as(
    lambda a: a if a == types.int64 else None,
    lambda context, builder, signature, a: builder.cttz(*a, simd.ir.IntType(1)(0)),
)
def lowest_bit(a: int) -> int:
    """The position of a plain integer's lowest set bit."""
    return (a & -a).bit_length() - 1


@compiled_as(lambda: REAL, lambda *_: FLOATS([float(lane) for lane in range(WIDTH)]))
def lane_index() -> Lanes:
    return _lanes(np.arange(WIDTH))


@compiled_as(
    lambda a: types.complex64 if a == COMPLEX else types.float32, simd.on_parts(simd.lane_sum)
)
def lane_sum(a: Lanes) -> Any:
    """A plain number."""
    return np.asarray(a).sum()


@_unary(COMPLEX, simd.roll(1))
def roll_up(a: Lanes) -> Lanes:
    return np.roll(a, 1)


@_unary(COMPLEX, simd.roll(-1))
def roll_down(a: Lanes) -> Lanes:
    return np.roll(a, -1)


@_of_real(WORDS, lambda builder, a: [builder.fptosi(*a, INTS)])
def to_words(a: Lanes) -> Lanes:
    return _lanes(np.asarray(a).astype(np.int32), np.uint32)


@_unary(REAL, lambda builder, a: [builder.sitofp(*a, FLOATS)])
def from_words(a: Lanes) -> Lanes:
    """The words are read as signed."""
    return _lanes(a.view(np.int32))


@_of_real(WORDS, lambda builder, a: [builder.bitcast(*a, INTS)])
def to_bits(a: Lanes) -> Lanes:
    return a.view(np.uint32)


@_unary(REAL, lambda builder, a: [builder.bitcast(*a, FLOATS)])
def from_bits(a: Lanes) -> Lanes:
    return a.view(np.float32)


@_unary(WORDS, lambda builder, a: [llvm(builder, "ctpop.v{n}i32", *a, result=INTS)])
def count_ones(a: Lanes) -> Lanes:
    return _lanes(np.bitwise_count(np.asarray(a)), np.uint32)


@compiled_as(
    lambda a: a if a == types.uint32 else None,
    lambda context, builder, signature, a: llvm(builder, "bitreverse.i32", *a, result=simd.INT),
)
def reverse_bits(a: np.uint32) -> np.uint32:
    """Of one plain word."""
    return np.uint32(int(f"{a:032b}"[::-1], 2))
