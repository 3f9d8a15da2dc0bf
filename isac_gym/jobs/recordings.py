"""Recordings of many scenarios or episodes, simulated in parallel.

The result depends on the seeds and the config alone. `workers` and `scheduler` are those of
`run_jobs`. Finished shards are kept in `directory`, if given, which any runs may share: a later
call simulates only what is missing there for its own physics and seeds.
"""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isac_gym import simulation
from isac_gym.cell import Cell
from isac_gym.checks import check_count, check_seed
from isac_gym.config.serial import ConfigLike, control_config, resolve_config
from isac_gym.files import StrPath
from isac_gym.jobs.shards import Shard, plan_shards, run_shards
from isac_gym.scenario import check_scenarios
from isac_gym.simulation.control import ControlRecording
from isac_gym.simulation.outcome import Recording

MAX_DATASET_STEPS = 10**8


def scenario_dataset(
    count: int,
    seed: int = 0,
    config: ConfigLike = None,
    *,
    directory: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Recording:
    """`count` independent scenarios, as episodes of one step."""
    return _gather(plan_dataset(count, False, seed, config), directory, workers, scheduler)


def episode_dataset(
    episodes: int,
    seed: int = 0,
    config: ConfigLike = None,
    *,
    directory: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Any:
    """The episodes that the live env plays after `reset(seed=seed)` and further `reset()`s.

    A config from `control_config` gives a `ControlRecording`, and any other a `Recording`.
    """
    return _gather(plan_dataset(episodes, True, seed, config), directory, workers, scheduler)


def simulate_scenarios(
    scenarios: ArrayLike,
    seeds: ArrayLike,
    config: ConfigLike = None,
    *,
    directory: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Recording:
    """(n, 8) scenarios or n `Cell`s as one-step episodes: row i is `simulate(z[i], seeds[i])`."""
    rows = scenarios if isinstance(scenarios, list | tuple | np.ndarray) else ()
    are_cells = np.iterable(rows) and len(rows) and all(isinstance(row, Cell) for row in rows)
    table = np.array(rows, object) if are_cells else check_scenarios(scenarios)
    check_count("the number of scenarios", len(table), 1, MAX_DATASET_STEPS)
    given = np.asarray(seeds, dtype=object)
    if given.shape != (len(table),):
        raise ValueError(f"seeds must have shape ({len(table)},); got {given.shape}")
    checked = np.array([check_seed(seed) for seed in given], np.uint64)
    shards = plan_shards(resolve_config(config), checked, scenarios=table)
    return _gather(shards, directory, workers, scheduler)


def plan_dataset(count: int, episodes: bool, seed: int, config: ConfigLike) -> list[Shard]:
    config = resolve_config(config)
    if episodes and config.control is not None:
        config = control_config(config)
    name, steps = ("episodes", config.episode_steps) if episodes else ("scenarios", 1)
    count = check_count(f"the number of {name}", count, 1, MAX_DATASET_STEPS // steps)
    return plan_shards(config, simulation.episode_seeds(check_seed(seed), count), episodes)


def _gather(
    shards: list[Shard], directory: StrPath | None, workers: int | None, scheduler: str | None
) -> Recording:
    with TemporaryDirectory() if directory is None else nullcontext(directory) as folder:
        return join_recordings(run_shards(shards, Path(folder), workers, scheduler))


def join_recordings(parts: Iterable[Any]) -> Any:
    """The episodes of all `parts`, which share one kind, config and length, in order."""
    parts = list(parts)
    kind = ControlRecording if isinstance(parts[0], ControlRecording) else Recording
    arrays = ([getattr(part, each.name) for part in parts] for each in fields(kind)[1:])
    return kind(parts[0].config, *map(np.concatenate, arrays))
