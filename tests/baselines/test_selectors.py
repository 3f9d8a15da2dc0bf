from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import _multilayer_perceptron as perceptrons
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from isac_baselines.classifiers import ParetoBoosting
from isac_gym import Scenario
from isac_gym.scenario import InvalidScenario

TYPICAL = Scenario(0.2, 0.5, 0.3, 18, 80e-9, 600, 40e6, 15)


def test_each_learns_the_toy_sets(name, trained, toy):
    test = toy(500, seed=1)
    answer, truth = trained(name).select(test.scenarios[:, 0]), test.pareto[:, 0]
    assert (answer.pareto == truth).all(axis=1).mean() > 0.85
    assert truth[np.arange(500), answer.choice].mean() > 0.97
    assert answer.pareto[np.arange(500), answer.choice].all()


def test_the_seed_decides_the_model(name, untrained, toy):
    data = toy(120, noise=0.05)
    scenarios, scores = data.scenarios[:, 0], data.scores[:, 0]
    first, again, other = (
        untrained(name, seed).fit(scenarios, scores).select(scenarios).probability
        for seed in (3, 3, 4)
    )
    assert np.array_equal(first, again)
    assert name == "gradient-boosting" or not np.array_equal(first, other)


def test_an_answer_does_not_depend_on_its_batch(name, trained, toy):
    scenarios = toy(300, seed=1).scenarios[:, 0]
    together, alone = (trained(name).select(z) for z in (scenarios, scenarios[-1]))
    assert alone.choice[0] == together.choice[-1]
    np.testing.assert_allclose(alone.probability[0], together.probability[-1], atol=1e-9)


def test_the_validation_data_picks_the_setting(untrained, toy):
    selector = untrained("random-forest")
    selector.search_grid = {"min_samples_leaf": [200, 2, 300]}
    train, validation = ((d.scenarios[:, 0], d.scores[:, 0]) for d in (toy(300), toy(100, seed=1)))
    selector.fit(*train, validation)
    assert selector.tuned == {"min_samples_leaf": 2}
    assert selector.estimator.min_samples_leaf == 2


def test_estimators_work_in_scikit_learns_tools(name, untrained):
    features = np.random.default_rng(0).normal(size=(200, 3))
    estimator = clone(untrained(name).estimator)
    pipeline = make_pipeline(StandardScaler(), estimator)
    search = GridSearchCV(pipeline, {f"{pipeline.steps[-1][0]}__random_state": [1]}, cv=2)
    targets = features[:, :2] if name == "score-selector" else (features[:, :2] > 0).astype(int)
    assert search.fit(features, targets).best_score_ > 0.7


def test_labels_that_never_vary_are_predicted():
    features = np.random.default_rng(0).normal(size=(60, 2))
    labels = np.tile([1, 0], (60, 1))
    assert np.array_equal(
        ParetoBoosting(max_iter=2).fit(features, labels).predict(features), labels
    )


def test_ctrl_c_is_not_swallowed_in_training(untrained, toy, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(perceptrons, "gen_batches", interrupt)
    data = toy(50)
    with pytest.raises(KeyboardInterrupt):
        untrained("mlp").fit(data.scenarios[:, 0], data.scores[:, 0])


@pytest.mark.parametrize("weights", [(1, 1, 1), (1, 0, 0), (0, 5, 0), (3, 1, 0.5)])
def test_the_score_selector_serves_any_preference(weights, trained, toy):
    test = toy(500, seed=1)
    answer = trained("score-selector").select(test.scenarios[:, 0], weights)
    utilities = test.objectives[:, 0] @ weights / np.mean(weights)
    assert (utilities.max(axis=1) - utilities[np.arange(500), answer.choice]).mean() < 1e-3
    assert np.abs(answer.objectives - test.objectives[:, 0]).mean() < 0.005
    if weights == (1, 0, 0):
        assert (answer.pareto == [False, False, True]).all(axis=1).mean() > 0.95


def test_the_score_selectors_probabilities_are_calibrated(trained, toy):
    test = toy(3000, seed=1, noise=0.05)
    probability = trained("score-selector", 0.05).select(test.scenarios[:, 0]).probability
    for low, high in ((0, 0.3), (0.3, 0.7), (0.7, 1)):
        band = (probability >= low) & (probability <= high)
        assert band.sum() > 500
        assert test.pareto[:, 0][band].mean() == pytest.approx(probability[band].mean(), abs=0.06)


def test_weights_are_refused_where_they_cannot_act(trained):
    with pytest.raises(ValueError, match="weights need a score-selector"):
        trained("mlp").select(TYPICAL, (1, 2, 3))
    for weights in ((0, 0, 0), (1, -1, 1), (1, 1), (1, np.nan, 1)):
        with pytest.raises(ValueError, match="weights"):
            trained("score-selector").select(TYPICAL, weights)


def test_the_trained_range_admits_the_training_distribution_and_its_edges(trained, toy):
    selector = trained("score-selector")
    assert not selector.select(toy(5000, seed=2).scenarios[:, 0]).extrapolated.any()
    for corner in np.eye(3):
        still = [*corner, 0, 10e-9, 0, 5e6, 0]
        fastest = [*corner, 30, 300e-9, 70 * 65, 100e6, 70]
        assert not selector.select([still, fastest]).extrapolated.any()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"snr_db": 40}, "snr_db=40 is outside the trained range"),
        ({"bandwidth_hz": 1e6}, "bandwidth_hz"),
        ({"delay_spread_s": 900e-9}, "delay_spread_s"),
        ({"speed_mps": 105, "doppler_spread_hz": 3000}, "speed_mps"),
        ({"speed_mps": 0, "doppler_spread_hz": 3000}, "at 0 m/s, doppler_spread_hz"),
    ],
)
def test_a_scenario_outside_the_trained_range_is_refused_or_flagged(change, cause, trained):
    scenarios = [TYPICAL, replace(TYPICAL, **change)]
    with pytest.raises(InvalidScenario, match=f"scenario 1: {cause}"):
        trained("mlp").select(scenarios)
    assert trained("mlp").select(scenarios, extrapolate=True).extrapolated.tolist() == [False, True]


def test_an_untrained_selector_says_so(untrained):
    with pytest.raises(ValueError, match="has not been trained"):
        untrained("mlp").select(TYPICAL)
