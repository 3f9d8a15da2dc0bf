import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

from isac_gym.envs.sb3 import SB3VecEnv
from isac_gym.envs.wrappers import PreferenceReward, VectorPreferenceReward

LIVE = "ISACWaveform-v0"


@pytest.mark.parametrize("prefix", ["", "mo-"])
def test_the_reward_is_the_weighted_sum(prefix, recording):
    env = PreferenceReward(
        gym.make(f"{prefix}ISACWaveformReplay-v0", recording=recording), (2, 0, 1)
    )
    env.reset()
    _, reward, _, _, info = env.step(3)
    sensing, _, joint = objectives = recording.objectives[0, 0, 3]
    assert type(reward) is float and reward == pytest.approx(2 * sensing + joint)
    assert np.array_equal(info["vector_reward"], objectives)
    assert not hasattr(env, "reward_space")


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_wrapper_equals_wrapped_single_envs(mode, config, assert_same_play):
    def synchronous(*wrappers):
        options = {"autoreset_mode": mode}
        return gym.make_vec(LIVE, 2, "sync", options, wrappers, config=config)

    envs = gym.make_vec(f"mo-{LIVE}", 2, config=config) if mode == "NextStep" else synchronous()
    singles = synchronous(lambda env: PreferenceReward(env, (2, 0.5, 1)))
    assert_same_play(VectorPreferenceReward(envs, (2, 0.5, 1)), singles, 12)


@pytest.mark.parametrize("weights", [(1, 1), (0, 0, 0), (1, -1, 1), (1, float("nan"), 1), "abc"])
def test_bad_weights_are_refused(weights, config):
    with pytest.raises(ValueError, match="weights"):
        PreferenceReward(gym.make(LIVE, config=config), weights)


@pytest.mark.parametrize("env_id", [LIVE, "ISACWaveformSwitching-v0"])
def test_the_adapter_equals_sb3s_own_vector_env(env_id, config, recording, assert_identical):
    ours = SB3VecEnv(gym.make_vec(env_id, 3, config=config))
    theirs = DummyVecEnv([lambda: gym.make(env_id, config=config)] * 3)
    for envs in (ours, theirs):
        envs.seed(4)
        envs.set_options({"scenario": tuple(recording.scenarios[0, 0])})
    assert np.array_equal(ours.reset(), theirs.reset())
    for step, actions in enumerate(np.random.default_rng(0).integers(5, size=(9, 3)), 1):
        result, expected = ours.step(actions), theirs.step(actions)
        assert_identical(result, expected)
        assert_identical(ours.reset_infos, theirs.reset_infos)
        info = result[3][2]
        assert ("terminal_observation" in info) == info["TimeLimit.truncated"] == (step % 4 == 0)
    assert ours.get_attr("config", 1) == [config]


@pytest.mark.filterwarnings("error")
def test_ppo_trains_through_the_adapter(recording):
    envs = gym.make_vec("mo-ISACWaveformReplay-v0", 2, recording=recording)
    monitored = VecMonitor(SB3VecEnv(VectorPreferenceReward(envs, (1, 2, 1))))
    model = PPO("MlpPolicy", monitored, n_steps=12, batch_size=12, n_epochs=1, seed=0).learn(24)
    assert [episode["l"] for episode in model.ep_info_buffer] == [4] * 6


def test_the_adapter_refuses_vector_rewards(recording):
    envs = SB3VecEnv(gym.make_vec("mo-ISACWaveformReplay-v0", 2, recording=recording))
    envs.reset()
    with pytest.raises(ValueError, match="scalar rewards"):
        envs.step(np.array([0, 0]))
