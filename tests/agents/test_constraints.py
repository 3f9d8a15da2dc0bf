"""The `Constrain` wrapper, and the learner that respects it."""

import gymnasium as gym
import numpy as np
import pytest

import isac_gym
from isac_agents import Lagrangian, LinUCB
from isac_gym.envs.wrappers import Constrain
from isac_gym.evaluation.episode_set import EpisodeSet

#: On the toy problem, the sensing waveform alone breaks it, and only where sensing is in demand.
SENSING = ("<=", 0.35)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("sync", "NextStep"), ("sync", "SameStep"), ("vector_entry_point", "NextStep")],
)
def test_a_vector_env_has_the_costs_of_its_single_envs(config, kind, mode):
    limits = {"papr_db": ("<", 7), "sensing": (">=", 0.1)}
    inside = gym.vector.SyncVectorEnv(
        [lambda: Constrain(gym.make("ISACWaveform-v0", config=config), **limits)] * 2,
        autoreset_mode=mode,
    )
    setting = {"vector_kwargs": {"autoreset_mode": mode}} if kind == "sync" else {}
    outside = Constrain(
        gym.make_vec("ISACWaveform-v0", 2, kind, config=config, **setting), **limits
    )
    inside.reset(seed=0), outside.reset(seed=0)
    seen = set()
    for step in range(config.episode_steps + 2):
        actions = np.array([step % 5, 4])
        theirs, ours = inside.step(actions)[-1], outside.step(actions)[-1]
        assert ours["cost"].tolist() == theirs["cost"].tolist()
        theirs, ours = theirs.get("final_info", theirs), ours.get("final_info", ours)
        by_hand = 1 * (ours["papr_db"] >= 7) + (ours["vector_reward"][:, 0] < 0.1)
        assert ours["cost"].tolist() == (by_hand * ~np.isnan(ours["papr_db"])).tolist()
        seen |= set(ours["cost"])
    assert len(seen) > 1


@pytest.mark.filterwarnings("ignore:.*outside its trained range")
@pytest.mark.parametrize(
    ("agent", "steps"),
    [("linucb", 1500), ("score-selector", 4000), ("dqn", 2000), ("preference-dqn", 2000)],
)
def test_every_family_learns_to_respect_a_limit(toy, held_out, agent, steps):
    observations, objectives = held_out
    broken, rows = objectives[..., 0] > SENSING[1], np.arange(len(objectives))
    assert broken[rows, objectives.sum(-1).argmax(1)].mean() > 0.25
    learner = Lagrangian(Constrain(toy(), sensing=SENSING), agent=agent).learn(steps)
    actions, _ = learner.predict(observations, deterministic=True)
    assert broken[rows, actions].mean() < 0.06
    allowed = objectives.sum(-1) * ~broken
    assert allowed[rows, actions].mean() > 0.85 * allowed.max(1).mean()


def test_the_multiplier_settles_where_the_allowed_cost_is_spent(toy):
    costs = []
    learner = Lagrangian(Constrain(toy(), sensing=SENSING), max_cost=0.15, forgetting=0.995)
    learner.learn(4000, lambda _, info: costs.append(info["cost"]))
    assert np.mean(costs[1000:]) == pytest.approx(0.15, abs=0.03)


@pytest.fixture(scope="module")
def cells(config):
    config = config.replace(num_users=4)
    return [isac_gym.held_out_episodes(n, n, config, workers=1) for n in (300, 100)]


@pytest.mark.parametrize(("metric", "most"), [("outage", 0.05), ("papr_db", 7)])
def test_it_respects_a_limit_in_the_simulated_cell(cells, metric, most, tmp_path):
    training, test = cells
    env = Constrain(EpisodeSet(training).env(), **{metric: ("<=", most)})
    learner = Lagrangian(env).learn(1200)
    free = LinUCB(Constrain(EpisodeSet(training).env(), **env.limits)).learn(1200)
    plain, bound = (isac_gym.evaluate(each, test) for each in (free, learner))
    unavoidable = (test.metrics[..., test.config.metric_names.index(metric)] > most).all(-1).mean()
    assert bound.violation_rate - unavoidable < (plain.violation_rate - unavoidable) / 4
    assert bound.feasible_utility > plain.feasible_utility
    learner.save(tmp_path)
    again = Lagrangian.load(tmp_path, env)
    assert again.multiplier == learner.multiplier > 0
    assert isac_gym.evaluate(again, test).equals(bound)


def test_it_keeps_the_contract_and_refuses_what_it_cannot_do(toy, config):
    agent = "lagrangian(agent=squarecb, greed=5)"
    isac_gym.check_agent(agent, steps=20, config=config, constraints=["outage<=0.05"])
    with pytest.raises(ValueError, match="Constrain"):
        Lagrangian(toy()).learn(1)
    with pytest.raises(ValueError, match="agent must be one of"):
        Lagrangian(toy(), agent="my_file.py:Mine")


def test_it_gains_over_its_agent_under_a_limit_that_often_cannot_be_met():
    config = isac_gym.Config(num_users=12, episode_steps=5)
    training, test = (isac_gym.held_out_episodes(n, n, config, workers=1) for n in (300, 200))
    assert (test.metrics[..., config.metric_names.index("outage")] > 0.05).all(-1).mean() > 0.05
    plain, bound = (
        isac_gym.evaluate(
            kind(Constrain(EpisodeSet(training).env(), outage=("<=", 0.05))).learn(1500), test
        )
        for kind in (LinUCB, Lagrangian)
    )
    assert bound.violation_rate < plain.violation_rate
    assert bound.feasible_utility > plain.feasible_utility + 0.01


def test_on_the_control_env_it_takes_the_agents_that_learn_from_rewards():
    env = Constrain(gym.make("ISACControl-v0", num_users=3), spent_j=("<=", 0))
    assert Lagrangian(env).learn(5).multiplier > 0
    for agent in ("drift-plus-penalty", "mlp"):
        with pytest.raises(ValueError, match=f"{agent} does not learn from the rewards"):
            Lagrangian(env, agent=agent)
