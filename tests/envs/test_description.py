import pickle

import gymnasium as gym
import numpy as np
import pytest

import isac_gym

SWITCHING = "ISACWaveformSwitching-v0"


def test_it_names_what_is_observed_and_done(env_id, small):
    env = gym.make(env_id, **small)
    for described in (env.unwrapped, gym.make_vec(env_id, 2, **small)):
        description = described.description
        env.reset(seed=0)
        observation, *_, info = env.step(3)
        parts = {name: observation[where] for name, where in description.parts.items()}
        assert np.array_equal(np.concatenate(list(parts.values())), observation)
        assert np.array_equal(parts["scenario"], isac_gym.Scenario(*info["scenario"]).observation())
        assert description.sequential == ("Switching" in env_id) == ("waveform_in_use" in parts)
        assert description.switch_cost == (0.2 if description.sequential else None)
        assert description.actions[3] == isac_gym.Action("fmcw")
        assert (len(description.actions), description.episode_steps) == (env.action_space.n, 4)


def test_it_makes_the_same_env_again(env_id, small, assert_same_play):
    description = gym.make_vec(env_id, 2, max_episode_steps=3, **small).description
    again = pickle.loads(pickle.dumps(description)).make()
    assert_same_play(again, gym.make(env_id, max_episode_steps=3, **small), 7)


def test_it_makes_the_env_on_a_trace_or_a_recording(config, recording, assert_same_play):
    traced = gym.make(SWITCHING, config=config, switch_cost=0.4, trace=recording.scenarios[0])
    description = traced.unwrapped.description
    assert_same_play(description.make(), traced, 7)
    live = gym.make(SWITCHING, config=config, switch_cost=0.4)
    assert_same_play(description.make(recording=recording), live, 7)


def test_an_action_plays_as_its_index(env_id, small, assert_identical):
    actions = [isac_gym.Action("sc"), isac_gym.Action(1), isac_gym.Action("OTFS")]
    ours, theirs = (gym.make(env_id, **small) for _ in range(2))
    assert_identical(ours.reset(seed=0), theirs.reset(seed=0))
    for action, index in zip(actions, (4, 1, 2), strict=True):
        assert_identical(ours.step(action), theirs.step(index))
    ours, theirs = (gym.make_vec(env_id, 3, **small) for _ in range(2))
    assert_identical(ours.reset(seed=0), theirs.reset(seed=0))
    assert_identical(ours.step(actions), theirs.step([4, 1, 2]))


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        (("sc", -6), "power_db"),
        (("sc", np.nan), "power_db"),
        (("sc", 0, 0.5), "sensing_share"),
        (("otsf",), "Did you mean 'otfs'"),
        ((5,), "0 to 4"),
    ],
)
def test_an_action_that_the_env_cannot_take_changes_nothing(fields, named, recording):
    env, envs = (make(SWITCHING, recording=recording) for make in (gym.make, gym.make_vec))
    env.reset()
    envs.reset()
    with pytest.raises(ValueError, match=named):
        env.step(isac_gym.Action(*fields))
    with pytest.raises(ValueError, match=named):
        envs.step([isac_gym.Action(*fields)])
    assert env.step(1)[1] == envs.step([1])[1][0] == recording.objectives[0, 0, 1].sum()


@pytest.mark.parametrize("name", ["config", "switch_cost", "trace", "recording", "episode_steps"])
def test_a_setting_cannot_be_assigned(name, env_id, small):
    env, envs = gym.make(env_id, **small), gym.make_vec(env_id, 2, **small)
    for assign in (
        lambda: setattr(env.unwrapped, name, None),
        lambda: env.set_wrapper_attr(name, None),
        lambda: setattr(envs, name, None),
        lambda: envs.set_attr(name, None),
    ):
        with pytest.raises(AttributeError, match=f"{name} is fixed"):
            assign()
