"""The evaluation path, the planner and the references on the control env."""

from functools import partial
from itertools import product

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import isac_gym
from isac_baselines.control import BestFixed, Random
from isac_baselines.drift import DriftPlusPenalty
from isac_gym import SLEEP, Action
from isac_gym.envs.control.planning import Rehearsal
from isac_gym.envs.wrappers import Constrain, PreferenceReward
from isac_gym.evaluation.beam_search import best_plan
from isac_gym.evaluation.control_episodes import episode_set
from isac_gym.evaluation.metering import MeteredEnv
from isac_gym.evaluation.reserved import reserved_seed
from isac_gym.evaluation.tuning import MAX_TRIALS
from isac_gym.experiments.train import train_and_save

CONFIG = isac_gym.control_config(
    num_users=6, episode_steps=16, waveforms=("fmcw", "sc"), sensing_shares=(0.1, 0.9)
)
DATA, RADAR = Action("sc", -6, 0.1), Action("fmcw", 0, 0.9)


@pytest.fixture(scope="module")
def recorded():
    return isac_gym.held_out_episodes(3, 0, CONFIG, workers=1)


def make(**settings):
    return gym.make("ISACControl-v0", config=CONFIG, **settings)


def by_store(observation):
    store = observation[22]
    return RADAR if store > 0.35 else DATA if store > 0.1 else SLEEP


def served(reports):
    return reports["vector_reward"].sum(axis=1)


def lived(env, policy):
    """Each step's reward and info in the held-out episodes, on the live env."""
    steps = []
    for episode in range(3):
        observation, _ = env.reset(seed=None if episode else reserved_seed(0, "held-out"))
        for _ in range(CONFIG.episode_steps):
            observation, reward, *_, info = env.step(policy(observation))
            steps.append(info | {"reward": reward})
    return pd.DataFrame(steps)


@pytest.mark.parametrize("settings", [{}, {"actions": "box", "awake_w": 1, "switch_cost": 0.7}])
def test_scores_are_those_of_the_live_env(recorded, settings):
    steps = lived(make(**settings), by_store)
    score = isac_gym.evaluate(by_store, recorded, env=make(**settings))
    assert score.utility == pytest.approx(steps.reward.mean()) and score.utility > 0.1
    assert score.delivered_bps == pytest.approx(steps.delivered_bits.mean() / CONFIG.interval_s)
    assert score.power_w == pytest.approx(steps.spent_j.mean() / CONFIG.interval_s)
    assert score.track_error_m == pytest.approx(steps.track_error_m.mean())
    assert score.regret > 0


def test_wrappers_pay_and_limit(recorded):
    def wrapped():
        return Constrain(PreferenceReward(make(), (3, 1, 0)), spent_j=("<=", 0.75))

    steps = lived(wrapped(), by_store)
    score = isac_gym.evaluate(by_store, recorded, env=wrapped())
    assert score.utility == pytest.approx(steps.reward.mean())
    assert 0 < score.violation_rate == pytest.approx((steps.cost > 0).mean())
    assert score.feasible_utility == pytest.approx((steps.reward * (steps.cost == 0)).mean())
    assert score.absolute_regret > 0


def test_a_time_limit_cuts_the_episodes(recorded):
    cut = isac_gym.evaluate(by_store, recorded, env=gym.wrappers.TimeLimit(make(), 5))
    rewards = lived(make(), by_store).reward.to_numpy().reshape(3, -1)
    assert cut.utility == pytest.approx(rewards[:, :5].mean())


def test_a_number_of_episodes_is_recorded_for_the_env(recorded):
    simulated = isac_gym.evaluate(by_store, 2, env=make(), per_episode=True)
    whole = isac_gym.evaluate(by_store, recorded, per_episode=True)
    pd.testing.assert_frame_equal(simulated, whole[:2])


