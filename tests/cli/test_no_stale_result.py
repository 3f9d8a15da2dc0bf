"""A result is reused only while all that shaped it is unchanged, and every agent is reported."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import isac_gym
from isac_gym.experiments.comparison import splits
from isac_gym.simulation import record_trace

AGENT = """
import os, time
{}
class Mine:
    def __init__(self, env, seed=0): ...
    def learn(self, total_timesteps): {}
    def predict(self, observation, **_): return ACTION, None
    def save(self, directory): ...
    def load(directory, env): ...
"""


def results(out):
    return pd.read_csv(Path(out, "results.csv")).set_index("agent")


def test_an_edited_run_toml_does_not_relabel_the_old_agent(compare, command):
    compare("--agents linucb --out r")
    saved = Path("r/run.toml")
    saved.write_text(saved.read_text().replace("steps = 20", "steps = 60"))
    again = "compare --config r/run.toml --out r --workers 1"
    assert "other settings" in command(again).stderr
    assert command(f"{again} --overwrite").exit_code == 0
    assert results("r").simulator_calls["linucb"] == 60
    saved.write_text(saved.read_text().replace("steps = 60", "step = 600"))
    assert "Did you mean 'steps'" in command(again).stderr


@pytest.mark.parametrize(
    ("use", "file", "text"),
    [
        ("ACTION = __import__('parts.' + 'deep').deep.ACTION", "parts/deep.py", "ACTION = {}"),
        ("ACTION = int(open('action.yaml').read())", "action.yaml", "{}"),
    ],
    ids=["module", "data"],
)
def test_an_agent_is_trained_again_when_a_file_that_it_used_changes(compare, use, file, text):
    Path("parts").mkdir()
    Path("mine.py").write_text(AGENT.format(use, "..."))
    Path(file).write_text(text.format(0))
    line = "--agents mine.py:Mine --out r"
    compare(line)
    Path("notes.py").write_text("# Nothing imports this.")
    assert "6 of 6 runs are finished" in compare(line).stderr
    Path(file).write_text(text.format("4 "))
    said = compare(line).stderr
    assert results("r").utility["Mine"] == results("r").utility["fixed-sc"]
    assert file in said


def test_an_agent_is_trained_again_when_its_environment_variable_changes(compare, monkeypatch):
    Path("mine.py").write_text(AGENT.format("ACTION = int(os.getenv('MY_ACTION', 0))", "..."))
    line = "--agents mine.py:Mine --out r"
    compare(line)
    monkeypatch.setenv("UNRELATED", "1")
    assert "6 of 6 runs are finished" in compare(line).stderr
    monkeypatch.setenv("MY_ACTION", "4")
    assert "environment variable" in compare(line).stderr
    assert results("r").utility["Mine"] == results("r").utility["fixed-sc"]


@pytest.mark.usefixtures("no_figures", "command")
def test_a_class_runs_with_the_values_that_the_script_has_set(config, monkeypatch):
    Path("swept.py").write_text(AGENT.format("ACTION = 0", "..."))
    monkeypatch.syspath_prepend(Path.cwd())
    import swept

    plan = isac_gym.Plan(agents=swept.Mine, steps=5, seeds=1, episodes=2, config=config)
    for swept.ACTION, waveform in ((1, "ocdm"), (4, "sc")):
        isac_gym.compare(plan, "r", workers=1)
        assert results("r").utility["Mine"] == results("r").utility[f"fixed-{waveform}"]


def test_shards_follow_the_source(tmp_path):
    """A copy of the package stands for an editable install. It only plans, so nothing compiles."""
    shutil.copytree(Path(isac_gym.__file__).parent, tmp_path / "isac_gym")
    script = (
        "import numpy, isac_gym; from isac_gym.jobs.shards import plan_shards\n"
        "print(plan_shards(isac_gym.Config(), numpy.zeros(1, 'uint64'))[0].file_name)"
    )

    def shard_name():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "numba")}
        return subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment
        )

    before = shard_name()
    with next(tmp_path.glob("isac_gym/phy/**/ofdm.py")).open("a") as file:
        file.write("# An edit.\n")
    assert shard_name() != before


def test_an_edit_to_a_shipped_agent_is_noticed(compare, monkeypatch, tmp_path):
    import isac_agents

    shutil.copytree(Path(isac_agents.__file__).parent, "edited/isac_agents")
    compare("--agents linucb --out r")
    with Path("edited/isac_agents/defaults.toml").open("a") as file:
        file.write("# An edit.\n")
    monkeypatch.syspath_prepend(tmp_path / "edited")
    monkeypatch.delitem(sys.modules, "isac_agents")
    assert "linucb again: the agent's code changed" in compare("--agents linucb --out r").stderr


def test_rescoring_changes_only_what_the_file_sets(command):
    Path("a.toml").write_text("num_users = 3\n[calibration]\npapr_db = [9, 12, 0]")
    Path("e.toml").write_text("epsilon = 0.2")
    command("dataset --scenarios 5 --config a.toml --out a.parquet --workers 1")
    command("dataset --from a.parquet --config e.toml --out b.parquet")
    before, after = (isac_gym.load_recording(name).config for name in ("a.parquet", "b.parquet"))
    assert after == before.replace(epsilon=0.2)


def test_agents_that_die_or_hang_are_reported_with_one_worker(compare):
    Path("dies.py").write_text(AGENT.format("ACTION = 0", "os._exit(0)"))
    Path("early.py").write_text(AGENT.format("os._exit(0)", "..."))
    Path("hangs.py").write_text(AGENT.format("ACTION = 0", "time.sleep(100)"))
    agents = "--agents dies.py:Mine early.py:Mine hangs.py:Mine"
    result = compare(f"{agents} --time-limit 2 --out r")
    assert result.exit_code == 1
    for name in ("dies", "early"):
        assert f"{name}.py:Mine (seed 0) ended its process (exit status 0)" in result.stderr
    assert "hangs.py:Mine (seed 0) passed the time limit of 2 s" in result.stderr
    assert set(results("r").family) == {"fixed", "oracle"}


def test_a_kept_run_must_keep_to_a_new_time_limit(compare):
    Path("slow.py").write_text(AGENT.format("ACTION = 0", "time.sleep(0.5)"))
    assert compare("--agents slow.py:Mine --out r").exit_code == 0
    said = compare("--agents slow.py:Mine --out r --time-limit 0.2").stderr
    assert "5 of 6 runs are finished" in said
    assert "Mine" not in results("r").index


def test_train_reports_an_agent_that_dies_and_keeps_the_earlier_one(command):
    line = "train mine.py:Mine --steps 5 --episodes 2 --config small.toml --out m --overwrite"
    Path("mine.py").write_text(AGENT.format("ACTION = 0", "..."))
    assert command(line).exit_code == 0
    Path("mine.py").write_text(AGENT.format("ACTION = 0", "os._exit(0)"))
    result = command(line)
    assert (result.exit_code, "Mine ended its process" in result.stderr) == (1, True)
    assert Path("m/manifest.json").exists()


@pytest.mark.usefixtures("no_figures")
def test_a_trace_of_cells_is_compared_on_their_own_paths(command, config):
    def cells(echo):
        paths = [[(1, 0, 0), (echo, 2e-7, 300)]] * 3
        return [isac_gym.Cell.from_paths(paths, bandwidth_hz=2e7, snr_db=snr) for snr in range(20)]

    def plan(echo):
        sizes = {"steps": 10, "seeds": 1, "episodes": 6}
        return isac_gym.Plan(agents="oracle", trace=cells(echo), config=config, **sizes)

    scores = isac_gym.compare(plan(0.5), "r", workers=1).tables.results.set_index("agent")
    played = record_trace(cells(0.5)[14:], splits.reserved_seed(0, "held-out"), config)
    best = np.mean(played.objectives.sum(axis=-1).max(axis=-1))
    assert scores.utility["oracle"] == pytest.approx(best)
    isac_gym.compare(plan(0.5), "r", workers=1)
    with pytest.raises(FileExistsError, match="other settings"):
        isac_gym.compare(plan(-0.5), "r", workers=1)
    assert "only its script" in command("compare --config r/run.toml").stderr
