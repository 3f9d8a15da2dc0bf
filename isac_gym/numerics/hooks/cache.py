"""Compiled kernels on disk."""

import inspect
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from isac_gym.digests import digest

SETTINGS: Any = numba.config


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
