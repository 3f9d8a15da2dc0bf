"""The claims' tests can pass and can fail, and those about maps follow the model's."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from isac_gym import Config
from isac_gym.experiments.datasets import scenario_dataset, simulate_scenarios
from isac_gym.experiments.reproduction.claims import claims_table
from isac_gym.experiments.reproduction.regimes import Regime, across_demand, regime_scenarios
from isac_gym.experiments.reproduction.tables import PAPER_TABLE
from isac_gym.viz.demand import demand_grid

CONFIG = Config(num_users=3)
OFDM, OCDM, OTFS, FMCW, SC = np.eye(5, dtype=bool)
DEMAND = demand_grid(12)
FLAT = np.tile(OFDM | SC, (len(DEMAND), 1))
#: Each class of users has its own pair.
BY_DEMAND = np.array([OTFS | FMCW, OFDM | SC, OFDM | OTFS])[DEMAND.argmax(axis=1)]
MODELS = pd.DataFrame({"model": list(PAPER_TABLE)}).assign(
    micro_f1=0.9, exact_match=0.8, top1_inclusion=1.0
)


@pytest.fixture(scope="module")
def verdicts():
    """With the model's maps and the labels as given, and one simulator's map in every regime."""
    dataset = scenario_dataset(20, 0, CONFIG, workers=1)
    scenarios = regime_scenarios(dataset.scenarios[:, 0])
    points = across_demand(scenarios["low_snr"], 1)
    recording = simulate_scenarios(points, dataset.seeds[:3], CONFIG, workers=1)

    def judge(labels=dataset.pareto, **maps):
        study = SimpleNamespace(dataset=SimpleNamespace(config=CONFIG, pareto=labels), selectors={})
        regimes = {
            name: Regime(scenario, recording, 1, maps.get(name, FLAT))
            for name, scenario in scenarios.items()
        }
        return claims_table(study, MODELS, regimes).set_index("claim").agrees

    return judge


@pytest.mark.parametrize(
    ("regime", "claim"),
    [
        ("low_doppler", "More waveforms are viable at low Doppler than at high"),
        ("low_delay_spread", "More waveforms are viable at low delay spread than at high"),
        ("high_doppler", "High Doppler favours the Doppler-robust waveform"),
        ("high_bandwidth", "A wide band expands the regions of several waveforms"),
        ("high_bandwidth", "A wide band favours the sensing-oriented waveform"),
    ],
)
def test_claims_about_maps_follow_the_models_map(verdicts, regime, claim):
    assert verdicts()[claim] == "no"
    assert verdicts(**{regime: BY_DEMAND})[claim] == "yes"


def test_labels_can_all_occur_and_still_be_unbalanced(verdicts):
    even = np.eye(5, dtype=bool)[:, None]
    assert verdicts(even)["The labels are balanced"] == "yes"
    uneven = verdicts(even | OFDM)
    assert uneven["Every waveform is in some sets"] == "yes"
    assert uneven["The labels are balanced"] == "no"
