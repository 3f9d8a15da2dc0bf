"""Simulation cut into independent jobs, whose results survive an interruption."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray

from isac_gym import simulation
from isac_gym.config import Config
from isac_gym.digests import SIMULATOR_SOURCE, digest
from isac_gym.envs.storage import load_recording, save_recording
from isac_gym.jobs.workers import run_jobs
from isac_gym.simulation.control import record_control
from isac_gym.simulation.outcome import Recording

#: About a second of simulation: little to lose, yet far more than a job's overhead.
SHARD_STEPS = 500
#: The pattern of a shard's name: a digest of what is simulated, and one of the simulator's source.
SHARD_FILES = "{0}-{0}.parquet".format("[0-9a-f]" * 16)


@dataclass(frozen=True, eq=False)
class Shard:
    """Whole `episodes`, or else single steps: of the given `scenarios`, or of sampled ones."""

    config: Config
    #: The fingerprint and the simulator's source where the run started.
    physics: str
    source: str
    episodes: bool
    seeds: NDArray[np.uint64]
    #: (n, 8), or n `Cell`s.
    scenarios: NDArray[Any] | None

    @cached_property
    def subject(self) -> str:
        given = joblib.hash(self.scenarios)
        return digest(self.physics, str(self.episodes), self.seeds.tobytes(), given)

    @property
    def file_name(self) -> str:
        """It covers all that the result depends on, so a file of this name can be trusted."""
        return f"{self.subject}-{self.source}.parquet"

    def simulate(self) -> Any:
        here = simulation.physics_fingerprint(self.config), SIMULATOR_SOURCE
        if here != (self.physics, self.source):
            raise ValueError(
                "a worker has other physics than this run: install the same isac-gym and custom "
                "waveforms on every machine, and start Python again after editing them"
            )
        if self.episodes and self.config.control is not None:
            return record_control(self.seeds, self.config)
        if self.episodes:
            return simulation.record_episodes(self.seeds, self.config)
        scenarios = self.scenarios
        if scenarios is None:
            scenarios = simulation.sample_scenarios(self.seeds, self.config)
        if scenarios.dtype != object:
            return simulation.record_scenarios(scenarios, self.seeds, self.config)
        outcomes = map(simulation.simulate, scenarios, map(int, self.seeds), repeat(self.config))
        metrics = np.array([np.column_stack([*each.metrics.values()]) for each in outcomes])
        closed = np.array([[cell.scenario] * 2 for cell in scenarios])
        return Recording(self.config, self.seeds, closed, metrics[:, None])


def plan_shards(
    config: Config,
    seeds: NDArray[np.uint64],
    episodes: bool = False,
    scenarios: NDArray[Any] | None = None,
) -> list[Shard]:
    """The cuts do not depend on the workers, or on how many seeds follow."""
    size = SHARD_STEPS
    if episodes:
        levels = config.control.levels if config.control else 1
        size = max(size // (config.episode_steps * levels), 1)
    cuts = (slice(start, start + size) for start in range(0, len(seeds), size))
    origin = simulation.physics_fingerprint(config), SIMULATOR_SOURCE
    return [
        Shard(config, *origin, episodes, seeds[cut], None if scenarios is None else scenarios[cut])
        for cut in cuts
    ]


def run_shards(
    shards: Sequence[Shard], directory: Path, workers: int | None, scheduler: str | None
) -> Iterator[Any]:
    """Simulate each shard that `directory` lacks and keep it there; then read all, in order."""
    missing = [shard for shard in shards if not _is_intact(directory / shard.file_name)]
    present = directory.glob(SHARD_FILES)
    outdated = {each.name[:16] for each in present if SIMULATOR_SOURCE not in each.name}
    if any(shard.subject in outdated for shard in missing):
        print(
            f"Simulating again: the simulator changed since {directory} was filled.",
            file=sys.stderr,
        )
    kept = len(shards) - len(missing)
    description = f"Simulating (resumed after {kept} shards)" if kept else "Simulating"
    for index, recording in run_jobs(Shard.simulate, missing, workers, scheduler, description):
        shard = missing[index]
        recording = replace(recording, config=shard.config)
        save_recording(recording, directory / shard.file_name, overwrite=True)
    for shard in shards:
        # The run's own config has today's scoring, and the code of any custom part.
        yield replace(load_recording(directory / shard.file_name), config=shard.config)


def _is_intact(path: Path) -> bool:
    try:
        load_recording(path)
    except (FileNotFoundError, ValueError):
        return False
    return True
