"""Sixty-four signed bytes as one value, for the channel code's bits and soft bits.

As in `lanes.py`, each function's body is what it means, and its decorator gives the instructions.
LLVM splits them to fit the processor's vectors, whatever their width.

>>> memory = np.arange(100, dtype=np.int8)
>>> int(add(load(memory, 30), every(90))[-1])
127
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model
from numpy.typing import NDArray

from isac_gym.numerics.jit import allocating
from isac_gym.numerics.simd import INT, compiled_as, llvm

BYTES = 64
Bytes: TypeAlias = Any
Memory: TypeAlias = NDArray[np.int8]
_VECTOR = ir.VectorType(ir.IntType(8), BYTES)
_ZERO = _VECTOR(None)


class _BytesType(types.Type):
    pass


_BYTES = _BytesType("byte_lanes")


@register_model(_BytesType)
class _BytesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _BytesType) -> None:
        super().__init__(manager, kind, _VECTOR)


def _emitting(typer: Callable[..., Any], emit: Callable[..., Any]) -> Any:
    return compiled_as(typer, lambda context, builder, signature, values: emit(builder, *values))


def _intrinsic(name: str) -> Any:
    return _emitting(
        lambda a, b: _BYTES,
        lambda builder, a, b: llvm(builder, f"{name}.v{BYTES}i8", a, b, result=_VECTOR),
    )


def _is_memory(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.dtype == types.int8 and kind.layout == "C"


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    start = context.cast(builder, values[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(BYTES - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [start]), _VECTOR.as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=1)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, signature, values), align=1)
    return context.get_dummy_value()


def _every(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_ZERO, builder.trunc(value, _VECTOR.element), INT(0))
    return builder.shuffle_vector(first, _ZERO, ir.VectorType(INT, BYTES)(None))


def _first(builder: Any, a: Any, count: Any) -> Any:
    count = builder.select(
        builder.icmp_signed("<", count, count.type(BYTES)), count, count.type(BYTES)
    )
    kept = builder.icmp_signed("<", _VECTOR(list(range(BYTES))), _every(builder, count))
    return builder.select(kept, a, _ZERO)


def _negative(builder: Any, a: Any) -> Any:
    return builder.icmp_signed("<", a, _ZERO)


def _any_negative(builder: Any, a: Any) -> Any:
    signs = builder.bitcast(_negative(builder, a), ir.IntType(BYTES))
    return builder.icmp_unsigned("!=", signs, signs.type(0))


@allocating
def new_memory(size: int) -> Memory:
    """Uninitialised, aligned to cache lines, and with room for a value that starts at its end."""
    memory = np.empty(size + 2 * BYTES, np.int8)
    start = -np.int64(memory.ctypes.data) % BYTES
    return memory[start : start + size + BYTES]


@compiled_as(lambda memory, start: _BYTES if _is_memory(memory) else None, _load)
def load(memory: Memory, start: int) -> Bytes:
    return memory.flat[start + np.arange(BYTES)]


@compiled_as(lambda memory, start, a: types.none if _is_memory(memory) else None, _store)
def store(memory: Memory, start: int, a: Bytes) -> None:
    memory.flat[start + np.arange(BYTES)] = a


@_emitting(lambda value: _BYTES, _every)
def every(value: int) -> Bytes:
    return np.full(BYTES, value).astype(np.int8)


@_emitting(lambda a, count: _BYTES, _first)
def first(a: Bytes, count: int) -> Bytes:
    """Zeros in place of all but the first `count`."""
    return a * (np.arange(BYTES) < count)


@_intrinsic("sadd.sat")
def add(a: Bytes, b: Bytes) -> Bytes:
    """Saturating."""
    return np.clip(a.astype(int) + b, -128, 127).astype(np.int8)


@_intrinsic("ssub.sat")
def subtract(a: Bytes, b: Bytes) -> Bytes:
    """Saturating."""
    return np.clip(a.astype(int) - b, -128, 127).astype(np.int8)


@_emitting(lambda a, b: _BYTES, lambda builder, a, b: builder.xor(a, b))
def xor(a: Bytes, b: Bytes) -> Bytes:
    return a ^ b


@_emitting(
    lambda a: _BYTES, lambda builder, a: builder.select(_negative(builder, a), builder.neg(a), a)
)
def magnitude(a: Bytes) -> Bytes:
    """Magnitudes are unsigned, so that -128 has one. The next four functions take them."""
    return np.abs(a)


@_intrinsic("umin")
def smaller(a: Bytes, b: Bytes) -> Bytes:
    return np.minimum(a.view(np.uint8), b.view(np.uint8)).view(np.int8)


@_intrinsic("umax")
def larger(a: Bytes, b: Bytes) -> Bytes:
    return np.maximum(a.view(np.uint8), b.view(np.uint8)).view(np.int8)


@_intrinsic("usub.sat")
def excess(a: Bytes, b: Bytes) -> Bytes:
    """max(a - b, 0)."""
    return larger(a, b) - b


@_emitting(lambda a, bits: _BYTES, lambda builder, a, bits: builder.lshr(a, _every(builder, bits)))
def shift_down(a: Bytes, bits: int) -> Bytes:
    return (a.view(np.uint8) >> bits).view(np.int8)


@_emitting(
    lambda a, b, then, otherwise: _BYTES,
    lambda builder, a, b, *choices: builder.select(builder.icmp_signed("==", a, b), *choices),
)
def where_equal(a: Bytes, b: Bytes, then: Bytes, otherwise: Bytes) -> Bytes:
    return np.where(a == b, then, otherwise)


@_emitting(
    lambda a, sign: _BYTES,
    lambda builder, a, sign: builder.select(_negative(builder, sign), builder.neg(a), a),
)
def with_sign(a: Bytes, sign: Bytes) -> Bytes:
    """-a where `sign` is negative."""
    return np.where(sign < 0, -a, a)


@_emitting(lambda a: types.boolean, _any_negative)
def any_negative(a: Bytes) -> bool:
    return bool((a < 0).any())
