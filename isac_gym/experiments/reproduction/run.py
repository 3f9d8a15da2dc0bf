"""The whole reproduction, from simulation to report."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from isac_gym import simulation
from isac_gym.checks import check_count
from isac_gym.config import Config
from isac_gym.digests import PACKAGE_SOURCE, digest
from isac_gym.envs.storage import recording_table, save_recording
from isac_gym.evaluation.agent_sources import package_digest
from isac_gym.experiments.datasets import scenario_dataset, simulate_scenarios
from isac_gym.experiments.reproduction.regimes import (
    PAPERS_MODEL,
    QUANTILES,
    VARIED,
    Regime,
    across_demand,
    learned_map,
    regime_scenarios,
)
from isac_gym.experiments.reproduction.results import RESULTS, write_results
from isac_gym.experiments.reproduction.sizes import MAX_SIMULATIONS, SPLITS, Sizes
from isac_gym.experiments.reproduction.study import Study, split_of
from isac_gym.experiments.selectors import Selector, load_selector, save_selector, selector_classes
from isac_gym.files import StrPath, write_text
from isac_gym.jobs.ledger import Ledger
from isac_gym.jobs.outputs import claim_directory
from isac_gym.jobs.provenance import run_record
from isac_gym.jobs.workers import run_jobs
from isac_gym.simulation.outcome import Recording
from isac_gym.viz.demand import demand_grid

SELECTORS = ("mlp", "random-forest", "gradient-boosting", "score-selector")
_DATASET, _SHARDS = "dataset.parquet", "unfinished-simulations"
_MODELS = {name: f"models/{name}.skops" for name in SELECTORS}
_MODELS_SOURCE = "models/source-digest.txt"


def reproduce(
    out: StrPath,
    config: Config | None = None,
    seed: int = 0,
    sizes: Sizes | None = None,
    *,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    say: Callable[[str], None] = lambda stage: None,
) -> pd.DataFrame:
    """Write every result in the directory `out`, and return Table I.

    The results depend on the config, seed and sizes alone. After an interruption the same call
    keeps the finished simulations and models. `say` is told of each stage as it begins.
    """
    config, sizes = config or Config(), sizes or Sizes()
    check_count("the number of waveforms", len(config.waveforms), 2, 16)
    ceiling_count, map_count = _extra_simulations(sizes)
    total = sizes.scenarios + ceiling_count + len(VARIED) * len(QUANTILES) * map_count
    check_count("the number of simulations that these options ask for", total, 1, MAX_SIMULATIONS)
    record = run_record("reproduce", config, seed, **asdict(sizes))
    with claim_directory(out, (*RESULTS, _DATASET, *_MODELS.values()), record, overwrite) as output:
        output.begin()
        return _carry_out(output.ledger, config, seed, sizes, workers, scheduler, say)


def _extra_simulations(sizes: Sizes) -> tuple[int, int]:
    """For the noise ceiling, and for each demand map."""
    return sizes.held_out * sizes.repeats, len(demand_grid(sizes.map_divisions)) * sizes.map_repeats


def _carry_out(
    ledger: Ledger,
    config: Config,
    seed: int,
    sizes: Sizes,
    workers: int | None,
    scheduler: str | None,
    say: Callable[[str], None],
) -> pd.DataFrame:
    out, (ceiling_count, map_count) = ledger.directory, _extra_simulations(sizes)
    jobs: dict[str, Any] = {"directory": out / _SHARDS, "workers": workers, "scheduler": scheduler}

    say(f"Simulating {sizes.scenarios:,} scenarios")
    dataset = scenario_dataset(sizes.scenarios, seed, config, **jobs)
    _refuse_another_dataset(out / _DATASET, dataset)
    save_recording(dataset, out / _DATASET, overwrite=True, extra_columns={"split": sizes.splits})
    train, validation, test = (split_of(dataset, sizes, split) for split in SPLITS)

    say(f"Training and tuning {len(SELECTORS)} selectors")
    _drop_outdated_models(ledger, dataset, say)
    paths = {name: out / file for name, file in _MODELS.items()}
    missing = [name for name, path in paths.items() if not path.exists()]
    fit = partial(_fit, train, validation, seed)
    for index, selector in run_jobs(fit, missing, workers, scheduler, "Training"):
        save_selector(selector, paths[missing[index]])
    selectors = {name.replace("-", "_"): load_selector(path) for name, path in paths.items()}

    # The dataset's stream of seeds goes on, so that no simulation below repeats one of its own.
    seeds = simulation.episode_seeds(seed, sizes.scenarios + ceiling_count + map_count)
    ceiling_seeds, map_seeds = np.split(seeds[sizes.scenarios :], [ceiling_count])
    say(f"Simulating each test scenario {sizes.repeats} more times, for the noise ceiling")
    repeated = test.scenarios[:, 0].repeat(sizes.repeats, axis=0)
    repeats = simulate_scenarios(repeated, ceiling_seeds, config, **jobs).objectives
    study = Study(sizes, dataset, repeats.reshape(sizes.held_out, sizes.repeats, -1, 3), selectors)

    say("Simulating the demand maps")
    regimes = {}
    for name, scenario in regime_scenarios(train.scenarios[:, 0]).items():
        repeated = across_demand(scenario, sizes.map_divisions).repeat(sizes.map_repeats, axis=0)
        recording = simulate_scenarios(repeated, map_seeds, config, **jobs)
        with threadpool_limits(1):
            learned = learned_map(study, PAPERS_MODEL, scenario)
        regimes[name] = Regime(scenario, recording, sizes.map_repeats, learned)

    say("Writing the tables, figures and report")
    with threadpool_limits(1):
        table = write_results(out, study, regimes)
    ledger.remove(f"{_SHARDS}/*")
    return table


def _refuse_another_dataset(path: Path, dataset: Recording) -> None:
    """run.toml holds no code, so it misses an edit that makes the saved models stale."""
    table = recording_table(dataset)
    if path.exists() and not pd.read_parquet(path, columns=list(table)).equals(table):
        raise FileExistsError(
            f"{path} holds other outcomes than these settings now give, as after editing the "
            "simulator, a waveform or an objective; choose another --out, or pass --overwrite"
        )


def _drop_outdated_models(ledger: Ledger, dataset: Recording, say: Callable[[str], None]) -> None:
    packages = sorted({each.__module__.partition(".")[0] for each in selector_classes().values()})
    source = digest(PACKAGE_SOURCE, dataset.scores.tobytes(), *map(package_digest, packages))
    stamp = ledger.directory / _MODELS_SOURCE
    if not ledger.owns(_MODELS_SOURCE) or stamp.read_text(encoding="utf-8") != source:
        if any(map(ledger.owns, _MODELS.values())):
            say("The code behind the saved selectors has changed, so they are trained again")
        ledger.remove(*_MODELS.values())
        write_text(stamp, source, overwrite=True)


def _fit(train: Recording, validation: Recording, seed: int, name: str) -> Selector:
    training, held_out = ((part.scenarios[:, 0], part.scores[:, 0]) for part in (train, validation))
    return selector_classes()[name](train.config, seed).fit(*training, held_out)
