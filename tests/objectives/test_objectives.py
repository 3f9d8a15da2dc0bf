import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from isac_gym import Config, Scenario, pareto_mask, simulate
from isac_gym.config.calibration import SCORE_METRICS
from isac_gym.metrics import METRICS
from isac_gym.objectives import Scorer
from isac_gym.simulation import episode_seeds, record_scenarios, sample_scenarios

Z = Scenario(0.2, 0.5, 0.3, 18, 80e-9, 900, 40e6, 15)


@settings(derandomize=True, deadline=None)
@given(
    arrays(float, (5, 3), elements=st.integers(0, 8).map(lambda n: n / 8)),
    st.sampled_from([0, 1 / 8, 0.5]),
)
def test_pareto_mask_follows_its_definition(objectives, epsilon):
    expected = np.ones(5, bool)
    for (_, a), (index, b) in itertools.product(enumerate(objectives), repeat=2):
        if all(a >= b - epsilon) and any(a > b + epsilon) and sum(a) > sum(b):
            expected[index] = False
    np.testing.assert_array_equal(pareto_mask(objectives, epsilon), expected)
    assert expected[objectives.sum(axis=1).argmax()]


def test_dominance_cannot_cycle():
    assert pareto_mask([(0, 1, 2), (1, 2, 0), (2, 0, 1)], 1).all()


def test_scores_run_from_the_worst_end_to_the_best():
    config = Config()
    scorer, metrics = Scorer(config), np.zeros((2, len(METRICS)))
    for name in itertools.chain(*SCORE_METRICS):
        metrics[:, METRICS.index(name)] = getattr(config.calibration, name)[1:]
    np.testing.assert_allclose(scorer.scores(metrics), [[0, 0, 0], [1, 1, 1]], atol=1e-12)
    metrics[1, METRICS.index("outage")] = 0.5
    metrics[1, METRICS.index("latency_s")] = (1e-2 * 1e-5) ** 0.5
    np.testing.assert_allclose(scorer.scores(metrics)[1], [1, 1 - 0.2 / 2, (1 - 1 / 6) / 2])


def test_j_is_the_scores_times_the_requested_demand():
    outcome = simulate(Z, config=Config(num_users=4))
    np.testing.assert_array_equal(outcome.objectives, outcome.scores * [0.2, 0.5, 0.3])


def test_a_users_objective_replaces_the_scores():
    config = Config(
        detection=True, objective=lambda m: (m["detection_probability"], 1 - m["outage"], 0.5)
    )
    outcome = simulate(Z, config=config)
    np.testing.assert_array_equal(outcome.scores[:, 0], outcome.metrics["detection_probability"])
    with pytest.raises(ValueError, match=r"objective must return scores in \[0, 1\]"):
        simulate(Z, config=Config(objective=lambda m: (m["papr_db"], 0, 0)))


def test_no_fixed_waveform_is_always_best():
    seeds = episode_seeds(0, 200)
    utilities = record_scenarios(sample_scenarios(seeds), seeds).objectives[:, 0].sum(axis=-1)
    assert (1 - utilities / utilities.max(axis=1, keepdims=True)).mean(axis=0).min() > 0.005
