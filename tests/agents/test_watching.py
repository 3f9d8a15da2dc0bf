"""Logs, callbacks and action probabilities."""

import numpy as np
import pytest
from stable_baselines3.common.callbacks import CheckpointCallback
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from isac_agents import PPO
from isac_gym.envs.wrappers import Constrain
from isac_gym.evaluation.agent_sources import find_agent

TAGS = {"utility", "outage", "violation_rate", "sensing", "communication", "joint"}


@pytest.mark.parametrize(
    "name", ["linucb", "a2c", "dqn", "factored-q", "demand-rule", "lagrangian"]
)
def test_the_log_is_live_and_a_callback_can_stop_training(name, toy, tmp_path):
    rewards, logged = [], []

    def callback(agent, info):
        assert agent is learner
        rewards.append((info["simulator_calls"], info["reward"]))
        if info["simulator_calls"] == 120:
            logged.append(EventAccumulator(str(tmp_path / f"{name}-1")).Reload())
            return False
        return None

    env = Constrain(toy(), sensing=("<=", 0.35))
    learner = find_agent(name).load()(env, tensorboard_log=tmp_path).learn(0)
    learner.learn(1000, callback=callback)
    assert rewards[-1][0] == 120
    assert env.unwrapped.steps == len(rewards)
    assert set(logged[0].Tags()["scalars"]) == {f"train/{tag}" for tag in TAGS}
    (point,) = logged[0].Scalars("train/utility")
    assert point.value == pytest.approx(np.mean([paid for calls, paid in rewards if calls <= 100]))
    learner.learn(20)
    assert env.unwrapped.steps > len(rewards)


def test_an_sb3_agent_takes_sb3s_callbacks(toy):
    counting = CheckpointCallback(10**6, None)
    PPO(toy(), callback=counting).learn(30)
    assert counting.n_calls == 30


@pytest.mark.parametrize(
    "name", ["epsilon-greedy", "linucb", "linear-ts(alpha=0.3)", "squarecb", "pareto-ucb"]
)
def test_probabilities_are_the_frequencies_of_exploring(name, toy, held_out):
    source = find_agent(name)
    agent = source.load()(toy(), **source.options).learn(30)
    for observation in held_out[0][:3]:
        actions, _ = agent.predict(np.tile(observation, (10_000, 1)))
        chances = agent.action_probabilities(observation)
        assert chances.sum() == pytest.approx(1)
        assert chances == pytest.approx(np.bincount(actions, minlength=4) / 10_000, abs=0.02)
