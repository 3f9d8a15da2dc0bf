"""Every use of Numba's internals, and what it buys. pyproject.toml bounds the version for them."""

import gc
import inspect
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.serialize import dumps

from isac_gym.digests import digest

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


class _DiskCache(NullCache):
    """A file for each signature, named by all that its code depends on.

    Numba's own cache misses an edit to a callee, writes beside the installation, and stops the
    program when the disk is full.
    """

    def __init__(self, function: Any, directory: Path) -> None:
        self._function, self._directory = function, directory
        # Read now, so that a later edit cannot label the code that this process runs.
        self._source = digest(Path(inspect.getfile(function)).read_bytes())

    def _path(self, signature: Any, context: Any) -> Path:
        function = self._function
        versions = sys.version, numba.__version__, np.__version__, context.codegen().magic_tuple()
        name = digest(
            self._source, repr((function.__module__, signature, versions, SETTINGS.BOUNDSCHECK))
        )
        return self._directory / f"{function.__name__}-{name}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            parts = pickle.loads(self._path(signature, context).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        return CompileResult._rebuild(context, *parts)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # They are addresses in this process.
            return
        with suppress(OSError):
            self._directory.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self._directory) as scratch:
                draft = Path(scratch, "draft")
                draft.write_bytes(dumps(compiled._reduce()))
                draft.replace(self._path(signature, compiled.target_context))


def cache_in(directory: Path, compiled: Any) -> None:
    """`directory` must change with the source of whatever the function calls."""
    compiled._cache = _DiskCache(compiled.py_func, directory)
