"""How this package calls Numba: serial kernels that release the GIL, with a safe disk cache."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from platformdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_COMPILED_SOURCES = (
    "numerics/*.py",
    "cell/*.py",
    "phy/*.py",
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
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk where that is possible."""
    settings: Any = numba.config
    others_cache, settings.CACHE_DIR = settings.CACHE_DIR, str(_CACHE)
    try:
        return numba.njit(cache=os.access(_CACHE, os.W_OK), **_OPTIONS)(function)
    finally:
        settings.CACHE_DIR = others_cache


def inline(function: Function) -> Function:
    """Compile a few operations that belong inside their caller's loop. Only kernels call it."""
    return numba.njit(forceinline=True, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function)


def stage(function: Function) -> Function:
    """Compile a step of a kernel. It allocates nothing, so it skips Numba's reference counting."""
    return numba.njit(_nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function)
