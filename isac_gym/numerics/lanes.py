"""Sixteen numbers as one Numba value, so that a kernel reads as scalar code and runs as SIMD.

There are three kinds: real (float32), complex, and words (uint32). Arithmetic mixes real, complex
and plain numbers; words take + ^ & | << >>. LLVM maps them onto whatever vectors the CPU has.
The functions here exist only inside kernels, and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 16
Lanes: TypeAlias = Any
# Numba's stubs count the typing context among an intrinsic's arguments.
intrinsic: Callable[..., Any] = extending.intrinsic

_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(_INT, WIDTH)
_PAIR = ir.LiteralStructType([_FLOATS, _FLOATS])


class _LanesType(types.Type):
    def __init__(self, kind: str) -> None:
        super().__init__(f"{kind}_lanes")


_REAL, _COMPLEX, _WORDS = _LanesType("real"), _LanesType("complex"), _LanesType("word")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, {_REAL: _FLOATS, _COMPLEX: _PAIR, _WORDS: _INTS}[kind])


def _splat(builder: Any, scalar: Any) -> Any:
    vector = ir.VectorType(scalar.type, WIDTH)(None)
    first = builder.insert_element(vector, scalar, _INT(0))
    return builder.shuffle_vector(first, vector, _INTS(None))


def _parts(context: Any, builder: Any, kind: Any, value: Any) -> list[Any]:
    """The real vector of a value, and its imaginary vector if it is complex."""
    if kind == _REAL:
        return [value]
    if kind == _COMPLEX:
        return [builder.extract_value(value, part) for part in (0, 1)]
    if isinstance(kind, types.Complex):
        value = context.cast(builder, value, kind, types.complex64)
        return [_splat(builder, builder.extract_value(value, part)) for part in (0, 1)]
    return [_splat(builder, context.cast(builder, value, kind, types.float32))]


def _is_complex(*kinds: Any) -> bool:
    return any(kind == _COMPLEX or isinstance(kind, types.Complex) for kind in kinds)


def _emitter(emit: Callable[..., list[Any]]) -> Callable[..., Any]:
    """Turn `emit(builder, *parts of each argument) -> parts` into Numba's code generator."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        parts = emit(builder, *(_parts(context, builder, *pair) for pair in pairs))
        return parts[0] if len(parts) == 1 else cgutils.make_anonymous_struct(builder, parts)

    return generate


def _llvm(builder: Any, name: str, *values: Any, result: Any = _FLOATS, **flags: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, values, **flags)


def _multiply_add(builder: Any, total: list[Any], a: list[Any], b: list[Any]) -> list[Any]:
    parts: list[Any] = [*total, None, None][: max(len(total), len(a), len(b))]
    for i, left in enumerate(a):
        for j, right in enumerate(b):
            factor = builder.fneg(left) if i and j else left
            if parts[i ^ j] is None:
                parts[i ^ j] = builder.fmul(factor, right)
            else:
                parts[i ^ j] = _llvm(builder, "fmuladd.v16f32", factor, right, parts[i ^ j])
    return parts


