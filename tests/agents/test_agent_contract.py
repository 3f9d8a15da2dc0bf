"""What every agent of isac_agents must do."""

import json
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from numpy.random import mtrand

import isac_agents
from isac_agents import LinUCB
from isac_agents.options import DEFAULTS
from isac_gym.envs.wrappers import PreferenceReward

SHIPPED = [getattr(isac_agents, name) for name in isac_agents.__all__ if name != "Lagrangian"]
AGENTS = [cls for cls in SHIPPED if cls.name != "recurrent-ppo" or find_spec("sb3_contrib")]
#: Small enough that a few hundred steps include several updates.
QUICK = {
    "ppo": {"n_steps": 64, "batch_size": 64, "n_epochs": 4},
    "recurrent-ppo": {"n_steps": 128, "batch_size": 128, "n_epochs": 4, "learning_rate": 0.01},
    "sac": {"train_freq": 8, "batch_size": 128, "ent_coef": 0.1},
    "factored-q": {"n_steps": 64, "gradient_steps": 8, "batch_size": 64},
    "neural-linear": {"gradient_steps": 10, "memory": 1000},
}
STORED = Path(__file__).parents[1] / "stored" / "linucb"
every_agent = pytest.mark.parametrize("cls", AGENTS, ids=lambda cls: cls.name)


def quick(cls, env, seed=0):
    return cls(env, seed=seed, **QUICK.get(cls.name, {}))


def same_state(a, b):
    return all(np.array_equal(value, b._arrays()[name]) for name, value in a._arrays().items())


def test_every_agent_is_registered_under_its_name():
    ours = [e for e in entry_points(group="isac_gym.agents") if e.module.startswith("isac_agents")]
    assert {e.name: e.load() for e in ours} == {
        cls.name: cls for cls in [*SHIPPED, isac_agents.Lagrangian]
    }
    assert DEFAULTS.keys() == {cls.name for cls in SHIPPED}


@every_agent
def test_learns_the_toy_problem(cls, toy, held_out):
    observations, objectives = held_out
    agent = quick(cls, toy()).learn(600 if cls.family == "bandit" else 3000)
    assert share_of_regret(agent, observations, objectives.sum(axis=2)) < 0.3
    assert len(set(agent.predict(observations, deterministic=True)[0])) == 3


def share_of_regret(agent, observations, rewards):
    """The agent's regret over that of the best fixed action, for rewards (n, K)."""
    actions, _ = agent.predict(observations, deterministic=True)
    regrets = rewards.max(axis=1, keepdims=True) - rewards
    return regrets[np.arange(len(actions)), actions].mean() / regrets.mean(axis=0).min()


@pytest.mark.parametrize("name", ["LinUCB", "ParetoUCB", "NeuralLinear", "PreferenceDQN"])
def test_learners_of_j_follow_the_envs_preference(name, toy, held_out):
    cls = getattr(isac_agents, name)
    agent = quick(cls, PreferenceReward(toy(), (0, 1, 0)))
    agent.learn(600 if cls.family == "bandit" else 2000)
    assert share_of_regret(agent, held_out[0], held_out[1][..., 1]) < 0.2


def test_a_bandit_learns_the_reward_that_a_wrapper_pays(toy, held_out):
    class Subsidy(gym.Wrapper):
        def step(self, action):
            observation, reward, *rest = self.env.step(action)
            return observation, reward + 0.4 * (action == 3), *rest

    agent = isac_agents.EpsilonGreedy(Subsidy(toy()), epsilon=0.5).learn(600)
    assert share_of_regret(agent, held_out[0], held_out[1].sum(axis=2) + 0.4 * np.eye(4)[3]) < 0.2


def test_demand_is_not_read_from_a_rescaled_observation(toy, held_out):
    env = gym.wrappers.RescaleObservation(toy(), np.float32(-3), np.float32(0))
    agent = LinUCB(env, alpha=0.1).learn(1000)
    assert not agent.options["structured"]
    assert share_of_regret(agent, env.func(held_out[0]), held_out[1].sum(axis=2)) < 0.5
    with pytest.raises(ValueError, match="reads z from the start of the observation"):
        isac_agents.ParetoUCB(env).learn(1)


@pytest.mark.parametrize("name", ["LinUCB", "A2C", "DQN"])
def test_learners_take_stacked_frames(name, toy):
    env = gym.wrappers.FrameStackObservation(toy(), 2)
    agent, frames = getattr(isac_agents, name)(env).learn(40), env.reset()[0]
    action, _ = agent.predict(frames, deterministic=True)
    assert agent.predict([frames] * 3, deterministic=True)[0].tolist() == [action] * 3


@every_agent
def test_spends_its_budget_exactly_however_it_is_split(cls, toy):
    whole, parts = quick(cls, toy()).learn(151), quick(cls, toy("vector"))
    for budget in (1, 0, 70, 80):
        before = parts.env.steps
        parts.learn(budget)
        assert parts.env.steps - before == budget
    assert same_state(whole, parts)
    assert not same_state(whole, quick(cls, toy(), seed=1).learn(151))


