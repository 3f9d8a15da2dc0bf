"""Simulation cut into independent jobs, whose results survive an interruption."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from isac_gym import simulation
from isac_gym.config import Config
from isac_gym.envs.storage import load_recording, save_recording
from isac_gym.jobs.workers import run_jobs
from isac_gym.simulation.outcome import Recording

#: About a second of simulation: little to lose, yet far more than a job's overhead.
SHARD_STEPS = 500


@dataclass(frozen=True, eq=False)
class Shard:
    """Whole `episodes`, or else single steps: of the given `scenarios`, or of sampled ones."""

    config: Config
    #: The fingerprint where the run started. It covers the simulator version too.
    physics: str
    episodes: bool
    seeds: NDArray[np.uint64]
    scenarios: NDArray[np.float64] | None

    @property
    def file_name(self) -> str:
        """A digest of all that the result depends on, so a file of this name can be trusted."""
        given = b"sampled" if self.scenarios is None else self.scenarios.tobytes()
        kind = f"{self.physics} {self.episodes} {len(self.seeds)} ".encode()
        return hashlib.sha256(kind + self.seeds.tobytes() + given).hexdigest()[:32] + ".parquet"

    def simulate(self) -> Recording:
        if (here := simulation.physics_fingerprint(self.config)) != self.physics:
            raise ValueError(
                f"a worker has other physics ({here}) than this run ({self.physics}); "
                "install the same isac-gym, and the same custom waveforms, on every machine"
            )
        if self.episodes:
            return simulation.record_episodes(self.seeds, self.config)
        scenarios = self.scenarios
        if scenarios is None:
            scenarios = simulation.sample_scenarios(self.seeds, self.config)
        return simulation.record_scenarios(scenarios, self.seeds, self.config)


def plan_shards(
    config: Config,
    seeds: NDArray[np.uint64],
    episodes: bool = False,
    scenarios: NDArray[np.float64] | None = None,
) -> list[Shard]:
    """The cuts do not depend on the workers, or on how many seeds follow."""
    size = max(SHARD_STEPS // config.episode_steps, 1) if episodes else SHARD_STEPS
    cuts = (slice(start, start + size) for start in range(0, len(seeds), size))
    physics = simulation.physics_fingerprint(config)
    return [
        Shard(config, physics, episodes, seeds[cut], None if scenarios is None else scenarios[cut])
        for cut in cuts
    ]


def run_shards(
    shards: Sequence[Shard], directory: Path, workers: int | None, scheduler: str | None
) -> Iterator[Recording]:
    """Simulate each shard that `directory` lacks and keep it there; then read all, in order."""
    missing = [shard for shard in shards if not _is_intact(directory / shard.file_name)]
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
