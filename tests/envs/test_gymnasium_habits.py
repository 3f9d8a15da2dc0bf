"""What people do with any Gymnasium env works on all of ours."""

import gymnasium as gym
import numpy as np
import pytest
from mo_gymnasium.wrappers.vector import MOSyncVectorEnv

import isac_gym  # noqa: F401

LIVE = "ISACWaveform-v0"


def length(env):
    env.reset(seed=0)
    action = np.zeros(env.action_space.shape, int)
    return next(step for step in range(1, 1000) if np.all(env.step(action)[3]))


def test_a_time_limit_of_500_gives_500_steps():
    assert length(gym.make(LIVE, num_users=1, max_episode_steps=500)) == 500


@pytest.mark.parametrize("limit", [None, 2, 7])
def test_the_time_limit_is_the_horizon_and_is_in_the_spec(limit, env_id, small):
    makers = [gym.make, gym.make_vec]
    if limit == 7 and "Replay" in env_id:
        for make in makers:
            with pytest.raises(ValueError, match="only 4 steps"):
                make(env_id, max_episode_steps=limit, **small)
        return
    for make in makers:
        env = make(env_id, max_episode_steps=limit, **small)
        for each in (env, make(env.spec)):
            assert length(each) == each.spec.max_episode_steps == (limit or 4)
            assert each.unwrapped.description.episode_steps == (limit or 4)


def test_other_ways_to_set_the_horizon(config, recording, monkeypatch):
    assert length(gym.make_vec(LIVE, 2, "sync", config=config, max_episode_steps=7)) == 7
    assert length(gym.make(LIVE, config=config, max_episode_steps=-1)) == 4
    spec = gym.make(LIVE, num_users=1, episode_steps=3).spec
    assert (spec.max_episode_steps, length(gym.make(spec, max_episode_steps=7))) == (3, 7)
    assert gym.make(LIVE, trace=recording.scenarios[0]).spec.max_episode_steps == 5
    own = gym.envs.registration.EnvSpec("Own-v0", spec.entry_point, max_episode_steps=7)
    monkeypatch.setitem(gym.registry, own.id, own)
    assert length(gym.make(own.id, config=config, disable_env_checker=True)) == 7
    for make in (gym.make, gym.make_vec):
        with pytest.raises(ValueError, match="episode_steps is 3 but max_episode_steps is 7"):
            make(LIVE, episode_steps=3, max_episode_steps=7)


def test_the_limit_of_an_env_that_wraps_ours_is_its_own(config):
    def skipping():
        return gym.wrappers.MaxAndSkipObservation(gym.make(LIVE, config=config).unwrapped, 2)

    spec = gym.envs.registration.EnvSpec("Skipping-v0", skipping, max_episode_steps=2)
    assert length(gym.make(spec, disable_env_checker=True)) == 2


def test_reset_gives_the_keys_of_step_with_nothing_measured(env_id, small):
    for env in (gym.make(env_id, **small), gym.make_vec(env_id, 2, **small)):
        action = np.zeros(env.action_space.shape, int)
        infos = [env.reset(seed=0)[1]] + [env.step(action)[4] for _ in range(4)]
        infos.append(env.step(action)[4] if action.ndim else env.reset()[1])
        forms = [
            {k: (type(v), np.shape(v), np.result_type(v)) for k, v in i.items()} for i in infos
        ]
        assert all(form == forms[0] for form in forms)
        for first in (infos[0], infos[-1]):
            assert np.isnan(first["ber"]).all() and not first["vector_reward"].any()
        assert np.isfinite(infos[1]["ber"]).all()


def test_an_unknown_keyword_is_both_kinds_of_error(env_id, small):
    for make in (gym.make, gym.make_vec):
        with pytest.raises(ValueError, match="Did you mean 'reward'") as caught:
            make(env_id, rewrad="vector", **small)
        assert isinstance(caught.value, TypeError)
        assert "unexpected keyword argument 'rewrad'" in str(caught.value)


def test_vector_calls_reach_each_env(env_id, small, config):
    envs = gym.make_vec(env_id, 2, **small)
    envs.reset(seed=[3, 9])
    assert envs.np_random_seed == (3, 9) and len(envs.np_random) == 2
    assert envs.get_attr("config") == (config, config)
    assert envs.get_attr("action_space") == (envs.single_action_space,) * 2
    envs.set_attr("label", ["a", "b"])
    envs.set_attr("mark", 1)
    assert (envs.get_attr("label"), envs.call("mark")) == (("a", "b"), (1, 1))
    envs.step([0, 1])
    outcomes = envs.call("outcome")
    paid = envs.step([2, 1])[4]["vector_reward"]
    assert np.array_equal(paid, [outcomes[0].objectives[2], outcomes[1].objectives[1]])
    with pytest.raises(ValueError, match="2 values"):
        envs.set_attr("label", ["a"])
    with pytest.raises(AttributeError):
        envs.get_attr("missing")
    with pytest.raises(ValueError, match="vector env itself"):
        envs.call("reset")


def test_generators_are_those_of_the_synchronous_env(config):
    pair = [gym.make_vec(LIVE, 2, mode, config=config) for mode in (None, "sync")]
    for envs in pair:
        envs.set_attr("np_random", [np.random.default_rng(seed) for seed in (1, 2)])
    np.testing.assert_equal(*(envs.reset() for envs in pair))
    np.testing.assert_equal(*([each.random() for each in envs.np_random] for envs in pair))


@pytest.mark.parametrize("kind", ["", "Switching"])
def test_the_advice_for_traces_and_pictures_works(kind, config, recording):
    plain = f"ISACWaveform{kind}-v0"
    for extra in ({"trace": recording.scenarios[0]}, {"render_mode": "ansi"}):
        arguments = {"config": config, **extra}
        with pytest.raises(ValueError, match='vectorization_mode="sync"'):
            gym.make_vec(plain, 2, **arguments)
        with pytest.raises(ValueError, match="MOSyncVectorEnv"):
            gym.make_vec(f"mo-{plain}", 2, **arguments)
        scalar = gym.make_vec(plain, 2, vectorization_mode="sync", **arguments)
        vector = MOSyncVectorEnv([lambda given=arguments: gym.make(f"mo-{plain}", **given)] * 2)
        scalar.reset(seed=0)
        vector.reset(seed=0)
        assert scalar.step([0, 1])[1] == pytest.approx(vector.step([0, 1])[1].sum(axis=1))


def test_a_render_mode_may_be_set_later(config):
    env = gym.make(LIVE, config=config)
    env.unwrapped.render_mode = "ansi"
    env.reset(seed=0)
    assert "base station" in env.render()
