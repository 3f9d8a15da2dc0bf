"""Options in agents' names, wrappers and constraints, through a whole comparison."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from typer.testing import CliRunner

import isac_gym
from isac_agents import LinUCB
from isac_gym.cli import app
from isac_gym.config.options import split_options
from isac_gym.envs.wrappers import Constrain, PreferenceReward
from isac_gym.experiments.comparison.tables import leaderboard, terminal

LONG = "linucb(features=linear, structured=false, sharing=0)"
PAPR = ("<=", 7.0)
SIZES = {"steps": 60, "seeds": 1, "episodes": 6}
WRAPPERS = [
    partial(PreferenceReward, weights=(3, 1, 1)),
    gym.wrappers.NormalizeObservation,
]


def invoke(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def done(tmp_path_factory, config):
    plan = isac_gym.Plan(
        agents=["linucb(alpha=0.5)", LONG],
        config=config,
        wrappers=WRAPPERS,
        constraints="papr_db <= 7",
        **SIZES,
    )
    return isac_gym.compare(plan, tmp_path_factory.mktemp("controls"), workers=1)


def test_options_are_literals_or_words():
    typed = "a (2)/b.py:C(x=1e-3, y=true, z=linear-ts, w=[1, 'a:b,'], v=None)"
    options = {"x": 0.001, "y": True, "z": "linear-ts", "w": [1, "a:b,"], "v": None}
    assert split_options(typed) == ("a (2)/b.py:C", options)
    assert split_options("a (2)/b.py:C") == ("a (2)/b.py:C", {})


@pytest.mark.parametrize(
    "typed",
    ["a(1)", "a(x=1", "a(x=)", "a(x=1, x=2)", "a(x=print(1))", "a(x=1)(y=2)", "a(x=1, **b)"],
)
def test_anything_else_is_refused(typed):
    with pytest.raises(ValueError, match=r"options as|twice|must be a number"):
        split_options(typed)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--agents", "linucb(alhpa=1)"], "Did you mean 'alpha'"),
        (["--agents", "fixed(acton=1)"], "Did you mean 'action'"),
        (["--agents", "linucb(tensorboard_log=x)"], "tensorboard_log cannot be set"),
        (["--agents", "linucb", "--constrain", "outag<=1"], "Did you mean 'outage'"),
        (["--agents", "linucb", "--constrain", "outage=1"], "write a constraint"),
    ],
)
def test_a_slip_is_refused_before_any_work(words, cause, config_file, tmp_path):
    result = invoke("compare", *words, "--config", config_file, "--out", tmp_path / "out")
    assert cause in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_row_is_the_agent_trained_and_evaluated_by_hand(done, config):
    env = gym.make("ISACWaveform-v0", config=config)
    env = Constrain(WRAPPERS[1](WRAPPERS[0](env)), papr_db=PAPR)
    score = isac_gym.evaluate(LinUCB(env, alpha=0.5).learn(60), 6)
    row = done.tables.summary.set_index("agent").loc["linucb(alpha=0.5)"]
    for measure in ("utility", "violation_rate", "feasible_utility", "regret"):
        assert row[measure] == pytest.approx(score[measure])


def test_the_oracle_is_the_best_within_the_limit(done, held_out):
    rows = done.tables.summary.set_index("agent")
    allowed = held_out.metrics[..., held_out.config.metric_names.index("papr_db")] <= PAPR[1]
    paid = held_out.objectives @ np.array([3, 1, 1])
    assert 0 < allowed.mean() < 1
    assert rows.feasible_utility["oracle"] == pytest.approx((paid * allowed).max(-1).mean())
    assert rows.violation_rate["oracle"] == pytest.approx(1 - allowed.any(-1).mean())
    assert rows.violation_rate["fixed-ofdm"] == pytest.approx(1 - allowed[..., 0].mean())
    assert rows.utility["fixed-ofdm"] == pytest.approx(paid[..., 0].mean())
    assert rows.regret.min() == rows.regret["oracle"] == 0


def test_the_tables_show_violations_and_outage(done):
    lines = terminal(done.tables).splitlines()
    assert max(map(len, lines)) <= 80
    assert LONG in lines
    assert lines[0].endswith("outage %")
    assert list(leaderboard(done.tables))[2:6] == [
        *("Utility", "Violations (%)", "Regret (%)", "Outage (%)")
    ]


def test_stored_files_name_the_wrappers_and_never_make_them(done, config):
    assert (
        "only this run's script"
        in invoke("compare", "--config", done.directory / "run.toml").stderr
    )
    (model,) = done.directory.glob("models/linucb_alpha*/seed-0")
    with pytest.raises(ValueError, match="NormalizeObservation"):
        isac_gym.load_agent(model)
    env = WRAPPERS[1](gym.make("ISACWaveform-v0", config=config))
    assert isac_gym.load_agent(model, env).options["alpha"] == 0.5


@pytest.mark.usefixtures("no_figures")
def test_another_wrapper_of_the_same_name_trains_again(config, tmp_path, capsys):
    for sign in (1, -1):

        def wrapper(env, sign=sign):
            return gym.wrappers.TransformObservation(env, lambda seen: sign * seen, None)

        agents = {"agents": "linucb", "base_agents": "linucb(alpha=1)", "switch_cost": 0.1}
        plan = isac_gym.Plan(config=config, wrappers=wrapper, **agents, **SIZES)
        assert not isac_gym.compare(plan, tmp_path, workers=1).failures
    assert "cost-blind, linucb again: the wrappers changed" in capsys.readouterr().err


def test_train_takes_options_and_a_constraint_and_logs(config_file, tmp_path):
    agent, sizes = "lagrangian(alpha=0.5)", ("--steps", 20, "--episodes", 2, "--out", tmp_path)
    result = invoke("train", agent, "--constrain", "outage<=0.05", *sizes, "--config", config_file)
    printed = [line.split()[0] for line in result.stdout.splitlines()[:5]]
    assert printed == ["utility", "violation_rate", "feasible_utility", "regret", "outage"]
    assert (
        invoke("train", "--config", tmp_path / "run.toml", "--out", tmp_path, "--overwrite").stdout
        == result.stdout
    )
    assert isac_gym.load_agent(tmp_path).agent.options["alpha"] == 0.5
    (log,) = (tmp_path / "tensorboard").iterdir()
    tags = EventAccumulator(str(log)).Reload().Tags()["scalars"]
    assert {"train/violation_rate", "eval/regret"} <= set(tags)


def test_wrappers_without_an_oracle_are_refused(config, tmp_path):
    short = partial(gym.wrappers.TimeLimit, max_episode_steps=1)
    with pytest.raises(ValueError, match="needs an oracle"):
        isac_gym.compare(isac_gym.Plan(agents="linucb", config=config, wrappers=short), tmp_path)