def test_a_recording_of_the_other_kind_is_refused(recorded):
    with pytest.raises(ValueError, match="another kind of env"):
        isac_gym.evaluate(lambda _: 0, recorded, env=gym.make("ISACWaveform-v0"))


def test_a_wide_beam_finds_the_best_of_all_plans(recorded):
    replay = episode_set(recorded, None).part(slice(None), 3).description
    rehearsal, count = Rehearsal(replay, 0), len(replay.actions)

    def earned(actions):
        return served(rehearsal.play(rehearsal.start(), actions)).sum()

    best = max(map(earned, product(range(count), repeat=3)))
    assert earned(best_plan(replay, 0, served, count**2)) == pytest.approx(best) and best > 0


def test_an_outcome_costs_a_call_for_each_action(recorded):
    env = MeteredEnv(episode_set(recorded, None).env(), 0, 100)
    env.outcome(), env.step(1), env.step(0)
    assert env.calls == 9 + 1


@pytest.mark.parametrize("kind", [BestFixed, DriftPlusPenalty])
def test_tuning_keeps_the_best_trial_and_beats_chance(recorded, kind):
    agent, scores = kind(make()), []

    def score(policy):
        scores.append(isac_gym.evaluate(policy, recorded, per_episode=True).utility.mean())
        return scores[-1]

    agent.tune(score)
    assert len(scores) <= MAX_TRIALS and len(set(scores)) > 3
    assert max(scores) == score(agent) > score(Random(make()))


class Multi:
    action_form = "multi"

    def __init__(self, env, seed):
        assert isinstance(env.action_space, gym.spaces.MultiDiscrete)

    def learn(self, total_timesteps):
        pass

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return np.array([1, 1, 0]), None


@pytest.mark.parametrize("agent", [Multi, "random", "drift-plus-penalty", "score-selector"])
def test_check_agent_passes(agent):
    isac_gym.check_agent(agent, steps=40, config=CONFIG)


def test_check_agent_names_a_wrong_form():
    wrong = type("Wrong", (Multi,), {"action_form": "boxy"})
    with pytest.raises(ValueError, match="action_form"):
        isac_gym.check_agent(wrong, steps=20, config=CONFIG)


def test_a_trained_selector_reloads_with_its_pace(tmp_path, recorded):
    scores = train_and_save("mlp", tmp_path / "mlp", CONFIG, 0, 40, 3, 0.2)
    again = isac_gym.evaluate(isac_gym.load_agent(tmp_path / "mlp"), recorded)
    assert again.utility == pytest.approx(scores.utility) and again.utility > 0.1


def test_compare_reports_pairs_and_resumes(tmp_path, capsys):
    plan = isac_gym.Plan(
        agents=["drift-plus-penalty", "linucb", "score-selector"],
        config=CONFIG,
        steps=64,
        seeds=1,
        episodes=3,
        wrappers=[partial(PreferenceReward, weights=(2, 1, 1))],
        constraints=["spent_j<=1"],
    )
    done = isac_gym.compare(plan, tmp_path, workers=1)
    rows = done.tables.summary.set_index("agent")
    assert not done.failures and rows.index[0] == "oracle"
    assert rows.utility["sleep"] == 0 and rows.regret["oracle"] == 0
    weighted = 2 * rows.sensing + rows.communication + rows.joint
    assert rows.utility.to_numpy() == pytest.approx(weighted.to_numpy())
    assert rows.simulator_calls.max() == 64
    pairs = done.tables.differences.set_index(["agent", "reference"]).utility_gain
    for reference in ("linucb", "drift-plus-penalty", "best-fixed", "random"):
        gain = rows.utility["oracle"] - rows.utility[reference]
        assert pairs["oracle", reference] == pytest.approx(gain)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "is not a bound" in page and "Pareto" not in page

    again = isac_gym.compare(plan, tmp_path, workers=1)
    assert "6 of 6 runs are finished" in capsys.readouterr().err
    pd.testing.assert_frame_equal(again.tables.summary, done.tables.summary)
