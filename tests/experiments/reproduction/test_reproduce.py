import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, hamming_loss
from typer.testing import CliRunner

from isac_baselines.selectors import EstimatorSelector
from isac_gym import Config
from isac_gym.cli import app
from isac_gym.experiments.reproduction import results, run
from isac_gym.experiments.reproduction.multilabel import TABLE_METRICS
from isac_gym.experiments.reproduction.sizes import Sizes
from isac_gym.experiments.selectors import load_selector
from isac_gym.jobs.shards import Shard
from isac_gym.scenario import FIELDS

PLAN = Sizes(scenarios=60, repeats=3, map_divisions=1, map_repeats=1)
OPTIONS = ["--scenarios=60", "--repeats=3", "--map-divisions=1", "--map-repeats=1", "--seed=7"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("reproduce")
    result = CliRunner().invoke(app, ["reproduce", "--out", str(out), "--workers=1", *OPTIONS])
    assert result.exit_code == 0, result.output
    assert "different data" in result.output
    return out


def test_the_default_split_is_the_papers():
    names, counts = np.unique(Sizes().splits, return_counts=True)
    assert dict(zip(names, counts, strict=True)) == {
        "train": 14000,
        "validation": 3000,
        "test": 3000,
    }


def test_the_table_follows_from_the_saved_dataset_and_models(finished):
    table = pd.read_csv(finished / "table1.csv")
    assert list(table.columns[:7]) == ["model", *TABLE_METRICS]
    table = table.set_index("model")
    assert {"most_common_set", "noise_ceiling"} < set(table.index)
    test = pd.read_parquet(finished / "dataset.parquet").query("split == 'test'")
    truth = test[[f"pareto_{name}" for name in Config().waveform_names]]
    for name in ("mlp", "score-selector"):
        selector = load_selector(finished / "models" / f"{name}.skops")
        predicted = selector.select(test[list(FIELDS)], extrapolate=True).pareto
        row = table.loc[name.replace("-", "_")]
        assert row.hamming_loss == pytest.approx(hamming_loss(truth, predicted))
        assert row.micro_f1 == pytest.approx(f1_score(truth, predicted, average="micro"))
        assert row.micro_f1_low <= row.micro_f1 <= row.micro_f1_high
    sweep = pd.read_csv(finished / "epsilon.csv").set_index("model")
    in_use = sweep[np.isclose(sweep.epsilon, Config().epsilon)]
    np.testing.assert_allclose(in_use.exact_match, table.exact_match[in_use.index])


def test_every_figure_is_a_png_a_pdf_and_in_the_report(finished):
    pngs, pdfs = ({p.stem for p in finished.glob(f"figures/*.{s}")} for s in ("png", "pdf"))
    assert pngs == pdfs
    # --overwrite removes what RESULTS lists, so it must list these files and not their directory.
    assert {f"figures/{path.name}" for path in finished.glob("figures/*")} < set(results.RESULTS)
    assert "figures" not in results.RESULTS
    assert {f"fig{n}" for n in (1, *range(3, 11))} < {stem.split("_")[0] for stem in pngs}
    page = (finished / "report.html").read_text(encoding="utf-8")
    assert page.count("<img") == len(pngs) == 12
    assert "different data" in page
    assert "gradient_boosting (paper)" in page


def test_an_interrupted_run_on_two_workers_resumes_to_the_same_table(
    finished, tmp_path, monkeypatch
):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(results, "dataset_figures", interrupt)
        run.reproduce(tmp_path, seed=7, sizes=PLAN, workers=2)
    assert not (tmp_path / "report.html").exists()

    monkeypatch.setattr(Shard, "simulate", lambda *_: pytest.fail("simulated again"))
    monkeypatch.setattr(EstimatorSelector, "fit", lambda *_: pytest.fail("trained again"))
    monkeypatch.setattr(results, "map_figures", lambda *_: {})
    run.reproduce(tmp_path, seed=7, sizes=PLAN, workers=1)
    for name in ("table1.csv", "epsilon.csv", "claims.csv", "regimes.csv"):
        assert (tmp_path / name).read_bytes() == (finished / name).read_bytes()


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--seed=8", "other settings"),
        ("--scenarios=5", "scenarios must be an integer from 20"),
        ("--map-divisions=200 --map-repeats=10000", "number of simulations"),
    ],
)
def test_bad_options_leave_the_results_alone(option, cause, finished):
    before = (finished / "table1.csv").read_bytes()
    result = CliRunner().invoke(
        app, ["reproduce", "--out", str(finished), *OPTIONS, *option.split()]
    )
    assert result.exit_code == 1
    assert cause in result.output
    assert (finished / "table1.csv").read_bytes() == before


def test_an_edited_objective_does_not_resume_with_the_old_models(tmp_path):
    def stop_at_training(stage):
        if stage.startswith("Training"):
            raise KeyboardInterrupt

    def start(objective):
        config = Config(num_users=3, objective=objective)
        run.reproduce(tmp_path, config, sizes=PLAN, workers=1, say=stop_at_training)

    with pytest.raises(KeyboardInterrupt):
        start(lambda metrics: (0, 1 - metrics["outage"], 0))
    before = (tmp_path / "dataset.parquet").read_bytes()
    with pytest.raises(FileExistsError, match="other outcomes"):
        start(lambda metrics: (1, 1 - metrics["outage"], 0))
    assert (tmp_path / "dataset.parquet").read_bytes() == before


def test_models_of_other_source_code_are_trained_again(finished, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    out, said = shutil.copytree(finished, tmp_path / "out"), []
    monkeypatch.setattr(run, "PACKAGE_SOURCE", "edited")
    monkeypatch.setattr(EstimatorSelector, "fit", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run.reproduce(out, seed=7, sizes=PLAN, workers=1, say=said.append)
    assert "trained again" in said[-1]
