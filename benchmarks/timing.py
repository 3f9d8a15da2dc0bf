"""How the benchmarks time a call, and print their tables."""

import os
import statistics
import sys
import time

#: What holds Numba, torch, MKL, NumPy and OpenBLAS to AVX2 on a wider processor.
_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt,+sse4.2,+f16c",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}


#: The allocator settings under which Sionna runs fastest.
SIONNA_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": "2000000000", "MALLOC_TRIM_THRESHOLD_": "4000000000"}


def median_s(call, prepare=lambda: None, budget_s=0.5):
    """The median wall time of `call`, after one warm-up. `prepare` runs untimed before each."""
    prepare()
    call()
    times, deadline = [], time.perf_counter() + budget_s
    while len(times) < 5 or time.perf_counter() < deadline:
        prepare()
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def steps_per_s(env, steps):
    """Of a single or vector env, with random actions. Resets are timed, and are not steps."""
    import numpy as np

    count = getattr(env, "num_envs", None)
    choices = getattr(env, "single_action_space", env.action_space).n
    shape = (max(steps // count, 101), count) if count else steps
    actions = np.random.default_rng(0).integers(choices, size=shape)
    actions = actions if count else actions.tolist()
    env.reset(seed=0)
    played, ended, start = 0, False, time.perf_counter()
    if count:
        for batch in actions:
            played += count * (not ended)
            ended = env.step(batch)[3][0]  # The envs began together, so they end together.
    else:
        played = steps
        for action in actions:
            if env.step(action)[3]:
                env.reset()
    return played / (time.perf_counter() - start)


def on_one_core(**settings):
    """Start again with these environment variables, one thread and, given `--avx2`, only AVX2.

    Call it before importing NumPy, Numba or torch.
    """
    settings["OMP_NUM_THREADS"] = "1"
    if "--avx2" in sys.argv:
        settings |= _AVX2
    if any(os.environ.get(name) != value for name, value in settings.items()):
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | settings)


def row(*cells):
    print(
        "| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )


def heading(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))
