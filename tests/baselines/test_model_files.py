import copy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import skops.io

from isac_gym.experiments.selectors import load_selector, save_selector
from isac_gym.jobs import provenance
from isac_gym.scenario import InvalidScenario

STORED = Path(__file__).parents[1] / "stored" / "score-selector.skops"


def test_a_loaded_model_answers_as_the_saved_one(name, trained, toy, tmp_path):
    saved, scenarios = trained(name), toy(50, seed=1).scenarios[:, 0]
    save_selector(saved, tmp_path / "model.skops")
    loaded = load_selector(tmp_path / "model.skops")
    assert (loaded.name, loaded.config.waveform_names) == (name, ("ofdm", "otfs", "fmcw"))
    assert np.array_equal(loaded.select(scenarios).probability, saved.select(scenarios).probability)
    with pytest.raises(FileExistsError):
        save_selector(saved, tmp_path / "model.skops")


@pytest.mark.filterwarnings("ignore:.*simulator version")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_the_stored_model_of_the_toy_problem_still_opens():
    selector = load_selector(STORED)
    assert (selector.config.waveform_names, selector.config.epsilon) == (
        ("ofdm", "otfs", "fmcw"),
        0.01,
    )
    slow, fast = [0, 1, 0, 15, 5e-8, 200, 2e7, 5], [0, 1, 0, 15, 5e-8, 2500, 2e7, 65]
    answer = selector.select([slow, fast, [1, 0, 0, *slow[3:]]])
    assert answer.choice.tolist() == [0, 1, 2]
    assert np.array_equal(answer.pareto, np.eye(3))
    np.testing.assert_allclose(answer.objectives[0, :, 1], [0.81, 0.55, 0.15], atol=0.03)
    with pytest.raises(InvalidScenario, match="speed_mps"):
        selector.select([*fast[:7], 120])


@pytest.mark.parametrize("length", [0, 100, -30])
def test_a_truncated_file_is_refused(length, tmp_path):
    (tmp_path / "cut.skops").write_bytes(STORED.read_bytes()[:length])
    with pytest.raises(ValueError, match=r"cut\.skops is damaged"):
        load_selector(tmp_path / "cut.skops")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"format_version": 99}, "format version 99"),
        ({"weights": np.ones(3)}, "no format version"),
        ([1, 2], "not an isac-gym selector"),
        ({"format_version": 1, "state": Fraction(1, 2)}, "Untrusted types.*Fraction"),
    ],
)
def test_other_skops_files_are_refused(content, cause, tmp_path):
    skops.io.dump(content, tmp_path / "other.skops")
    with pytest.raises(ValueError, match=cause):
        load_selector(tmp_path / "other.skops")


def test_a_model_of_another_simulator_version_warns(trained, tmp_path, monkeypatch):
    save_selector(trained("mlp"), tmp_path / "model.skops")
    monkeypatch.setattr(provenance, "SIMULATOR_VERSION", provenance.SIMULATOR_VERSION + 1)
    with pytest.warns(UserWarning, match="simulator version"):
        load_selector(tmp_path / "model.skops")


@pytest.mark.parametrize("name", ["random-forest", "gradient-boosting"])
def test_a_damaged_tree_is_refused_before_it_is_followed(name, trained, tmp_path):
    selector = copy.deepcopy(trained(name))
    if name == "random-forest":
        selector.estimator.forest_.estimators_[0].tree_.children_left[0] = 10**6
    else:
        selector.estimator.ensembles_[0]._predictors[0][0].nodes["left"][0] = 10**6
    save_selector(selector, tmp_path / "model.skops")
    with pytest.raises(ValueError, match="nodes point outside"):
        load_selector(tmp_path / "model.skops")
