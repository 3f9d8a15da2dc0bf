"""How lanes compile: their Numba types, and the LLVM vector instructions of each operation.

Kernels use `lanes.py`, which says what the operations mean. Only a new operation needs this file.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import binding, ir
from numba import TypingError, config, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

#: The most lanes on any processor. Whatever shapes a result is sized by this, never by WIDTH.
GRAIN = 16


def _width() -> int:
    """As many lanes as fill one register, or its 16 would not hold a butterfly on AVX2."""
    chosen = getattr(config, "CPU_FEATURES")  # noqa: B009 - its stubs lack it.
    features = binding.get_host_cpu_features().flatten() if chosen is None else chosen
    return GRAIN if "+avx512f" in features else GRAIN // 2


WIDTH = _width()
Function = TypeVar("Function", bound=Callable[..., Any])
#: A value in LLVM: one vector, or the real and the imaginary vector of complex lanes.
Parts = list[Any]
REAL_ONLY = "{} takes real lanes: use real() or power() on complex ones"

INT = ir.IntType(32)
FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
INTS = ir.VectorType(INT, WIDTH)


class _LanesType(types.Type):
    def __init__(self, kind: str) -> None:
        super().__init__(f"{kind}_lanes")


REAL, COMPLEX, WORDS = _LanesType("real"), _LanesType("complex"), _LanesType("word")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        forms = {REAL: FLOATS, COMPLEX: ir.LiteralStructType([FLOATS, FLOATS]), WORDS: INTS}
        super().__init__(manager, kind, forms[kind])


def compiled_as(typer: Callable[..., Any], generate: Any) -> Callable[[Function], Function]:
    """In kernels, the decorated function is `generate`, and `typer` gives its result's type."""

    def attach(function: Function) -> Function:
        type_callable(function)(lambda context: typer)
        lower_builtin(function, types.VarArg(types.Any))(generate)
        return function

    return attach


def on_parts(emit: Callable[..., Parts]) -> Callable[..., Any]:
    """Turn `emit(builder, *parts of each argument) -> parts` into Numba's code generator."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        as_words = WORDS in signature.args
        pairs = zip(signature.args, values, strict=True)
        parts = emit(builder, *(_parts(context, builder, *pair, as_words) for pair in pairs))
        return parts[0] if len(parts) == 1 else cgutils.make_anonymous_struct(builder, parts)

    return generate


def _parts(context: Any, builder: Any, kind: Any, value: Any, as_words: bool = False) -> Parts:
    if kind in (REAL, WORDS):
        return [value]
    if kind == COMPLEX:
        return [builder.extract_value(value, part) for part in (0, 1)]
    if isinstance(kind, types.Complex):
        value = context.cast(builder, value, kind, types.complex64)
        return [_splat(builder, builder.extract_value(value, part)) for part in (0, 1)]
    element = types.uint32 if as_words else types.float32
    return [_splat(builder, context.cast(builder, value, kind, element))]


def _splat(builder: Any, scalar: Any) -> Any:
    vector = ir.VectorType(scalar.type, WIDTH)(None)
    first = builder.insert_element(vector, scalar, INT(0))
    return builder.shuffle_vector(first, vector, INTS(None))


def widest(*kinds: Any) -> Any:
    """The type of the result of arithmetic on these."""
    if WORDS in kinds:
        return WORDS
    return COMPLEX if any(k == COMPLEX or isinstance(k, types.Complex) for k in kinds) else REAL


def from_real(name: str, result: Any, *kinds: Any) -> Any:
    """The `result` type of a function that takes no complex argument."""
    if widest(*kinds) == COMPLEX:
        raise TypingError(REAL_ONLY.format(name))
    return result


def llvm(builder: Any, name: str, *values: Any, result: Any = FLOATS, **flags: Any) -> Any:
    """Call one of LLVM's intrinsics. `{n}` in its name is the number of lanes."""
    signature = ir.FunctionType(result, [value.type for value in values])
    name = f"llvm.{name}".format(n=WIDTH)
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, name), values, **flags
    )


