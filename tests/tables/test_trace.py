from dataclasses import asdict

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from isac_gym import Cell, Scenario
from isac_gym.scenario import FIELDS
from isac_gym.tables.trace import load_trace

ROWS = [[0.2, 0.5, 0.3, 18, 8e-8, 900, 40e6, 15], [0, 1, 0, 3, 0, 0, 5e6, 0]]
BACKWARDS = pd.DataFrame(ROWS, columns=FIELDS).iloc[:, ::-1]
CELL = Cell.from_paths([[(1, 0, 0)]], bandwidth_hz=20e6, snr_db=10)


@pytest.mark.parametrize(
    "trace",
    [
        ROWS,
        np.array(ROWS),
        [Scenario(*row) for row in ROWS],
        (asdict(Scenario(*row)) for row in ROWS),
        BACKWARDS,
        BACKWARDS.to_records(index=False),
    ],
)
def test_every_form_gives_the_same_rows(trace):
    assert load_trace(trace).tolist() == ROWS


def test_cells_pass_through():
    assert load_trace([CELL, CELL]) == (CELL, CELL)


@pytest.mark.parametrize(
    ("trace", "message"),
    [
        ([], "at least one"),
        (np.empty((0, 8)), "at least one"),
        (Scenario(*ROWS[0]), "a sequence"),
        (np.array(ROWS).T, r"shape \(n, 8\)"),
        ([CELL, ROWS[0]], "not both"),
        ([ROWS[0], {"rho_s": 1}], "scenario 1: rho_c"),
        (BACKWARDS.assign(snr_db=[1, np.nan]), "row 1, column snr_db"),
    ],
)
def test_a_bad_trace_is_refused(trace, message):
    with pytest.raises(ValueError, match=message):
        load_trace(trace)


def test_an_env_steps_through_a_file(tmp_path):
    BACKWARDS.to_csv(path := tmp_path / "drive.csv", sep=";", decimal=",")
    env = gym.make("ISACWaveform-v0", trace=str(path), num_users=2)
    assert env.reset(seed=0)[1]["scenario"].tolist() == ROWS[0]
    *_, truncated, info = env.step(0)
    assert (info["scenario"].tolist(), truncated) == (ROWS[1], False)
    assert env.step(0)[3]
