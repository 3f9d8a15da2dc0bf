import numpy as np
import pytest

from isac_baselines import agents
from isac_baselines.rules import DemandRule, Fixed, Oracle
from isac_gym import Config, Scenario
from isac_gym.envs.replay import ReplayEnv
from isac_gym.envs.wrappers import PreferenceReward
from isac_gym.evaluation.measures import regret, top1_inclusion
from isac_gym.evaluation.metering import MeteredEnv
from isac_gym.simulation.outcome import Recording

SUPERVISED = [
    agents.MlpAgent,
    agents.RandomForestAgent,
    agents.GradientBoostingAgent,
    agents.ScoreSelectorAgent,
]


@pytest.fixture(scope="module")
def score_agent(toy_env):
    return agents.ScoreSelectorAgent(toy_env(200)).learn(600)


@pytest.mark.parametrize("kind", [*SUPERVISED, DemandRule])
def test_learners_spend_their_budget_exactly_and_learn(kind, toy_env, toy):
    env, test = MeteredEnv(toy_env(300), seed=0, budget=600), toy(300, seed=1)
    agent = kind(env, seed=0).learn(2).learn(598)
    assert env.calls == 600
    actions, state = agent.predict(test.observations[:, 0])
    pareto = test.pareto[:, 0]
    assert top1_inclusion(pareto, actions).mean() > 0.97 or kind is DemandRule
    if kind in (agents.ScoreSelectorAgent, DemandRule):
        fixed = min(regret(test.objectives[:, 0], [k] * 300).mean() for k in range(3))
        assert regret(test.objectives[:, 0], actions).mean() < fixed / 2
    # The switching env appends the waveform in use.
    one, _ = agent.predict(np.append(test.observations[0, 0], [0, 1, 0]))
    assert (one.shape, one, state) == ((), actions[0], None)


def test_the_demand_rule_is_blind_to_the_channel_and_the_score_selector_is_not(
    toy_env, score_agent
):
    slow, fast = (Scenario(0, 1, 0, 15, 5e-8, 40 * v, 2e7, v).observation() for v in (5, 65))
    blind = DemandRule(toy_env(200)).learn(600).predict([slow, fast])[0]
    assert blind[0] == blind[1] != 2
    assert score_agent.predict([slow, fast])[0].tolist() == [0, 1]
    np.testing.assert_allclose(score_agent.utilities(slow), [0.81, 0.55, 0.15], atol=0.05)


def test_fixed_plays_its_action_and_refuses_others(toy_env):
    assert Fixed(toy_env(1), action=2).predict(np.zeros((4, 8)))[0].tolist() == [2] * 4
    with pytest.raises(ValueError, match="action must be an integer from 0 to 2"):
        Fixed(toy_env(1), action=3)


@pytest.mark.parametrize("weights", [(1, 1, 1), (5, 1, 0)])
def test_the_oracle_earns_the_best_reward_in_its_own_env_only(weights, toy_env):
    env = PreferenceReward(toy_env(30), weights)
    oracle = Oracle(env)
    for best in (env.unwrapped.recording.objectives[:, 0] @ weights).max(axis=1):
        observation, _ = env.reset()
        assert env.step(oracle.predict(observation)[0])[1] == pytest.approx(best)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="the env it was built on"):
        oracle.predict(observation)


@pytest.mark.parametrize("kind", [DemandRule, agents.ScoreSelectorAgent])
def test_learners_of_scores_follow_the_envs_preference(kind, toy_env, toy):
    agent = kind(PreferenceReward(toy_env(100), (0, 1, 0))).learn(300)
    assert (agent.predict(toy(100).observations[:, 0])[0] != 2).mean() > 0.95


def test_an_agent_warns_outside_its_trained_range_but_acts(score_agent):
    with pytest.warns(UserWarning, match="outside its trained range"):
        action, _ = score_agent.predict(Scenario(0, 1, 0, 15, 5e-8, 4000, 2e7, 105).observation())
    assert action == 1


def test_a_saved_agent_loads_only_where_it_fits(score_agent, toy_env, toy, tmp_path):
    score_agent.save(tmp_path)
    data = toy(20)
    loaded, observations = agents.ScoreSelectorAgent.load(tmp_path, toy_env(1)), data.observations
    assert np.array_equal(
        loaded.utilities(observations[:, 0]), score_agent.utilities(observations[:, 0])
    )
    with pytest.raises(ValueError, match="holds a score-selector, not a mlp"):
        agents.MlpAgent.load(tmp_path, toy_env(1))
    with pytest.warns(UserWarning, match="was trained with other epsilon$"):
        agents.ScoreSelectorAgent.load(tmp_path, ReplayEnv(data.rescored(epsilon=0.2)))
    reordered = Config(waveforms=("otfs", "ofdm", "fmcw"))
    env = ReplayEnv(Recording(reordered, data.seeds, data.scenarios, data.metrics))
    with pytest.raises(ValueError, match="chooses among"):
        agents.ScoreSelectorAgent.load(tmp_path, env)
