"""Numba's compiler, less what this package's code does not need."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba import types
from numba.core.compiler import Compiler, Flags
from numba.core.typed_passes import NativeLowering, NopythonRewrites
from numba.core.typing.npydecl import NumpyRulesArrayOperator
from numba.core.untyped_passes import InlineClosureLikes

from isac_gym.numerics.hooks.linking import new_library
from isac_gym.numerics.hooks.lowering import Lowering

_DEFAULT_FLAGS = Flags().values()
_type_array_operator = NumpyRulesArrayOperator.generic
#: They speed up closures and expressions of whole arrays, which kernels do without.
_IDLE_PASSES = (InlineClosureLikes, NopythonRewrites)


def _flag_values(flags: Any) -> dict[str, Any]:
    """Numba compares these at every operation that it types, and reads them one by one."""
    return _DEFAULT_FLAGS | flags._values


def _type_if_array(template: Any, args: Any, kws: Any) -> Any:
    """Numba would search NumPy's loops for each operator on plain numbers, and drop the result."""
    if any(isinstance(each, types.ArrayCompatible) for each in args):
        return _type_array_operator(template, args, kws)
    return None


@contextmanager
def _replacing(owner: Any, name: str, value: Any) -> Iterator[None]:
    usual = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, usual)


def _with_deep_stack(function: Any) -> Any:
    """CPython maps its stack in 16 kB pieces, and unmaps each on return. A compiler's recursion
    crosses their edges 100,000 times, but not if one large frame has made a large piece.
    """
    function.__code__ = function.__code__.replace(co_stacksize=2**16)
    return function


class KernelCompiler(Compiler):
    """Uses the hooks, which compile sooner, and then puts back Numba's own.

    Numba makes millions of objects, so they are collected once, when a function is done.
    """

    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0] not in _IDLE_PASSES]
        return [pipeline]

    @_with_deep_stack
    def compile_extra(self, function: Any) -> Any:
        state: Any = self.state
        collecting = gc.isenabled()
        gc.disable()
        try:
            with (
                _replacing(state.targetctx.codegen(), "_library_class", new_library),
                _replacing(Flags, "values", _flag_values),
                _replacing(NativeLowering, "lowering_class", Lowering),
                _replacing(NumpyRulesArrayOperator, "generic", _type_if_array),
            ):
                return super().compile_extra(function)
        finally:
            gc.collect(0)
            if collecting:
                gc.enable()


def ignore_constants(compiled: Any) -> None:
    """Numba would compile a callee again for every constant passed to it: 15% more time."""
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: template([*map(types.unliteral, args)], kws)
