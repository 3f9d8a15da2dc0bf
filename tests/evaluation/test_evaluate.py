import subprocess
import sys
from importlib.metadata import entry_points
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3 as sb3
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import isac_gym
from isac_agents import LinUCB
from isac_baselines.rules import Fixed, Oracle
from isac_gym.simulation import episode_seeds


def make(config, name="ISACWaveform-v0", **arguments):
    return gym.make(name, config=config, **arguments)


def test_evaluate_is_loaded_on_first_use():
    code = "import sys, isac_gym; assert 'pandas' not in sys.modules; isac_gym.evaluate"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_function_and_an_agent_score_what_was_recorded(config, held_out):
    score = isac_gym.evaluate(lambda observation: 2, 6, config=config)
    assert score.utility == pytest.approx(held_out.objectives[:, :, 2].sum(axis=-1).mean())
    assert score.utility_low < score.utility < score.utility_high
    assert score.equals(isac_gym.evaluate(Fixed(make(config), action=2), 6))
    table = isac_gym.evaluate(lambda observation: 2, held_out, per_episode=True)
    assert (len(table), table.regret.mean()) == (6, pytest.approx(score.regret))


def test_held_out_episodes_are_not_those_of_training(held_out):
    training = np.concatenate([episode_seeds(seed, 1000) for seed in range(20)])
    assert not np.isin(held_out.seeds, training).any()


def test_policies_that_read_their_env_see_the_held_out_interval_and_leave_it_alone(config):
    env = make(config)
    env.reset(seed=1)
    before = env.unwrapped.outcome().objectives
    assert isac_gym.evaluate(Oracle(env), 3).regret == 0
    score = isac_gym.evaluate(lambda _: env.unwrapped.outcome().utilities.argmax(), 3, env=env)
    assert (score.regret, score.top1_inclusion) == (0, 1)
    assert np.array_equal(env.unwrapped.outcome().objectives, before)


def test_memory_is_carried_within_an_episode_and_no_further(held_out):
    class Recurrent:
        def predict(self, observation, state, episode_start, deterministic):
            assert (state is None) == episode_start[0]
            return state or 0, (state or 0) + 1

    class Counter:
        def reset(self):
            self.actions = iter(range(5))

        def __call__(self, observation):
            return next(self.actions)

    expected = held_out.objectives[:, range(5), range(5)].sum(axis=-1).mean()
    for policy in (Recurrent(), Counter()):
        assert isac_gym.evaluate(policy, held_out).utility == pytest.approx(expected)


def test_an_sb3_model_brings_its_config_switch_cost_and_normalisation(config, held_out):
    envs = DummyVecEnv([lambda: make(config, "ISACWaveformSwitching-v0", switch_cost=0.4)])
    normalised = VecNormalize(envs)
    normalised.obs_rms.mean += 0.5
    model = sb3.A2C("MlpPolicy", normalised, seed=0)

    def by_hand(observation):
        return model.predict(normalised.normalize_obs(observation), deterministic=True)[0]

    expected = isac_gym.evaluate(by_hand, held_out, switch_cost=0.4)
    assert isac_gym.evaluate(model, 6).equals(expected)


def test_what_would_be_misjudged_is_refused(config, held_out):
    for policy, message in [
        (Fixed(make(config.replace(waveforms=("sc", "ofdm")))), "chooses among"),
        (lambda observation: 5, "action must be an integer from 0 to 4"),
        (Fixed, "policy must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            isac_gym.evaluate(policy, held_out)
    with pytest.raises(ValueError, match="pass a function that converts"):
        isac_gym.evaluate(Fixed(make(config)), held_out, switch_cost=0.2)
    with pytest.raises(ValueError, match="env must be an isac-gym environment"):
        isac_gym.evaluate(lambda observation: 0, held_out, env=gym.make("CartPole-v1"))


@pytest.mark.parametrize("name", ["ISACWaveform-v0", "ISACWaveformSwitching-v0"])
def test_a_trace_env_is_scored_only_on_a_recording(config, held_out, name):
    rows = held_out.scenarios[0]
    env = make(config, name, trace=rows[:3])
    with pytest.raises(ValueError, match=r"compare --trace.*record_trace.*held_out_episodes"):
        isac_gym.evaluate(lambda observation: 2, env=env)
    with pytest.raises(ValueError, match="plays a trace"):
        isac_gym.evaluate(Fixed(env), 2, config=config)
    unseen = isac_gym.simulation.record_trace(rows[3:], 0, config)
    score = isac_gym.evaluate(Fixed(env, action=2), unseen)
    assert score.utility == pytest.approx(unseen.objectives[:, :, 2].sum(axis=-1).mean())


def test_a_trace_is_noticed_in_a_vector_env(config, held_out):
    envs = DummyVecEnv([lambda: make(config, trace=held_out.scenarios[0])])
    with pytest.raises(ValueError, match="plays a trace"):
        isac_gym.evaluate(SimpleNamespace(env=envs, predict=None), 2)


def test_a_subclass_does_not_inherit_the_claim_to_take_batches(config, held_out):
    class Smoothed(LinUCB):
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            state = observation if state is None else 0.9 * state + 0.1 * observation[::-1]
            return int(state.argmax()) % 5, state

    agent = Smoothed(make(config))
    plain = SimpleNamespace(predict=agent.predict)
    assert isac_gym.evaluate(agent, held_out).equals(isac_gym.evaluate(plain, held_out))
    patched = LinUCB(make(config))
    patched.predict = agent.predict
    assert isac_gym.evaluate(patched, held_out).equals(isac_gym.evaluate(plain, held_out))


def test_every_shipped_agent_but_the_oracle_takes_batches():
    classes = {point.name: point.load() for point in entry_points(group="isac_gym.agents")}
    slow = [name for name, each in classes.items() if not vars(each).get("predicts_batches")]
    assert slow == ["oracle"]


def test_top1_inclusion_ignores_the_switch_cost(held_out):
    free = isac_gym.evaluate(lambda observation: 3, held_out)
    costly = isac_gym.evaluate(lambda observation: 3, held_out, switch_cost=0.9)
    assert costly.top1_inclusion == free.top1_inclusion < 1
