"""`isac-gym dataset`: recordings of many scenarios or episodes, in memory or in a file."""

from collections.abc import Iterator
from itertools import islice

from isac_gym.config.serial import ConfigLike
from isac_gym.envs.storage import check_writable_as, write_recordings
from isac_gym.files import StrPath
from isac_gym.jobs.outputs import claim_file
from isac_gym.jobs.recordings import (
    episode_dataset,
    join_recordings,
    plan_dataset,
    scenario_dataset,
    simulate_scenarios,
)
from isac_gym.jobs.shards import run_shards
from isac_gym.simulation.outcome import Recording

__all__ = ["episode_dataset", "scenario_dataset", "simulate_scenarios", "write_dataset"]

#: A Parquet writer holds metadata for each row group, so many small ones would add up.
_SHARDS_PER_ROW_GROUP = 16


def write_dataset(
    path: StrPath,
    count: int,
    seed: int = 0,
    config: ConfigLike = None,
    *,
    episodes: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    record: str | None = None,
) -> None:
    """Write `count` scenarios, or `episodes`, as Parquet or CSV without holding them in memory.

    Until the file is whole, finished shards wait in `<path>.shards`, so the same call resumes.
    A `record` of the run is saved as `<path>.run.toml`.
    """
    shards = plan_dataset(count, episodes, seed, config)
    check_writable_as(path, episodes and shards[0].config.control is not None)
    with claim_file(path, record, overwrite) as directory:
        parts = run_shards(shards, directory, workers, scheduler)
        write_recordings(_row_groups(parts), path, overwrite)


def _row_groups(parts: Iterator[Recording]) -> Iterator[Recording]:
    while group := list(islice(parts, _SHARDS_PER_ROW_GROUP)):
        yield join_recordings(group)
