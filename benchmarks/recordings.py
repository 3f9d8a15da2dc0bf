"""Speed of replay, and the time and peak memory of `isac-gym dataset`.

python benchmarks/recordings.py [--scenarios 20000 200000]
"""

import argparse
from pathlib import Path
from statistics import median
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any

import command
import gymnasium as gym
from timing import steps_per_s

from isac_gym.jobs.recordings import episode_dataset, join_recordings

ROUNDS, STEPS = 5, 100_000


def report_rate(name: str, env: Any) -> None:
    print(f"{name:<32}{median(steps_per_s(env, STEPS) for _ in range(ROUNDS)):>12,.0f} steps/s")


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
        report_rate(f"{name}, single", gym.make(env_id, recording=recording))
        for num_envs in (16, 64, 256):
            envs = gym.make_vec(env_id, num_envs, recording=recording)
            report_rate(f"{name}, {num_envs} envs", envs)
    for scenarios in sizes:
        report_dataset(scenarios)


if __name__ == "__main__":
    main()
