"""How this package calls Numba: serial kernels that release the GIL, with a safe disk cache."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba import types
from platformdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_COMPILED_SOURCES = (
    "numerics/*.py",
    "cell/*.py",
    "phy/**/*.py",
    "objectives/scores.py",
    "metrics.py",
    "scenario.py",
    "scene.py",
)


def _cache_directory() -> Path:
    # Numba notices an edit to a kernel's own file only, not to a callee's. One directory for each
    # state of all the sources cannot go stale, and leaves the installation read-only.
    digest = hashlib.sha256()
    for pattern in _COMPILED_SOURCES:
        for source in sorted(_PACKAGE.glob(pattern)):
            digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("isac-gym")
    directory = Path(root) / digest.hexdigest()[:16]
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
    return directory


_CACHE = _cache_directory()


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    # Numba would compile a callee again for every constant passed to it.
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: template([*map(types.unliteral, args)], kws)
    return compiled


def kernel(function: Function) -> Function:
    """Compile a function that may allocate and that Python may call. Cached on disk if possible."""
    settings: Any = numba.config
    others_cache, settings.CACHE_DIR = settings.CACHE_DIR, str(_CACHE)
    try:
        compiled: Any = _compile(function, cache=os.access(_CACHE, os.W_OK))
    finally:
        settings.CACHE_DIR = others_cache
    save = compiled._cache.save_overload

    def save_unless_the_disk_is_full(*arguments: Any) -> None:
        with suppress(OSError):
            save(*arguments)

    compiled._cache.save_overload = save_unless_the_disk_is_full
    return compiled


def stage(function: Function) -> Function:
    """Compile a step that only kernels call. It allocates nothing, so it counts no references."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


def inline(function: Function) -> Function:
    """Compile a stage that belongs inside its caller's loop."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)
