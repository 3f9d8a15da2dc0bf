"""Every use of Numba's internals, and what it buys. pyproject.toml bounds the version for them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

SETTINGS: Any = numba.config


class _Fragment(JITCodeLibrary):
    """LLVM code that is only ever linked into a kernel, so needs no machine code of its own."""

    codegen: Any = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class StageCompiler(Compiler):
    """Numba optimises and assembles a function again in each of its callers, up to the kernel.

    Doing that once, in the kernel, saves a third of the time to compile.
    """

    def compile_extra(self, function: Any) -> Any:
        state: Any = self.state
        state.library = _Fragment(state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class KernelCompiler(Compiler):
    """The compiler makes millions of objects, and collecting them takes a tenth of its time."""

    def compile_extra(self, function: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


def ignore_constants(compiled: Any) -> None:
    """Numba would compile a callee again for every constant passed to it: 15% more time."""
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: template([*map(types.unliteral, args)], kws)


@contextmanager
def caching_in(directory: Path) -> Iterator[None]:
    """Functions decorated meanwhile keep their code there, and other packages' do not."""
    others, SETTINGS.CACHE_DIR = SETTINGS.CACHE_DIR, str(directory)
    try:
        yield
    finally:
        SETTINGS.CACHE_DIR = others


def survive_a_full_disk(compiled: Any) -> None:
    """A cache that cannot be written must not stop the program."""
    save = compiled._cache.save_overload
    compiled._cache.save_overload = lambda *arguments: _unless_it_fails(save, *arguments)


def _unless_it_fails(save: Any, *arguments: Any) -> None:
    with suppress(OSError):
        save(*arguments)
