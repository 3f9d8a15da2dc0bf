"""Simulating every waveform: for one scenario, for many, for episodes or for a trace."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_gym.cell import Cell, Cells, CellView
from isac_gym.checks import check_seed
from isac_gym.config import Config
from isac_gym.config.serial import ConfigLike, resolve_config
from isac_gym.scenario import FIELDS, as_scenario, check_scenarios
from isac_gym.simulation.outcome import Outcome, Recording
from isac_gym.simulation.seeds import episode_seeds
from isac_gym.simulation.simulator import simulator_for

#: Links simulated in one call: enough to hide Python's overhead, few enough to stay in cache.
_BATCH_LINKS = 512


def build_cell(scenario: Any, seed: int, config: Config) -> Cells:
    """One cell whose descriptors equal the scenario, or a `Cell` with its own paths."""
    if isinstance(scenario, Cell):
        return scenario.realise(config, check_seed(seed))
    cells = Cells(config)
    cells.start(np.array([check_seed(seed)], np.uint64), np.array([as_scenario(scenario)]))
    return cells


def simulate(scenario: Any, seed: int = 0, config: ConfigLike = None) -> Outcome:
    """Run every waveform for one interval, all in the same cell, paths and noise.

    `scenario` is a `Scenario` (or a mapping of its fields, or its eight values), or a `Cell`.
    `config` is a `Config`, a mapping of settings or a TOML path, which is read at each call.
    """
    config = resolve_config(config)
    return simulator_for(config).outcome(build_cell(scenario, seed, config).scene)


def view_scenario(scenario: Any, seed: int = 0, config: ConfigLike = None) -> CellView:
    """The cell that `simulate` builds from the same arguments."""
    return build_cell(scenario, seed, resolve_config(config)).view()


def sample_scenarios(seeds: ArrayLike, config: ConfigLike = None) -> NDArray[np.float64]:
    """One scenario from the config's ranges for each seed, (n, 8)."""
    return Cells(resolve_config(config)).sample(np.array(seeds, np.uint64))


def _record(
    seeds: ArrayLike, starts: NDArray[np.float64] | None, steps: int, config: Config
) -> Recording:
    """Episodes from random starts, or single intervals from the given ones."""
    seeds = np.array(seeds, np.uint64)
    simulator = simulator_for(config)
    scenarios = np.empty((len(seeds), steps + 1, len(FIELDS)))
    metrics = np.empty((len(seeds), steps, len(config.waveforms), len(config.metric_names)))
    size = max(_BATCH_LINKS // (config.num_users * config.frames_per_step), 1)
    cells = Cells(config, size)
    for first in range(0, len(seeds), size):
        batch = slice(first, first + size)
        count = len(seeds[batch])
        cells.start(seeds[batch], None if starts is None else starts[batch])
        for step in range(steps):
            scenarios[batch, step] = cells.scene.scenarios[:count]
            metrics[batch, step] = simulator.play_all(cells.scene, count)
            if starts is None:
                cells.advance(0, count)
        scenarios[batch, steps] = cells.scene.scenarios[:count]
    return Recording(config, seeds, scenarios, metrics)


def record_scenarios(
    scenarios: ArrayLike, seeds: ArrayLike, config: ConfigLike = None
) -> Recording:
    """Row i is `simulate(scenarios[i], seeds[i])`."""
    starts = check_scenarios(scenarios)
    if np.shape(seeds) != (len(starts),):
        raise ValueError(f"seeds must hold one seed for each of the {len(starts)} scenarios")
    return _record(seeds, starts, 1, resolve_config(config))


def record_episodes(seeds: ArrayLike, config: ConfigLike = None) -> Recording:
    """The episodes that the live environment plays from these episode seeds."""
    config = resolve_config(config)
    return _record(seeds, None, config.episode_steps, config)


def record_trace(
    trace: NDArray[np.float64] | Sequence[Cell], seed: int, config: ConfigLike = None
) -> Recording:
    """The one episode that an environment with this trace plays from this episode seed."""
    config, seeds = resolve_config(config), episode_seeds(seed, len(trace))
    if isinstance(trace, np.ndarray):
        rows = record_scenarios(trace, seeds, config)
        scenarios, metrics = rows.scenarios[:, 0], rows.metrics[:, 0]
    else:
        simulator = simulator_for(config)
        scenes = (build_cell(*pair, config).scene for pair in zip(trace, seeds, strict=True))
        metrics = np.concatenate([simulator.play_all(scene) for scene in scenes])
        scenarios = np.array([cell.scenario for cell in trace])
    closed = np.concatenate([scenarios, scenarios[-1:]])
    return Recording(config, np.array([seed], np.uint64), closed[None], metrics[None])
