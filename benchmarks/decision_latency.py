"""The time of one decision by each selector, beside simulating all the waveforms. One core.

python benchmarks/decision_latency.py results/reproduce/models
"""

import argparse
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import isac_gym
from isac_gym.experiments.selectors import load_selector
from isac_gym.simulation import episode_seeds, sample_scenarios

DECISIONS = 500
BATCH_ROWS = 100_000


def median_ms(function, scenarios):
    times_s = []
    for scenario in scenarios:
        start = time.perf_counter()
        function(scenario)
        times_s.append(time.perf_counter() - start)
    return 1e3 * np.median(times_s)


def measure(path):
    selector = load_selector(path)
    table = sample_scenarios(episode_seeds(1, DECISIONS), selector.config)
    scenarios = [isac_gym.Scenario(*row) for row in table]
    simulation_ms = median_ms(lambda z: isac_gym.simulate(z, config=selector.config), scenarios)
    decision_ms = median_ms(selector.select, scenarios)
    batch_s = median_ms(selector.select, [np.tile(table, (BATCH_ROWS // DECISIONS, 1))]) / 1e3
    print(
        f"{selector.name:<18} decision {decision_ms:6.3f} ms, simulation {simulation_ms:.3f} ms, "
        f"ratio {decision_ms / simulation_ms:5.3f}, {BATCH_ROWS:,} rows {batch_s:.2f} s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="the models/ directory of isac-gym reproduce")
    paths = sorted(parser.parse_args().models.glob("*.skops"))
    if not paths:
        parser.error("found no .skops models there; run isac-gym reproduce first")
    with threadpool_limits(1):
        for path in paths:
            measure(path)
