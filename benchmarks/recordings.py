"""Speed of replay, and the time and peak memory of `isac-gym dataset`.

python benchmarks/recordings.py [--scenarios 20000 200000]
"""

import argparse
import time
from pathlib import Path
from statistics import median
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any

import command
import gymnasium as gym
import numpy as np

from isac_gym.jobs.recordings import episode_dataset, join_recordings

ROUNDS = 5


def single_rate(env: gym.Env, steps: int = 100_000) -> float:
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
    env.reset(seed=0)
    start = time.perf_counter()
    for action in actions:
        if env.step(action)[3]:
            env.reset()
    return steps / (time.perf_counter() - start)


def vector_rate(envs: gym.vector.VectorEnv, steps: int = 100_000) -> float:
    """The calls in which the envs only reset are timed, and not counted as steps."""
    shape = steps // envs.num_envs, envs.num_envs
    actions = np.random.default_rng(0).integers(envs.single_action_space.n, size=shape)
    envs.reset(seed=0)
    played = 0
    start = time.perf_counter()
    for batch in actions:
        played += "vector_reward" in envs.step(batch)[4]
    return played * envs.num_envs / (time.perf_counter() - start)


def report_rate(name: str, measure: Any, env: Any) -> None:
    print(f"{name:<32}{median(measure(env) for _ in range(ROUNDS)):>12,.0f} steps/s")


def report_dataset(scenarios: int) -> None:
    with TemporaryDirectory() as directory:
        path = Path(directory, "dataset.parquet")
        arguments = "dataset", "--scenarios", scenarios, "--out", path
        seconds, peak_bytes = command.measure(*arguments, stdout=DEVNULL)
        print(
            f"dataset, {scenarios:>9,} scenarios: {seconds:6.1f} s, "
            f"peak memory {peak_bytes / 1e6:.0f} MB, file {path.stat().st_size / 1e6:.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", type=int, nargs="*", default=[20_000, 200_000])
    sizes = parser.parse_args().scenarios

    # Copies give the memory traffic of 1,200 episodes without the time to simulate them.
    recording = join_recordings([episode_dataset(4, workers=1)] * 300)
    for name in ("Replay", "Switching"):
        env_id = f"ISACWaveform{name}-v0"
        report_rate(f"{name}, single", single_rate, gym.make(env_id, recording=recording))
        for num_envs in (16, 64, 256):
            envs = gym.make_vec(env_id, num_envs, recording=recording)
            report_rate(f"{name}, {num_envs} envs", vector_rate, envs)
    for scenarios in sizes:
        report_dataset(scenarios)


if __name__ == "__main__":
    main()
