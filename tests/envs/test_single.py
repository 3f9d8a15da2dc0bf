import copy
import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import isac_gym
from isac_gym import Config, Scenario
from isac_gym.scenario import HIGHEST, LOWEST
from isac_gym.simulation import episode_seeds, record_episodes

ID = "ISACWaveform-v0"
Z = Scenario(0.2, 0.5, 0.3, 18, 80e-9, 900, 40e6, 15)
FIELDS = vars(Z)


def started(seed=0, **settings):
    env = gym.make(ID, **settings)
    env.reset(seed=seed)
    return env


def test_both_checkers_pass_and_ppo_trains_without_a_warning():
    from stable_baselines3 import PPO
    from stable_baselines3.common import env_checker

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(ID).unwrapped, skip_render_check=True)
        env_checker.check_env(gym.make(ID))
        assert PPO("MlpPolicy", ID, n_steps=128, device="cpu").learn(128).num_timesteps == 128


def test_stepping_loads_no_heavy_library():
    program = (
        "import sys, gymnasium as gym, isac_gym\n"
        f"env = gym.make('{ID}'); env.reset(); env.step(0)\n"
        "print(sorted({'torch', 'sklearn', 'pandas', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_reward_forms():
    scalar, vector = started(), gym.make(f"mo-{ID}")
    vector.reset(seed=0)
    _, reward, _, _, info = scalar.step(2)
    objectives = vector.step(2)[1]
    assert type(reward) is float and reward == objectives.sum()
    np.testing.assert_array_equal(info["vector_reward"], objectives)
    assert objectives in vector.unwrapped.reward_space and vector.unwrapped.reward_dim == 3
    assert not hasattr(scalar.unwrapped, "reward_space")


def test_the_reward_belongs_to_the_scenario_that_was_seen():
    env = gym.make(ID)
    observation, info = env.reset(seed=4, options={"scenario": Z})
    np.testing.assert_array_equal(observation, Z.observation())
    np.testing.assert_array_equal(info["scenario"], Z)
    expected = isac_gym.simulate(Z, seed=episode_seeds(4, 1)[0])
    np.testing.assert_array_equal(env.unwrapped.outcome().objectives, expected.objectives)
    observation, _, _, _, info = env.step(4)
    np.testing.assert_array_equal(info["vector_reward"], expected.objectives[4])
    assert {name: info[name] for name in expected.metrics} == {
        k: v[4] for k, v in expected.metrics.items()
    }
    np.testing.assert_allclose(
        Scenario.from_observation(observation), info["scenario"], rtol=1e-5, atol=1e-7
    )
    assert not np.array_equal(info["scenario"], Z)


def test_a_live_outcome_has_each_users_records():
    expected = isac_gym.simulate(Z, seed=episode_seeds(4, 1)[0])
    env, envs = gym.make(ID), gym.make_vec("ISACWaveformSwitching-v0", 2)
    env.reset(seed=4, options={"scenario": Z})
    envs.reset(seed=3, options={"scenario": Z})
    for outcome in (env.unwrapped.outcome(), envs.call("outcome")[1]):
        assert outcome.links["ber"].shape == (5, 30)
        np.testing.assert_equal(vars(outcome), vars(expected))


def test_one_seed_replays_several_episodes_whatever_the_actions():
    config = Config(episode_steps=6, num_users=8)
    recording = record_episodes(episode_seeds(7, 3), config)
    env, actions = gym.make(ID, config=config), np.random.default_rng(0)
    for episode in range(3):
        env.reset(seed=7 if episode == 0 else None)
        for step in range(6):
            action = actions.integers(5)
            observation, _, terminated, truncated, info = env.step(action)
            np.testing.assert_array_equal(
                info["vector_reward"], recording.objectives[episode, step, action]
            )
            np.testing.assert_array_equal(observation, recording.observations[episode, step + 1])
            assert (terminated, truncated) == (False, step == 5)


def test_waveforms_keep_the_order_given():
    both, every = (
        isac_gym.simulate(Z, config=c) for c in (Config(waveforms=("SC", isac_gym.OFDM())), None)
    )
    assert both.waveforms == ("sc", "ofdm")
    np.testing.assert_array_equal(both.objectives, every.objectives[[4, 0]])


def test_no_global_random_state_is_used():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    started().step(0)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_what_was_returned_never_changes_and_is_not_shared():
    env, twin = started(), started()
    returned = env.step(0)
    kept = copy.deepcopy(returned)
    later = env.step(1)
    np.testing.assert_equal(returned, kept)
    later[0][:] = later[4]["scenario"][:] = later[4]["vector_reward"][:] = 0
    np.testing.assert_equal(env.step(2), [twin.step(action) for action in range(3)][-1])


def test_a_pickled_env_continues_identically():
    env = started(episode_steps=2)
    env.step(0)
    twin = pickle.loads(pickle.dumps(env))
    np.testing.assert_equal(*([e.step(1), e.reset(), e.step(3)] for e in (env, twin)))


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_the_module_id_works_in_worker_processes(method):
    from functools import partial

    from stable_baselines3.common.vec_env import SubprocVecEnv

    envs = SubprocVecEnv([partial(gym.make, f"isac_gym:{ID}")], start_method=method)
    try:
        envs.seed(5)
        envs.reset()
        assert envs.step(np.array([1]))[1][0] == pytest.approx(started(5).step(1)[1])
    finally:
        envs.close()


@pytest.mark.parametrize("corner", [LOWEST, HIGHEST])
def test_extreme_observations_lie_in_the_space(corner):
    env = gym.make(ID, num_users=3)
    observation, _ = env.reset(seed=0, options={"scenario": [1, 0, 0, *corner[3:]]})
    for _ in range(20):
        assert observation in env.observation_space
        observation = env.step(0)[0]


@pytest.mark.parametrize("action", [np.int8(2), np.uint64(2), np.array(2)])
def test_numpy_actions_are_accepted(action):
    assert started().step(action)[1] == started().step(2)[1]


@pytest.mark.parametrize("action", [-1, 5, 1.5, np.nan, True, "ofdm", None, [1, 2]])
def test_a_bad_action_is_refused_and_changes_nothing(action):
    env = started()
    with pytest.raises(ValueError, match="action must be an integer from 0 to 4"):
        env.step(action)
    np.testing.assert_equal(env.step(0), started().step(0))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"scenario": FIELDS | {"delay_spread_s": 100}}, "delay_spread_s .* 0 to 5e-06 s"),
        ({"scenario": FIELDS | {"bandwidth_hz": 20}}, "bandwidth_hz .* Hz"),
        ({"scenario": FIELDS | {"snr_db": np.nan}}, "snr_db"),
        ({"scenario": FIELDS | {"rho_s": 0.5}}, r"rho_s \+ rho_c \+ rho_sc"),
        ({"scenario": [1, 2]}, "8 values"),
        ({"senario": Z}, "Did you mean 'scenario'"),
    ],
)
def test_a_bad_reset_is_refused_and_changes_nothing(options, named):
    env, twin = started(), started()
    with pytest.raises(ValueError, match=named):
        env.reset(seed=9, options=options)
    np.testing.assert_equal(*([e.step(0), e.reset()] for e in (env, twin)))


def test_a_step_before_reset_is_refused():
    env = gym.make(ID)
    for call in (lambda: env.step(0), lambda: env.unwrapped.step(0), env.unwrapped.outcome):
        with pytest.raises(gym.error.ResetNeeded):
            call()