@every_agent
def test_leaves_the_global_generators_alone(cls, toy):
    mtrand.seed(0)
    mtrand.randn()  # It makes two normals, and keeps one for the next call.
    torch_state = torch.get_rng_state()
    quick(cls, toy()).learn(130)
    assert mtrand.randn(3).tolist() == mtrand.RandomState(0).randn(4)[1:].tolist()
    assert torch.equal(torch.get_rng_state(), torch_state)


@every_agent
def test_predicts_one_or_many_and_refuses_bad_observations(cls, toy, held_out):
    agent, observations = quick(cls, toy()), held_out[0][:20]
    assert all(agent.env.action_space.contains(agent.predict(o)[0]) for o in observations)
    agent.learn(130)
    singly = [agent.predict(o, deterministic=True)[0] for o in observations]
    assert singly == agent.predict(observations, deterministic=True)[0].tolist()
    for bad in (np.zeros(7), np.full(8, np.nan), [0.2, 0.5, 0.3, 18, 8e-8, 900, 4e7, 15]):
        with pytest.raises(ValueError, match="an observation must"):
            agent.predict(bad)


@every_agent
def test_reloads_to_act_identically_and_goes_on_learning(cls, toy, held_out, tmp_path):
    agent = quick(cls, toy(), seed=3).learn(130)
    agent.save(tmp_path)
    loaded = cls.load(tmp_path, toy())
    for deterministic in (True, False):
        ours, theirs = (
            a.predict(held_out[0], deterministic=deterministic) for a in (agent, loaded)
        )
        np.testing.assert_array_equal(ours[0], theirs[0])
    assert same_state(agent, loaded)
    assert not same_state(agent, loaded.learn(130))
    assert loaded.num_timesteps == 260


@every_agent
def test_options_are_checked(cls, toy):
    for name, value in cls(toy()).options.items():
        assert cls(toy(), **{name: value}).options[name] == value
        with pytest.raises(ValueError, match=f"{name} must be"):
            cls(toy(), **{name: -1})
    with pytest.raises(ValueError, match=f"an option of {cls.name}"):
        cls(toy(), alhpa=1)


def test_saving_does_not_overwrite(toy, tmp_path):
    LinUCB(toy()).learn(5).save(tmp_path)
    with pytest.raises(FileExistsError):
        LinUCB(toy()).save(tmp_path)
    assert LinUCB.load(tmp_path, toy()).num_timesteps == 5
    LinUCB(toy()).save(tmp_path, overwrite=True)
    assert LinUCB.load(tmp_path, toy()).num_timesteps == 0


def test_loading_checks_the_agent_and_the_environment(toy, tmp_path):
    LinUCB(toy()).save(tmp_path)
    with pytest.raises(ValueError, match="holds the agent 'linucb'"):
        isac_agents.SquareCB.load(tmp_path, toy())
    with pytest.raises(ValueError, match=r"chooses among \(.*\); this env offers \("):
        LinUCB.load(tmp_path, toy(waveforms=("sc", "ocdm", "otfs", "ofdm")))
    with pytest.warns(UserWarning, match="other num_users"):
        LinUCB.load(tmp_path, toy(num_users=7))


@pytest.mark.filterwarnings("ignore:.*trained with other")
@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"format_version": 2}, {}, "upgrade"),
        ({"options": None}, {}, "no valid 'options'"),
        ({}, {"means": np.zeros(2)}, "'means' is missing, misshapen"),
        ({}, {"means": np.array([print], dtype=object)}, "damaged"),
    ],
)
def test_loading_refuses_newer_damaged_or_pickled_files(toy, tmp_path, header, arrays, message):
    with np.load(STORED / "agent.npz") as file:
        content = dict(file) | arrays
    content["header"] = json.dumps(json.loads(content["header"].item()) | header)
    np.savez(tmp_path / "agent.npz", **content)
    with pytest.raises(ValueError, match=message):
        LinUCB.load(tmp_path, toy())


@pytest.mark.parametrize("length", [0, 1000])
def test_loading_refuses_a_truncated_file(toy, tmp_path, length):
    (tmp_path / "agent.npz").write_bytes((STORED / "agent.npz").read_bytes()[:length])
    with pytest.raises(ValueError, match="damaged"):
        LinUCB.load(tmp_path, toy())


@pytest.mark.filterwarnings("ignore:.*trained with other")
def test_the_stored_agent_still_loads(toy, held_out):
    agent = LinUCB.load(STORED, toy())
    assert (agent.num_timesteps, agent.options["features"]) == (500, "linear")
    best = held_out[1].sum(axis=2).argmax(axis=1)
    assert (agent.predict(held_out[0], deterministic=True)[0] == best).mean() > 0.9


def test_an_agent_from_an_earlier_simulator_says_so(toy):
    with pytest.warns(UserWarning, match="learned simulator version 1"):
        LinUCB.load(STORED, toy())
