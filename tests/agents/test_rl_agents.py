import gymnasium as gym
import numpy as np
import pytest

import isac_gym
from isac_agents import A2C, DQN, PPO, FactoredQ, PreferenceDQN
from isac_gym import Config, Scenario
from isac_gym.envs.switching import SwitchingEnv
from isac_gym.scenario import SPEED
from isac_gym.simulation.outcome import Recording

SLOW, FAST = 5.0, 65.0


def cruise_with_a_blip():
    """Waveform 0 is better when slow and 1 when fast, by less a step than a switch costs.

    Only an agent that plans leaves 0 for the long fast stretch. Low SNR marks a one-step blip.
    """
    scenarios = np.tile(Scenario(0.2, 0.5, 0.3, 25, 8e-8, 900, 4e7, SLOW), (500, 21, 1))
    scenarios[:, 8:, SPEED] = FAST
    scenarios[:, 4, 3] = 5
    second_is_better = (scenarios[:, :-1, SPEED] == FAST) | (scenarios[:, :-1, 3] == 5)
    config = Config(waveforms=("ofdm", "otfs"), objective=lambda metrics: [metrics["ber"]] * 3)
    metrics = np.zeros((500, 20, 2, len(config.metric_names)))
    metrics[..., 0] = np.where(second_is_better[..., None], [0.45, 0.6], [0.6, 0.45])
    recording = Recording(config, np.arange(500, dtype=np.uint64), scenarios, metrics)
    return SwitchingEnv(recording=recording, switch_cost=0.4)


def greedy_actions(agent):
    observation, _ = agent.env.reset(seed=0)
    actions = []
    for _ in range(20):
        actions.append(int(agent.predict(observation, deterministic=True)[0]))
        observation, *_ = agent.env.step(actions[-1])
    return actions


@pytest.mark.usefixtures("toy")
@pytest.mark.parametrize("cls", [PPO, A2C, DQN, FactoredQ, PreferenceDQN])
def test_plans_on_the_switching_env(cls):
    agent = cls(cruise_with_a_blip()).learn(8000)
    assert greedy_actions(agent) == [0] * 8 + [1] * 12


@pytest.mark.usefixtures("toy")
def test_without_a_discount_the_switch_is_never_worth_its_cost():
    agent = PreferenceDQN(cruise_with_a_blip(), gamma=0).learn(3000)
    assert greedy_actions(agent) == [0] * 20


@pytest.mark.parametrize("cls", [PPO, A2C, DQN, PreferenceDQN])
def test_the_discount_follows_the_environment(cls, toy):
    assert cls(toy()).options["gamma"] == 0 < cls(cruise_with_a_blip()).options["gamma"]


def test_the_length_of_the_observation_does_not_decide_what_the_env_is(toy):
    padded = gym.spaces.Box(-9, 9, (12,))
    env = gym.wrappers.TransformObservation(toy(), lambda seen: np.pad(seen, (0, 4)), padded)
    assert DQN(env).options["gamma"] == 0
    assert DQN(gym.wrappers.FrameStackObservation(cruise_with_a_blip(), 2)).options["gamma"] > 0


@pytest.mark.parametrize("cls", [PPO, A2C, DQN])
def test_the_sb3_model_acts_as_its_agent_does(cls, toy, held_out, tmp_path):
    agent = cls(toy()).learn(520)
    agent.model.policy.save(tmp_path / "policy")
    reloaded = type(agent.model.policy).load(tmp_path / "policy")
    expected, _ = agent.predict(held_out[0], deterministic=True)
    for model in (agent.model, reloaded):
        assert np.array_equal(model.predict(held_out[0], deterministic=True)[0], expected)


def test_an_agent_of_the_base_env_is_refused_on_the_switching_env(toy, tmp_path):
    DQN(toy(waveforms=("ofdm", "otfs"))).save(tmp_path)
    with pytest.raises(ValueError, match="observation_size 8; this environment has 10"):
        DQN.load(tmp_path, cruise_with_a_blip())


def test_one_agent_serves_every_preference(toy, held_out):
    observations, objectives = held_out
    agent = PreferenceDQN(toy()).learn(3000)
    for preference in ((1, 0, 0), (0, 1, 0), (3, 1, 0)):
        actions, _ = agent.predict(observations, deterministic=True, preference=preference)
        assert (actions == (objectives @ preference).argmax(axis=1)).mean() > 0.9
    for bad in ((0, 0, 0), (1, -1, 1), (1, 1)):
        with pytest.raises(ValueError, match="preference must"):
            agent.predict(observations, preference=bad)


@pytest.mark.usefixtures("toy")
def test_ppo_beats_every_fixed_waveform_in_the_simulated_cell():
    config = Config(num_users=6, episode_steps=1)
    agent = PPO(gym.make("ISACWaveform-v0", config=config)).learn(4096)
    cells = isac_gym.held_out_episodes(300, config=config, workers=1)
    best_fixed = cells.objectives.sum(axis=-1).mean(axis=(0, 1)).max()
    assert isac_gym.evaluate(agent, cells).utility > best_fixed
