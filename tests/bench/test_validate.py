import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from isac_gym.bench.link import Link
from isac_gym.bench.validation import run, theory
from isac_gym.bench.validation.trial import Estimate, curve, jackknife, mean
from isac_gym.cli import app


@pytest.mark.parametrize("topic", run.TOPICS)
def test_the_simulator_agrees_with_theory(topic):
    points = run.tabulate([run.examine(topic, seed=0, quick=True)])
    assert points[points["missed"]].empty, points[points["missed"]].to_string()
    assert np.isfinite(points["tolerance"]).all()


@pytest.fixture
def validate(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "TOPICS", {"rate": run.TOPICS["rate"]})
    command = ["validate", "--quick", "--workers", "1", "--out", str(tmp_path)]
    return lambda *options: CliRunner().invoke(app, [*command, *options])


def test_the_command_writes_a_page_and_keeps_another_runs(validate, tmp_path):
    result = validate()
    assert result.exit_code == 0, result.output
    page = (tmp_path / "report.html").read_text()
    assert "Passed" in result.output
    assert "Passed" in page
    assert "<img" in page
    assert not pd.read_csv(tmp_path / "points.csv")["missed"].any()
    assert validate("--seed", "1").exit_code == 1
    assert (tmp_path / "report.html").read_text() == page


def test_a_saved_run_repeats_and_other_settings_are_refused(validate, tmp_path):
    validate("--seed", "4")
    validate("--config", str(tmp_path / "run.toml"), "--out", str(tmp_path / "again"))
    assert (tmp_path / "again/points.csv").read_text() == (tmp_path / "points.csv").read_text()
    (tmp_path / "mine.toml").write_text("num_users = 3")
    result = validate("--config", str(tmp_path / "mine.toml"))
    assert result.exit_code == 1
    assert "cannot take num_users" in result.output


def test_a_noise_error_of_3_db_fails_the_command(validate, tmp_path, monkeypatch):
    send = Link.send
    monkeypatch.setattr(
        Link, "send", lambda link, paths, db, *rest: send(link, paths, db - 3, *rest)
    )
    result = validate()
    assert result.exit_code == 1
    assert "FAILED" in result.output
    assert "FAILED" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("relation", "missed"),
    [("equals", [1, 0, 1, 1]), ("at most", [0, 0, 1, 1]), ("at least", [1, 0, 0, 1])],
)
def test_a_point_misses_on_the_wrong_side_or_as_nan(relation, missed):
    points = [Estimate(value, 0.1) for value in (-0.7, 0.55, 0.7, np.nan)]
    result = curve("", range(4), points, 0, allowance=0.1, relation=relation)
    assert result.missed.tolist() == missed


def test_the_jackknife_of_a_mean_is_its_standard_error():
    samples = np.random.default_rng(0).normal(size=30)
    assert jackknife(np.mean, samples) == pytest.approx(mean(samples))


def test_the_formulas_give_the_textbook_values():
    assert theory.awgn_ber(2, 2 * theory.from_db(9.59)) == pytest.approx(1e-5, rel=0.01)
    assert theory.awgn_ber(6, 0.0) == pytest.approx(0.5)
    assert theory.rayleigh_ber(2, 20.0) == pytest.approx((1 - np.sqrt(10 / 11)) / 2)
    assert theory.capacity(2, theory.from_db(0.187)) == pytest.approx(1, abs=1e-3)
