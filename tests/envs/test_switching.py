import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from mo_gymnasium.wrappers.vector import MOSyncVectorEnv

from isac_gym import pareto_mask

SWITCHING = "ISACWaveformSwitching-v0"


def test_only_a_change_within_an_episode_costs(recording):
    env = gym.make(SWITCHING, recording=recording)
    for episode, actions in enumerate([(1, 1, 3, 1), (0, 0, 4, 4)]):
        observation, _ = env.reset()
        assert observation.tolist() == [*recording.observations[episode, 0].tolist(), 0, 0, 0, 0, 0]
        for step, action in enumerate(actions):
            observation, reward, _, _, info = env.step(action)
            switched = step > 0 and action != actions[step - 1]
            expected = recording.objectives[episode, step, action] * (0.8 if switched else 1)
            assert info["switched"] is switched
            assert info["vector_reward"] == pytest.approx(expected)
            assert type(reward) is float and reward == pytest.approx(expected.sum())
            assert np.array_equal(observation[8:], np.eye(5)[action])
            assert observation in env.observation_space


@pytest.mark.parametrize("prefix", ["", "mo-"])
def test_outcome_is_what_step_pays(prefix, config):
    env = gym.make(prefix + SWITCHING, config=config, switch_cost=0.35)
    _, info = env.reset(seed=1)
    for next_action in (2, 2, 0):
        outcome = env.unwrapped.outcome()
        paid = [pickle.loads(pickle.dumps(env)).step(action)[1] for action in range(5)]
        assert np.array_equal(paid, outcome.objectives if prefix else outcome.utilities)
        assert np.array_equal(outcome.pareto, pareto_mask(outcome.objectives, config.epsilon))
        assert outcome.scores * info["scenario"][:3] == pytest.approx(outcome.objectives)
        info = env.step(next_action)[4]


def test_replayed_equals_live(config, recording, assert_same_play):
    assert_same_play(
        gym.make(SWITCHING, recording=recording), gym.make(SWITCHING, config=config), 20
    )


@pytest.mark.parametrize("prefix", ["", "mo-"])
def test_the_vector_env_equals_the_synchronous_one(prefix, config, assert_same_play):
    makers = [lambda: gym.make(prefix + SWITCHING, config=config)] * 3
    singles = (MOSyncVectorEnv if prefix else gym.vector.SyncVectorEnv)(makers)
    assert_same_play(gym.make_vec(prefix + SWITCHING, 3, config=config), singles, 14)


def test_a_replayed_vector_env_equals_a_live_one(config, recording, assert_same_play):
    replayed = gym.make_vec(SWITCHING, 1, recording=recording)
    assert_same_play(replayed, gym.make_vec(SWITCHING, 1, config=config), 14)


def test_a_refused_call_keeps_the_waveform_in_use(recording):
    env = gym.make(SWITCHING, recording=recording).unwrapped
    env.reset()
    env.step(2)
    with pytest.raises(ValueError, match="action"):
        env.step(5)
    with pytest.raises(ValueError, match="episode"):
        env.reset(options={"episode": -1})
    assert env.step(3)[4]["switched"]


@pytest.mark.parametrize("cost", [-0.1, 20, float("nan")])
def test_the_cost_is_a_share(cost):
    with pytest.raises(ValueError, match="switch_cost"):
        gym.make(SWITCHING, switch_cost=cost)


def test_it_renders_the_live_cell_and_what_was_paid(config):
    env = gym.make(SWITCHING, config=config, render_mode="ansi")
    env.reset(seed=0)
    env.step(0)
    reward = env.step(2)[1]
    assert "otfs" in env.render().lower()
    assert f"utility       {reward:.3f}" in env.render()


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes(config):
    check_env(gym.make(SWITCHING, config=config).unwrapped, skip_render_check=True)
