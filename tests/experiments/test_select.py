import errno
import io
import os

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import isac_gym
from isac_baselines.selectors import RandomForestSelector, ScoreSelector
from isac_gym import Config, simulation
from isac_gym.cli import app
from isac_gym.experiments.selectors import load_selector, save_selector
from isac_gym.jobs import shards
from isac_gym.scenario import FIELDS

CONFIG = Config(num_users=3, waveforms=("sc", "ofdm", "fmcw"))
SCENARIOS = [
    [0.2, 0.5, 0.3, 18, 8e-8, 900, 40e6, 25],
    [0.1, 0.8, 0.1, 25, 3e-8, 400, 20e6, 12],
    [0.7, 0.1, 0.2, 5, 1e-7, 1500, 10e6, 40],
]
FLAGS = [f"--{name.replace('_', '-')}={z}" for name, z in zip(FIELDS, SCENARIOS[0], strict=True)]
TABLE = pd.DataFrame(SCENARIOS, columns=FIELDS).assign(site=["007", "=1+1", "Café, north"])
SMALL = ("--config", "small.toml")


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("cells.csv", index=False)
    (tmp_path / "small.toml").write_text('num_users = 3\nwaveforms = ["sc", "ofdm", "fmcw"]')


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Trained on made-up scores in which each waveform serves one class of users."""
    directory = tmp_path_factory.mktemp("models")
    scenarios = simulation.sample_scenarios(simulation.episode_seeds(0, 200), CONFIG)
    scores = 0.8 * np.eye(3) + np.random.default_rng(0).uniform(0, 0.1, (200, 3, 3))
    for name, kind in (("scores", ScoreSelector), ("labels", RandomForestSelector)):
        save_selector(kind(CONFIG).fit(scenarios, scores), directory / f"{name}.skops")
    return {path.stem: str(path) for path in directory.iterdir()}


def select(*arguments, workers=1):
    return CliRunner().invoke(app, ["select", *arguments, f"--workers={workers}"])


def printed(*arguments, **options):
    result = select(*arguments, **options)
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), dtype={"site": str})


def refusal(*arguments):
    result = select(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.splitlines()[-1].startswith("error: ")
    return result.stderr


def test_one_scenario_prints_the_simulators_answer():
    outcome = isac_gym.simulate(SCENARIOS[0], seed=4, config=CONFIG)
    lines = select(*FLAGS, *SMALL, "--seed=4").stdout.splitlines()
    assert lines[0] == f"Recommended waveform: {outcome.best}"
    assert lines[1] == f"Pareto set: {', '.join(np.array(outcome.waveforms)[outcome.pareto])}"
    shown = np.array([line.split()[1:4] for line in lines[4:]], dtype=float)
    np.testing.assert_allclose(shown, outcome.objectives, atol=5e-5)


def test_each_row_is_what_simulate_gives():
    labelled = printed("cells.csv", *SMALL, "--seed=4")
    assert list(labelled.columns[:10]) == [*TABLE.columns, "waveform"]
    assert labelled["site"].tolist() == ["007", "'=1+1", "Café, north"]
    for scenario, row in zip(SCENARIOS, labelled.itertuples(), strict=True):
        outcome = isac_gym.simulate(scenario, seed=4, config=CONFIG)
        assert row.waveform == outcome.best
        assert row.pareto_set.split("|") == list(np.array(outcome.waveforms)[outcome.pareto])
        best = outcome.objectives[outcome.utilities.argmax()]
        np.testing.assert_allclose([row.j_sensing, row.j_communication, row.j_joint], best)


def test_neither_workers_nor_the_files_form_change_the_answer(monkeypatch):
    expected = printed("cells.csv", *SMALL)
    monkeypatch.setattr(shards, "SHARD_STEPS", 1)
    TABLE.rename(columns=dict(zip(FIELDS, map(str.upper, FIELDS), strict=True))).to_csv(
        "excel.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig"
    )
    pd.testing.assert_frame_equal(printed("excel.csv", *SMALL, workers=2), expected)


def test_the_saved_run_repeats_it_and_results_are_not_overwritten(tmp_path):
    assert select("cells.csv", *SMALL, "--seed=9", "--out=a.csv").exit_code == 0
    assert select("--config=a.csv.run.toml").stdout == (tmp_path / "a.csv").read_text()
    assert select("--config=a.csv.run.toml", "--seed=0").stdout != (tmp_path / "a.csv").read_text()
    assert "a.csv exists" in refusal("cells.csv", *SMALL, "--out=a.csv")
    assert not (tmp_path / "a.csv.shards").exists()


def test_parquet_keeps_types_and_text():
    TABLE.assign(count=pd.array([1, None, 3])).to_parquet("cells.parquet")
    assert select("cells.parquet", *SMALL, "--out=a.parquet").exit_code == 0
    written = pd.read_parquet("a.parquet", dtype_backend="pyarrow")
    assert written[list(FIELDS)].to_numpy().tolist() == SCENARIOS
    assert written["site"].tolist() == TABLE["site"].tolist()
    assert written["count"].dtype.kind == "i"


def test_a_workbook_is_written_and_its_text_stays_text():
    TABLE.assign(**{"=note": ["#N/A", "1e5", "@x"]}).to_csv("cells.csv", index=False)
    assert select("cells.csv", *SMALL, "--out=a.xlsx").exit_code == 0
    header, *rows = openpyxl.load_workbook("a.xlsx").active.iter_rows()
    assert [[cell.value for cell in row[:8]] for row in rows] == SCENARIOS
    texts = [cell for row in (header, *rows) for cell in row[8:10]]
    assert [cell.value for cell in texts[:6]] == ["site", "=note", "007", "#N/A", "=1+1", "1e5"]
    assert {cell.data_type for cell in texts} == {"s"}
    assert [row[10].value for row in rows] == printed("cells.csv", *SMALL)["waveform"].tolist()


def test_a_workbooks_other_columns_reach_every_format():
    day = pd.Timestamp("2026-05-01")
    TABLE.assign(site=[7, "north", None], day=day, count=[1, None, 3]).to_excel("cells.xlsx")
    for suffix, read in (
        ("xlsx", pd.read_excel),
        ("parquet", pd.read_parquet),
        ("csv", pd.read_csv),
    ):
        assert select("cells.xlsx", *SMALL, f"--out=a.{suffix}").exit_code == 0
        written = read(f"a.{suffix}", **({"engine": "openpyxl"} if suffix == "xlsx" else {}))
        assert written["site"].dropna().astype(str).tolist() == ["7", "north"]
        assert written["count"].dropna().tolist() == [1, 3]
        assert set(pd.to_datetime(written["day"])) == {day}


def test_what_a_format_cannot_hold_is_refused_before_the_work(tmp_path):
    pd.concat([TABLE, TABLE["site"] + "\a"], axis=1).to_csv("cells.csv", index=False)
    assert "row 2, column 'site'" in refusal("cells.csv", "--out=a.xlsx")
    assert "two columns named 'site'" in refusal("cells.csv", "--out=a.parquet")
    assert not list(tmp_path.glob("a.*"))


def test_set_supplies_a_column_and_is_saved_with_the_run(tmp_path):
    TABLE.assign(bandwidth_hz=20e6).to_csv("cells.csv", index=False)
    TABLE.drop(columns="bandwidth_hz").to_csv("log.csv", index=False)
    assert select("log.csv", *SMALL, "--set", "bandwidth_hz=20e6", "--out=a.csv").exit_code == 0
    repeated = printed("--config=a.csv.run.toml")
    pd.testing.assert_frame_equal(
        repeated, printed("cells.csv", *SMALL), check_like=True, check_dtype=False
    )


def test_a_users_waveform_column_is_kept():
    TABLE.assign(waveform="mine").to_csv("cells.csv", index=False)
    labelled = printed("cells.csv", *SMALL)
    assert set(labelled["input_waveform"]) == {"mine"}
    assert set(labelled["waveform"]) <= set(CONFIG.waveforms)


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "full")])
def test_an_interrupted_run_leaves_no_result_and_resumes(tmp_path, monkeypatch, fault):
    expected = select("cells.csv", *SMALL).stdout
    monkeypatch.setattr(shards, "SHARD_STEPS", 1)
    syncs, simulated, record = [], [], simulation.record_scenarios

    def failing_on_the_third_file(descriptor):
        syncs.append(descriptor)
        if len(syncs) == 3:
            raise fault

    monkeypatch.setattr(os, "fsync", failing_on_the_third_file)
    result = select("cells.csv", *SMALL, "--out=a.csv")
    assert result.exit_code in (1, 130)
    assert isinstance(result.exception, SystemExit)
    assert [path.name for path in tmp_path.glob("a.*")] == ["a.csv.shards"]

    monkeypatch.setattr(
        simulation, "record_scenarios", lambda *a: simulated.append(a) or record(*a)
    )
    assert select("cells.csv", *SMALL, "--out=a.csv").exit_code == 0
    assert len(simulated) == 1
    assert (tmp_path / "a.csv").read_text() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (FLAGS[:-1], "--speed-mps"),
        (["cells.csv", *FLAGS], "not both"),
        ([*FLAGS, "--bandwidth-hz=20"], "bandwidth_hz must be"),
        ([*FLAGS, "--snr-db=nan"], "snr_db must be"),
        (["cells.csv", "--out=a.json"], "cannot write .json"),
        (["cells.csv", "--set=snr_db"], "FIELD=NUMBER"),
        ([*FLAGS, "--set=snr_db=3"], "give a file too"),
        (["absent.csv"], "absent.csv: No such file"),
        (["absent.parquet"], "absent.parquet: No such file"),
        (["."], "Is a directory"),
        (["cells.csv", "--out=.", "--overwrite"], "is a directory"),
        (["cells.csv", "--config=absent.toml"], "absent.toml: No such file"),
        (["cells.csv", "--config=cells.csv"], "not TOML"),
        (["cells.csv", "--preset=hiway"], "Did you mean 'highway'"),
        (["cells.csv", "--model=cells.csv"], "not an isac-gym selector"),
    ],
)
def test_bad_input_gets_one_line(arguments, message):
    (line,) = refusal(*arguments).splitlines()
    assert message in line


def test_a_model_answers_for_each_row(models):
    labelled = printed("cells.csv", "--model", models["scores"], *SMALL)
    assert labelled["waveform"].tolist() == ["ofdm", "ofdm", "sc"]
    predicted = load_selector(models["scores"]).select(SCENARIOS).objectives
    np.testing.assert_allclose(labelled["utility"], predicted.sum(axis=2).max(axis=1))


def test_a_classifier_makes_up_no_objectives(models):
    assert printed("cells.csv", "--model", models["labels"]).columns[-1] == "pareto_set"
    assert "predicts no objectives" in select(*FLAGS, "--model", models["labels"]).stdout


def test_a_scenario_outside_the_trained_range_is_refused_or_flagged(models):
    TABLE.assign(speed_mps=[25, 150, 40]).to_csv("cells.csv", index=False)
    arguments = ("cells.csv", "--model", models["scores"])
    assert "cells.csv: row 3: speed_mps" in refusal(*arguments)
    assert printed(*arguments, "--extrapolate")["extrapolated"].tolist() == [False, True, False]
    flagged = select(*FLAGS, "--speed-mps=150", *arguments[1:], "--extrapolate")
    assert "warning: 1 of 1 scenarios lie outside" in flagged.stderr


def test_a_model_of_other_settings_is_refused_or_announced(models, tmp_path):
    arguments = ("cells.csv", "--model", models["scores"])
    assert select(*arguments, *SMALL).stderr == ""
    assert "waveforms=('sc', 'ofdm', 'fmcw')" in select(*arguments).stderr
    assert "carrier_hz" in refusal(*arguments, *SMALL, "--preset=highway")
    (tmp_path / "small.toml").write_text('num_users = 3\nwaveforms = ["ofdm", "sc", "fmcw"]')
    assert "waveforms=" in refusal(*arguments, *SMALL)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1251"])
def test_text_that_may_be_misread_is_pointed_out(encoding):
    TABLE.assign(site="Москва").to_csv("cells.csv", index=False, encoding=encoding)
    result = select("cells.csv", *SMALL)
    assert result.exit_code == 0
    assert ("Москва" in result.stdout) != ("was read as windows-1252" in result.stderr)
