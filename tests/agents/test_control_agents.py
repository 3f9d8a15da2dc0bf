"""The agents on the control env's spaces."""

from importlib.util import find_spec

import gymnasium as gym
import numpy as np
import pytest
import torch

import isac_agents
from isac_agents import DQN, PPO, SAC, FactoredQ, LinUCB, PreferenceDQN, recurrent
from isac_agents.base import Transition
from isac_agents.memory import Memory
from isac_gym import Scenario, check_agent, control_config

pytestmark = pytest.mark.usefixtures("toy")
NAMES = set(isac_agents.__all__) - {"Lagrangian", "PreferenceDQN"}
NAMES -= set() if find_spec("sb3_contrib") else {"RecurrentPPO"}


class LookThenServe(gym.Wrapper):
    """OFDM pays 0.2, or 1 just after FMCW, which pays 0. Alternating earns 0.5, and greed 0.2."""

    def __init__(self, actions="flat"):
        super().__init__(gym.make("ISACControl-v0", actions=actions).unwrapped)
        self.index, self.actions = self.env.description.form.index, self.env.description.actions
        self.z = Scenario(0.2, 0.5, 0.3, 25, 8e-8, 900, 6e7, 5).observation()

    def observe(self):
        return np.r_[self.z, np.full(16, self.tracked), np.zeros(5)].astype(np.float32)

    def reset(self, *, seed=None, options=None):
        self.tracked, self.steps = False, 0
        return self.observe(), {}

    def step(self, action):
        assert action in self.action_space
        waveform = self.actions[self.index(action)].waveform
        reward = (waveform == "ofdm") * (1.0 if self.tracked else 0.2)
        self.tracked, self.steps = waveform == "fmcw", self.steps + 1
        info = {"vector_reward": reward * np.array([0.2, 0.5, 0.3])}
        return self.observe(), reward, False, self.steps == 20, info


def earned(agent):
    (observation, _), state, rewards = agent.env.reset(), None, []
    for _ in range(20):
        action, state = agent.predict(observation, state, deterministic=True)
        observation, reward, *_ = agent.env.step(action)
        rewards.append(reward)
    return np.mean(rewards)


@pytest.mark.parametrize(
    ("cls", "options"),
    [
        (FactoredQ, {"n_steps": 128, "gradient_steps": 16, "batch_size": 64, "temperature": 0.3}),
        (DQN, {"train_freq": 4, "batch_size": 64, "epsilon": 0.5, "learning_rate": 0.003}),
        (PPO, {"n_steps": 128, "batch_size": 128, "n_epochs": 10, "ent_coef": 0.5}),
    ],
)
def test_only_a_discount_finds_effort_that_pays_later(cls, options):
    planner, twin = (cls(LookThenServe(), gamma=g, **options).learn(1500) for g in (0.8, 0))
    assert (planner.family, earned(planner)) == ("rl", pytest.approx(0.5))
    assert (twin.family, earned(twin)) == ("one-step", pytest.approx(0.2))


def test_a_bandit_takes_what_pays_now():
    assert earned(LinUCB(LookThenServe("multi"), alpha=1).learn(400)) == pytest.approx(0.2)


@pytest.mark.parametrize("name", sorted(NAMES))
def test_the_envs_action_form_changes_nothing(name, tmp_path):
    cls, chosen = getattr(isac_agents, name), []
    observations = np.random.default_rng(0).random((8, 29))
    for form in ("flat", "multi", "box"):
        cls(LookThenServe(form)).learn(20).save(tmp_path / form)
        agent = cls.load(tmp_path / form, env := LookThenServe(form))
        assert agent.predict(observations[0], deterministic=True)[0] in env.action_space
        chosen.append([env.index(action) for action in agent.predict(observations)[0]])
    assert chosen[0] == chosen[1] == chosen[2]


@pytest.mark.parametrize("name", sorted(NAMES & {"FactoredQ", "SAC", "RecurrentPPO"}))
def test_keeps_the_contract_in_the_simulated_cell(name):
    options = "train_freq=8" if name == "SAC" else "n_steps=16"
    agent = f"{getattr(isac_agents, name).name}(batch_size=16, {options})"
    check_agent(agent, steps=20, config=control_config(num_users=3, waveforms=("ofdm", "fmcw")))


def test_a_twin_has_its_own_defaults_and_given_options_win():
    twin = FactoredQ(LookThenServe(), gamma=0, width=8).options
    own = isac_agents.options.DEFAULTS["factored-q"]["control-one-step"]
    assert own and twin == twin | own | {"gamma": 0, "width": 8}


def test_returns_look_past_a_truncation_but_not_into_the_next_episode():
    agent, seen = FactoredQ(LookThenServe(), gamma=0.5, gae_lambda=1), np.zeros(29)
    agent._average = lambda observations: torch.full((*observations.shape[:-1], 31), 4.0)
    for reward, terminated, ended in ((1, 0, 0), (2, 0, 1), (-3, 1, 1)):
        agent._memory.add(Transition(seen, 0, reward, 0, seen, terminated, ended))
    returns = agent._returns(agent._memory.stretches(1, 3, np.random.default_rng(0)))
    assert returns.tolist() == [[1 + 0.5 * (2 + 0.5 * 4), 2 + 0.5 * 4, -3]]


def test_a_stretch_never_joins_the_newest_step_to_the_oldest():
    memory = Memory(10, 1)
    for step in range(25):
        memory.add(Transition(0, step, 0, 0, 0, False, False))
    steps = memory.stretches(200, 4, np.random.default_rng(0)).action.numpy()
    assert (np.diff(steps) == 1).all()
    assert set(steps.flat) == set(range(15, 25))


def test_ppos_draws_have_the_chances_that_sb3_gives_them():
    policy, observations = PPO(LookThenServe()).model.policy, torch.ones(4000, 29)
    with torch.no_grad(), torch.random.fork_rng():
        torch.manual_seed(0)
        policy.action_net.bias.normal_()
        actions, _, log_chances = policy(observations)
        assert torch.allclose(log_chances, policy.evaluate_actions(observations, actions)[1])
        parts = policy.get_distribution(observations[:1]).distribution
    for drawn, part in zip(actions.T, parts, strict=True):
        assert torch.allclose(drawn.bincount() / 4000, part.probs[0], atol=0.03)


def test_what_cannot_work_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="not so in ISACControl-v0"):
        PreferenceDQN(LookThenServe())
    with pytest.raises(ValueError, match="a wrapper has changed the action space"):
        SAC(gym.wrappers.RescaleAction(LookThenServe("box"), np.float32(0), np.float32(1)))
    monkeypatch.setattr(recurrent, "find_spec", lambda name: None)
    recurrent._algorithm.cache_clear()
    with pytest.raises(ValueError, match=r"pip install .*sb3-contrib"):
        recurrent.RecurrentPPO(LookThenServe())
