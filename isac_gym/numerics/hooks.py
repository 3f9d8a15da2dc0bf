"""Every use of Numba's internals, and what it buys. pyproject.toml bounds the version for them."""

import gc
import inspect
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult, Flags
from numba.core.serialize import dumps
from numba.core.targetconfig import ConfigStack

from isac_gym.digests import digest

SETTINGS: Any = numba.config


class _Library(JITCodeLibrary):
    """Numba optimises each function, then the module cheaply, then fully. The last is enough."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Fragment(_Library):
    """LLVM code that is only ever linked into a kernel, so needs no machine code of its own.

    Numba would link, optimise and assemble it again in each of its callers, up to the kernel.
    """

    codegen: Any = SimpleNamespace(set_env=lambda name, environment: None)

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        whole, reached = _Fragment(self._codegen, self.name), [self]
        for fragment in reached:
            whole._final_module.link_in(fragment._final_module, preserve=True)
            for callee in fragment._linking_libraries:
                if not isinstance(callee, _Fragment):
                    whole.add_linking_library(callee)
                elif callee not in reached:
                    reached.append(callee)
        for callee in dict.fromkeys(whole._linking_libraries):
            whole._final_module.link_in(callee._get_module_for_linking(), preserve=True)
        return JITCodeLibrary._get_module_for_linking(whole)


def _new_library(codegen: Any, name: str) -> _Library:
    """A fragment for whatever Python cannot call: our stages, and Numba's own routines."""
    return (_Fragment if ConfigStack().top().no_cpython_wrapper else _Library)(codegen, name)


_DEFAULT_FLAGS = Flags().values()


def _flag_values(flags: Any) -> dict[str, Any]:
    """Numba compares these at every operation that it types, and reads them one by one."""
    return _DEFAULT_FLAGS | flags._values


@contextmanager
def _replacing(owner: Any, name: str, value: Any) -> Iterator[None]:
    usual = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, usual)


class KernelCompiler(Compiler):
    """Uses the above, which compile sooner, and then puts back Numba's own.

    The compiler also makes millions of objects, and collecting them meanwhile would add a tenth.
    """

    def compile_extra(self, function: Any) -> Any:
        state: Any = self.state
        collecting = gc.isenabled()
        gc.disable()
        try:
            with (
                _replacing(state.targetctx.codegen(), "_library_class", _new_library),
                _replacing(Flags, "values", _flag_values),
            ):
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
