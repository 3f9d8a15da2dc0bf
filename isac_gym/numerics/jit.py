"""How this package calls Numba. Compiled code is serial and releases the GIL.

A `kernel` is where Python enters compiled code, so it checks its arguments. A `stage` is one step
of a kernel, and checks nothing there. Called from Python, a stage runs as the Python that it is:
slowly, with NumPy's errors, and under a debugger if you like.
"""

import inspect
import os
import warnings
from collections.abc import Callable
from functools import singledispatch
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import overload
from platformdirs import user_cache_dir

from isac_gym.digests import PACKAGE, source_digest
from isac_gym.numerics.hooks.cache import SETTINGS, cache_in
from isac_gym.numerics.hooks.compiler import KernelCompiler, ignore_constants

Function = TypeVar("Function", bound=Callable[..., Any])

#: All that a kernel of this package can call or take a constant from.
_COMPILED = (
    "numerics",
    "cell",
    "phy",
    "objectives",
    "services",
    "simulation/summary.py",
    "metrics.py",
    "scenario.py",
    "scene.py",
)
_COMMON = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "forceinline": False,
    "pipeline_class": KernelCompiler,
}
_KERNEL = _COMMON | {"_nrt": True, "boundscheck": True}
#: A stage allocates nothing, so it need not count references to its arrays.
_STAGE: Any = _COMMON | {"_nrt": False, "no_cpython_wrapper": True, "boundscheck": False}

if SETTINGS.DISABLE_JIT:
    warnings.warn(
        "NUMBA_DISABLE_JIT is set, so isac-gym simulates in plain Python, and a step takes many "
        "seconds in place of a millisecond. Unset it unless you are debugging a kernel.",
        RuntimeWarning,
        stacklevel=2,
    )


_CACHE = Path(
    os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("isac-gym"),
    source_digest(*(PACKAGE / part for part in _COMPILED)),
)


def _compile(function: Function, **options: Any) -> Any:
    compiled: Any = numba.njit(**options)(function)
    ignore_constants(compiled)
    return compiled


def _in_python(function: Function) -> Any:
    """Integers wrap around in silence, as they do when compiled."""
    return np.errstate(over="ignore")(function)


def kernel(function: Function) -> Function:
    """Compile a function that may allocate and that Python calls. Cached on disk if possible.

    Its own indexing is checked. It must check whatever else the stages below it rely on. Kernels
    call stages, which compiles faster than calling kernels; `kernel(a_stage)` serves Python too.
    """
    function = inspect.unwrap(function)
    if SETTINGS.DISABLE_JIT:
        return _in_python(function)
    compiled = _compile(function, **_KERNEL)
    cache_in(_CACHE, compiled)
    return compiled


def stage(function: Function, **options: Any) -> Function:
    """A step that allocates nothing. It is compiled when a kernel calls it."""
    plain = _in_python(function)
    if not SETTINGS.DISABLE_JIT:
        plain.compiled = _compile(function, **_STAGE | options)
        plain._numba_type_ = numba.typeof(plain.compiled)
    return plain


def inline(function: Function) -> Function:
    """A stage that belongs inside its caller's loop."""
    return stage(function, forceinline=True)


def allocating(function: Function) -> Function:
    """A stage that makes arrays."""
    return stage(function, _nrt=True)


def option(function: Callable[..., Any]) -> Any:
    """A stage with a body for each class of its first argument, a `NamedTuple` of settings.

    Add a body with `@function.register`, as for `functools.singledispatch`. Only those that are
    used are compiled.
    """
    generic = singledispatch(function)

    @overload(generic, strict=False, jit_options=_STAGE)
    def body(*kinds: Any) -> Any:
        return inspect.unwrap(generic.dispatch(kinds[0].instance_class))

    return generic
