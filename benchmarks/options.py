"""What each option costs, in default steps, and what the first step takes to compile.

    python benchmarks/options.py [--avx2]

Each figure is the mean over sampled cells and waveforms of a step's best time in five.
"""

from timing import heading, on_one_core, row

on_one_core()

import os  # noqa: E402
import subprocess  # noqa: E402
import sys  # noqa: E402
import tempfile  # noqa: E402
import time  # noqa: E402

import gymnasium as gym  # noqa: E402
import numpy as np  # noqa: E402

import isac_gym  # noqa: E402

ID, CELLS, REPEATS = "ISACWaveform-v0", 24, 5
OPTIONS = (
    {"detection": True},
    {"detection": True, "array_elements": 8},
    {"equalizer": "lmmse"},
    {"equalizer": "ep"},
    {"amplifier": "rapp"},
    {"subcarrier_spacing_hz": 120e3},
    {"coding": "ldpc"},
)


def step_s(env):
    actions = [isac_gym.Action(name) for name in isac_gym.Config().waveforms]
    times = np.empty((REPEATS, CELLS, len(actions)))
    for repeat, cell, action in np.ndindex(times.shape):
        env.reset(seed=5000 + cell)
        start = time.perf_counter()
        env.step(actions[action])
        times[repeat, cell, action] = time.perf_counter() - start
    return times.min(axis=0).mean()


def first_step_s(cache):
    program = f"import gymnasium as gym, isac_gym; e = gym.make('{ID}'); e.reset(); e.step(0)"
    start = time.perf_counter()
    settings = os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, "-c", program], env=settings, check=True)
    return time.perf_counter() - start


def main():
    heading("Step", "ms", "Default steps")
    default_s = step_s(gym.make(ID))
    row("Default", 1e3 * default_s, 1.0)
    envs = {", ".join(f"{k}={v!r}" for k, v in o.items()): gym.make(ID, **o) for o in OPTIONS}
    # With energy to spare, so that every step is sent.
    envs["ISACControl-v0"] = gym.make("ISACControl-v0", store_j=100)
    for name, env in envs.items():
        seconds = step_s(env)
        row(f"`{name}`", 1e3 * seconds, seconds / default_s)
    heading("From import to the first step", "Seconds")
    with tempfile.TemporaryDirectory() as cache:
        row("Compiling", first_step_s(cache))
        row("Compiled before", first_step_s(cache))


if __name__ == "__main__":
    main()