def multiply_add(builder: Any, total: Parts, a: Parts, b: Parts) -> Parts:
    parts: list[Any] = [*total, None, None][: max(len(total), len(a), len(b))]
    for i, left in enumerate(a):
        for j, right in enumerate(b):
            factor = builder.fneg(left) if i and j else left
            if parts[i ^ j] is None:
                parts[i ^ j] = builder.fmul(factor, right)
            else:
                parts[i ^ j] = llvm(builder, "fmuladd.v{n}f32", factor, right, parts[i ^ j])
    return parts


def select(comparison: str) -> Callable[..., Parts]:
    return lambda builder, a, b: [builder.select(builder.fcmp_ordered(comparison, *a, *b), *a, *b)]


def roll(shift: int) -> Callable[..., Parts]:
    order = INTS([(lane - shift) % WIDTH for lane in range(WIDTH)])
    return lambda builder, a: [builder.shuffle_vector(part, part, order) for part in a]


def lane_sum(builder: Any, parts: Parts) -> Parts:
    single, name = ir.FloatType(), "vector.reduce.fadd.v{n}f32"
    return [llvm(builder, name, single(0), p, result=single, fastmath=("reassoc",)) for p in parts]


def exceeding(builder: Any, a: Parts, b: Parts) -> Parts:
    mask = builder.bitcast(builder.fcmp_ordered(">", *a, *b), ir.IntType(WIDTH))
    return [builder.zext(mask, ir.IntType(64))]


def is_tile(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.dtype == types.float32 and kind.layout == "C"


def load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    addresses = _addresses(context, builder, signature, values)
    return cgutils.make_anonymous_struct(builder, [builder.load(a, align=4) for a in addresses])


def store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    parts = _parts(context, builder, signature.args[2], values[2])
    addresses = _addresses(context, builder, signature, values)
    for address, part in zip(addresses, [*parts, FLOATS(None)], strict=False):
        builder.store(part, address, align=4)
    return context.get_dummy_value()


def load_real(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(*_addresses(context, builder, signature, values, 1, 1), align=4)


def store_real(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], *_addresses(context, builder, signature, values, 1, 1), align=4)
    return context.get_dummy_value()


def _addresses(
    context: Any, builder: Any, signature: Any, values: Any, step: int = 2 * WIDTH, count: int = 2
) -> Parts:
    """Of `count` vectors, from `step` floats times the index that is the second argument."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    start = builder.mul(index, index.type(step))
    offsets = [builder.add(start, index.type(WIDTH * vector)) for vector in range(count)]
    if context.enable_boundscheck:
        for end in (start, builder.add(start, index.type(WIDTH * count - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return [builder.bitcast(builder.gep(array.data, [o]), FLOATS.as_pointer()) for o in offsets]


def _add(builder: Any, a: Parts, b: Parts) -> Parts:
    return [*map(builder.fadd, a, b), *a[len(b) :], *b[len(a) :]]


_ARITHMETIC: dict[Any, Callable[..., Parts]] = {
    operator.add: _add,
    operator.sub: lambda builder, a, b: _add(builder, a, [builder.fneg(part) for part in b]),
    operator.mul: lambda builder, a, b: multiply_add(builder, [], a, b),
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


def _define_operator(operation: Any) -> None:
    def result_kind(a: Any, b: Any) -> Any:
        if not isinstance(a, _LanesType) and not isinstance(b, _LanesType):
            return None
        divisors = [b] if operation is operator.truediv else []
        return from_real("a divisor", widest(a, b), *divisors)

    @on_parts
    def generate(builder: Any, a: Parts, b: Parts) -> Parts:
        if a[0].type == INTS:
            return [getattr(builder, _WORD_INSTRUCTIONS[operation])(*a, *b)]
        return _ARITHMETIC[operation](builder, a, b)

    for form in (operation, getattr(operator, "i" + operation.__name__.rstrip("_"))):
        type_callable(form)(lambda context: result_kind)
        lower_builtin(form, _LanesType, _LanesType)(generate)
        lower_builtin(form, _LanesType, types.Number)(generate)
        lower_builtin(form, types.Number, _LanesType)(generate)


for _operation in _ARITHMETIC | _WORD_INSTRUCTIONS:
    _define_operator(_operation)
