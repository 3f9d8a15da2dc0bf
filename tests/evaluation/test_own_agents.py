"""The budget, the contract check, and training, saving and reloading one agent."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from numpy.random import mtrand
from typer.testing import CliRunner

import isac_gym
from isac_gym.cli import app
from isac_gym.evaluation.agent_sources import find_agent
from isac_gym.evaluation.episode_set import EpisodeSet
from isac_gym.evaluation.metering import BudgetSpent, MeteredEnv
from isac_gym.evaluation.training import train

ENTRANTS = Path(__file__).parents[1] / "entrants.py"
STORED = Path(__file__).parents[1] / "stored" / "custom-agent"


def test_a_label_costs_a_call_a_waveform_and_pays_for_its_step(held_out):
    env = MeteredEnv(EpisodeSet(held_out).env(), 0, 10)
    env.step(0)
    env.unwrapped.outcome()
    env.get_wrapper_attr("outcome")()
    env.step(0)
    assert env.calls == 6
    with pytest.raises(BudgetSpent):
        env.outcome()
    env.step(0)
    assert env.calls == 7


def test_agents_meet_the_same_episodes_however_they_reset(held_out):
    steady = find_agent(f"{ENTRANTS}:Steady").load()

    class Restless(steady):
        def learn(self, total_timesteps):
            self.observation, _ = self.env.reset(seed=5)
            super().learn(total_timesteps)

    for agent_class in (steady, Restless):
        seen = train(agent_class, EpisodeSet(held_out).env(), 0, 30).agent.seen
        assert np.array_equal(seen, np.concatenate(held_out.observations[:, :-1]))


@pytest.mark.parametrize("agent", [f"{ENTRANTS}:Greedy", "stable_baselines3:PPO"])
def test_an_agent_that_overshoots_is_stopped_at_its_budget(held_out, agent):
    trained = train(find_agent(agent).load(), EpisodeSet(held_out).env(), 0, 20)
    assert (trained.env.calls, trained.cut_short) == (20, True)


@pytest.mark.parametrize(
    "agent", [f"{ENTRANTS}:Saving", "linucb", "oracle", "stable_baselines3:A2C"]
)
def test_check_agent_passes_sound_agents(config, agent):
    assert isac_gym.check_agent(agent, steps=22, config=config) is None


@pytest.mark.parametrize("name", ["RecurrentPPO", "QRDQN", "TRPO", "MaskablePPO"])
def test_sb3_contribs_classes_train_save_and_reload(config, name):
    pytest.importorskip("sb3_contrib")
    assert isac_gym.check_agent(f"sb3_contrib:{name}", steps=10, config=config) is None


def test_checking_an_agent_leaves_the_callers_generator_alone(config):
    before = mtrand.get_state(legacy=False)
    isac_gym.check_agent("stable_baselines3:A2C", steps=5, config=config)
    np.testing.assert_equal(mtrand.get_state(legacy=False), before)


def test_an_agent_is_told_what_its_env_is_but_not_what_was_recorded(held_out):
    description = MeteredEnv(EpisodeSet(held_out, 0.3).env(), 0, 10).description
    assert (description.switch_cost, description.recording) == (0.3, None)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Greedy", "at most n simulator calls"),
        ("Peeking", "must not call outcome"),
        ("Unseeded", "same seed"),
        ("BadBatches", "predicts_batches"),
        ("Forgetful", "after save and load"),
        ("BadAction", "action must be an integer"),
    ],
)
def test_check_agent_names_the_broken_rule(config, name, message):
    with pytest.raises((AssertionError, ValueError), match=message):
        isac_gym.check_agent(f"{ENTRANTS}:{name}", steps=10, config=config)


@pytest.fixture
def run_train(config_file, tmp_path):
    def run(agent, *more):
        options = ["--steps", "60", "--episodes", "6", "--config", config_file]
        words = ["train", agent, *options, "--out", tmp_path / "agent", *more]
        return CliRunner().invoke(app, list(map(str, words)))

    return run


@pytest.mark.parametrize(
    ("agent", "more"),
    [("linucb", []), ("stable_baselines3:A2C", ["--env", "ISACWaveformSwitching-v0"])],
)
def test_a_trained_agent_reloads_and_scores_the_same(run_train, tmp_path, agent, more):
    result = run_train(agent, *more)
    assert result.exit_code == 0, result.output
    reloaded = isac_gym.load_agent(tmp_path / "agent", agent=agent if ":" in agent else None)
    assert f"{isac_gym.evaluate(reloaded, 6).utility:.4f}" in result.stdout.splitlines()[0]
    assert "--overwrite" in run_train(agent).stderr


def test_train_reports_faults_and_keeps_other_files(run_train, tmp_path):
    assert "has no save" in run_train(f"{ENTRANTS}:Steady").stderr
    missing = run_train(f"{ENTRANTS}:Absent")
    assert (missing.exit_code, "defines no Absent" in missing.stderr) == (1, True)
    (tmp_path / "agent").mkdir()
    (tmp_path / "agent" / "thesis.tex").write_text("mine")
    assert run_train("linucb", "--overwrite").exit_code == 0
    assert (tmp_path / "agent" / "thesis.tex").read_text() == "mine"


def test_the_stored_agent_opens_only_with_its_class_and_waveforms():
    agent = isac_gym.load_agent(STORED, agent=f"{ENTRANTS}:Saving")
    assert (agent.action, agent.env.config.num_users) == (3, 3)
    with pytest.raises(ValueError, match="pass its class"):
        isac_gym.load_agent(STORED)
    other = gym.make("ISACWaveform-v0", waveforms=("sc", "ofdm"))
    with pytest.raises(ValueError, match="chooses among"):
        isac_gym.load_agent(STORED, other, f"{ENTRANTS}:Saving")


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("action.txt", "", "truncated"),
        ("manifest.json", '{"format_version": 1, "ag', "damaged"),
        ("manifest.json", json.dumps({"format_version": 99}), "upgrade"),
        ("manifest.json", json.dumps({"format_version": 1, "agent": []}), "no valid 'agent'"),
    ],
)
def test_a_damaged_or_newer_agent_is_refused(tmp_path, file, content, message):
    directory = shutil.copytree(STORED, tmp_path / "agent")
    (directory / file).write_text(content)
    with pytest.raises(ValueError, match=message):
        isac_gym.load_agent(directory, agent=f"{ENTRANTS}:Saving")


@pytest.mark.parametrize("agent", [f"{ENTRANTS}:Saving", "linucb"])
def test_train_prints_a_call_that_reloads_the_agent(run_train, agent):
    call = run_train(agent).stdout.rpartition("Reload it with ")[2]
    assert type(eval(call)).__name__ in ("Saving", "LinUCB")


@pytest.mark.parametrize("agents", ["linucb,ppo", f"{ENTRANTS}:Saving,ppo", "a.py:A,b.py:B"])
def test_commas_between_agents_get_a_hint(agents):
    result = CliRunner().invoke(app, ["compare", "--agents", agents])
    assert "separate agents with spaces" in result.stderr


def test_a_plan_takes_one_agent_and_a_config_file(config, config_file):
    plan = isac_gym.Plan(agents="linucb", config=str(config_file))
    assert plan == isac_gym.Plan(agents=("linucb",), config=config)


def test_a_run_with_a_users_waveform_says_what_it_needs_to_go_on(config, tmp_path):
    mine = SimpleNamespace(name="mine", frame=lambda grid: isac_gym.Frame())
    config = config.replace(waveforms=("sc", mine))
    plan = isac_gym.Plan(agents="linucb", config=config, steps=10, seeds=1, episodes=2)
    isac_gym.compare(plan, tmp_path, workers=1)
    page = (tmp_path / "report.html").read_text()
    assert "cannot repeat this run" in page
    assert "to repeat the run" not in page
    saved = tmp_path / "models" / "linucb" / "seed-0"
    with pytest.raises(ValueError, match=r"custom:mine.*pass an env"):
        isac_gym.load_agent(saved)
    agent = isac_gym.load_agent(saved, env=gym.make("ISACWaveform-v0", config=config))
    assert isac_gym.evaluate(agent, 2).utility > 0