def _add(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    return [*map(builder.fadd, a, b), *a[len(b) :], *b[len(a) :]]


_ARITHMETIC: dict[Any, Callable[..., list[Any]]] = {
    operator.add: _add,
    operator.sub: lambda builder, a, b: _add(builder, a, [builder.fneg(part) for part in b]),
    operator.mul: lambda builder, a, b: _multiply_add(builder, [], a, b),
    operator.truediv: lambda builder, a, b: [builder.fdiv(part, *b) for part in a],
}
_WORD_INSTRUCTIONS = {
    operator.add: "add",
    operator.xor: "xor",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.lshift: "shl",
    operator.rshift: "lshr",
}


def _word_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _WORDS:
        return value
    return _splat(builder, context.cast(builder, value, kind, types.uint32))


def _define_operator(operation: Any) -> None:
    def result_kind(a: Any, b: Any) -> Any:
        if _WORDS in (a, b):
            return _WORDS
        if isinstance(a, _LanesType) or isinstance(b, _LanesType):
            return _COMPLEX if _is_complex(a, b) else _REAL
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if signature.return_type != _WORDS:
            return _emitter(_ARITHMETIC[operation])(context, builder, signature, values)
        pairs = zip(signature.args, values, strict=True)
        instruction = getattr(builder, _WORD_INSTRUCTIONS[operation])
        return instruction(*(_word_vector(context, builder, *pair) for pair in pairs))

    for form in (operation, getattr(operator, "i" + operation.__name__.rstrip("_"))):
        type_callable(form)(lambda context: result_kind)
        lower_builtin(form, _LanesType, _LanesType)(generate)
        lower_builtin(form, _LanesType, types.Number)(generate)
        lower_builtin(form, types.Number, _LanesType)(generate)


for _operation in _ARITHMETIC | _WORD_INSTRUCTIONS:
    _define_operator(_operation)


def _unary(result: Any, emit: Callable[..., list[Any]]) -> Any:
    return intrinsic(lambda _, a: (result(a), _emitter(emit)))


def _binary(result: Any, emit: Callable[..., list[Any]]) -> Any:
    return intrinsic(lambda _, a, b: (result(a, b), _emitter(emit)))


def _conversion(source: Any, result: Any, emit: Callable[[Any, Any], Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *values)

    return intrinsic(lambda _, a: (result(source), generate))


def _extreme(comparison: str) -> Any:
    return _binary(
        _REAL,
        lambda builder, a, b: [builder.select(builder.fcmp_ordered(comparison, *a, *b), *a, *b)],
    )


def _rolled(shift: int) -> Any:
    order = _INTS([(lane + shift) % WIDTH for lane in range(WIDTH)])
    return _unary(_COMPLEX, lambda builder, a: [builder.shuffle_vector(p, p, order) for p in a])


def _sum(builder: Any, parts: list[Any]) -> list[Any]:
    single = ir.FloatType()
    name = "vector.reduce.fadd.v16f32"
    return [
        _llvm(builder, name, single(0), part, result=single, fastmath=("reassoc",))
        for part in parts
    ]


real = _unary(_REAL, lambda builder, a: a[:1])
imag = _unary(_REAL, lambda builder, a: a[1:])
conj = _unary(_COMPLEX, lambda builder, a: [a[0], builder.fneg(a[1])])
times_j = _unary(_COMPLEX, lambda builder, a: [builder.fneg(a[1]), a[0]])
power = _unary(
    _REAL, lambda builder, a: _multiply_add(builder, [builder.fmul(a[0], a[0])], a[1:], a[1:])
)
sqrt = _unary(_REAL, lambda builder, a: [_llvm(builder, "sqrt.v16f32", *a)])
nearest = _unary(_REAL, lambda builder, a: [_llvm(builder, "rint.v16f32", *a)])
#: pair(re, im) is complex lanes; either part may be a plain number.
pair = _binary(_COMPLEX, lambda builder, a, b: a + b)
#: Lane i takes the value of lane i - 1, or i + 1, cyclically.
roll_up, roll_down = _rolled(-1), _rolled(1)
minimum, maximum = _extreme("<"), _extreme(">")

to_words = _conversion(_REAL, _WORDS, lambda builder, a: builder.fptosi(a, _INTS))
from_words = _conversion(_WORDS, _REAL, lambda builder, a: builder.sitofp(a, _FLOATS))
to_bits = _conversion(_REAL, _WORDS, lambda builder, a: builder.bitcast(a, _INTS))
from_bits = _conversion(_WORDS, _REAL, lambda builder, a: builder.bitcast(a, _FLOATS))
count_ones = _conversion(
    _WORDS, _WORDS, lambda builder, a: _llvm(builder, "ctpop.v16i32", a, result=_INTS)
)
reverse_bits = _conversion(
    types.uint32, types.uint32, lambda builder, a: _llvm(builder, "bitreverse.i32", a, result=_INT)
)


@intrinsic
def lane_index(_: Any) -> Any:
    """0, 1, ..., 15 as real lanes."""
    return _REAL(), lambda *_: _FLOATS([float(lane) for lane in range(WIDTH)])


@intrinsic
def multiply_add(_: Any, total: Any, a: Any, b: Any) -> Any:
    """total + a * b, fused."""
    result = _COMPLEX if _is_complex(total, a, b) else _REAL
    return result(total, a, b), _emitter(_multiply_add)


@intrinsic
def lane_sum(_: Any, a: Any) -> Any:
    """The sum over the lanes, as a plain number."""
    return (types.complex64 if a == _COMPLEX else types.float32)(a), _emitter(_sum)


def _addresses(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> list[Any]:
    data = context.make_array(kind)(context, builder, array).data
    start = builder.mul(row, row.type(2 * WIDTH))
    offsets = (start, builder.add(start, row.type(WIDTH)))
    return [builder.bitcast(builder.gep(data, [o]), _FLOATS.as_pointer()) for o in offsets]


def _is_tile(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.dtype == types.float32 and kind.layout == "C"


@intrinsic
def load(_: Any, tile: Any, row: Any) -> Any:
    """Read a row of a tile as complex lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = _addresses(context, builder, tile, *values)
        return cgutils.make_anonymous_struct(builder, [builder.load(a, align=4) for a in addresses])

    return (_COMPLEX(tile, types.intp), generate) if _is_tile(tile) else None


@intrinsic
def store(_: Any, tile: Any, row: Any, value: Any) -> Any:
    """Write complex lanes to a row of a tile."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, index, lanes = values
        addresses = _addresses(context, builder, tile, array, index)
        for address, part in zip(addresses, _parts(context, builder, _COMPLEX, lanes), strict=True):
            builder.store(part, address, align=4)
        return context.get_dummy_value()

    return (types.none(tile, types.intp, _COMPLEX), generate) if _is_tile(tile) else None
