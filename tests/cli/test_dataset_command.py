import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from isac_gym.cli import app
from isac_gym.envs.storage import load_recording

SETTINGS = "num_users = 3\nepisode_steps = 4\n"


def run(arguments):
    return CliRunner().invoke(app, ["dataset", "--workers", "1", *arguments.split()])


@pytest.fixture(autouse=True)
def recorded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small.toml").write_text(SETTINGS)
    assert run("--episodes 6 --seed 5 --config small.toml --out a.parquet").exit_code == 0


def test_the_saved_run_repeats(recording, tmp_path, assert_same):
    assert_same(load_recording("a.parquet"), recording)
    assert run("--config a.parquet.run.toml --out again").exit_code == 0
    assert (tmp_path / "again/dataset.parquet").read_bytes() == (
        tmp_path / "a.parquet"
    ).read_bytes()


def test_the_command_line_replaces_a_saved_size():
    assert run("--config a.parquet.run.toml --scenarios 3 --out b.csv").exit_code == 0
    assert pd.read_csv("b.csv")["episode"].tolist() == [0, 1, 2]


def test_export_and_rescoring(recording, tmp_path):
    assert run("--from a.parquet --out a.csv").exit_code == 0
    assert pd.read_csv("a.csv")["pareto_sc"].tolist() == recording.pareto[..., 4].ravel().tolist()

    (tmp_path / "new.toml").write_text(SETTINGS + "[calibration]\npapr_db = [9, 12, 0]\n")
    assert run("--from a.parquet --config new.toml --out b.parquet").exit_code == 0
    expected = recording.rescored(calibration={"papr_db": (9, 12, 0)}).objectives
    assert not np.array_equal(expected, recording.objectives)
    assert np.array_equal(pd.read_parquet("b.parquet")["j_joint_sc"], expected[..., 4, 2].ravel())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--scenarios 2 --out a.parquet", "--overwrite"),
        ("--scenarios 2 --episodes 2", "only one"),
        ("--scenarios 2 --out a.xlsx", ".parquet or .csv"),
        ("--scenarios 0", "number of scenarios"),
        ("--from a.parquet --preset highway", "new simulation"),
        ("--from small.toml", "not a Parquet recording"),
        ("--from absent.parquet", "absent.parquet"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(arguments, cause, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run(arguments)
    assert result.exit_code == 1
    assert cause in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
