"""The envs in the hands of Minari, TorchRL and Stable-Baselines3."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics

from isac_gym.envs.sb3 import SB3VecEnv
from isac_gym.envs.wrappers import VectorPreferenceReward

LIVE = "ISACWaveform-v0"


@pytest.mark.filterwarnings("ignore::UserWarning:minari")
def test_minari_records_infos(env_id, tmp_path, monkeypatch, recording):
    minari = pytest.importorskip("minari")
    from isac_gym.envs.storage import save_recording

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    arguments = {"num_users": 3, "episode_steps": 4}
    if "Replay" in env_id:
        save_recording(recording, tmp_path / "a.parquet")
        arguments = {"recording": str(tmp_path / "a.parquet")}
    env = minari.DataCollector(gym.make(env_id, **arguments), record_infos=True)
    env.reset(seed=5)
    rewards = [env.step(2)[1] for _ in range(4)]
    dataset = env.create_dataset("isac/test-v0")
    outage = recording.metrics[0, :, 2, recording.config.metric_names.index("outage")]
    assert np.array_equal(dataset[0].infos["outage"], [np.nan, *outage], equal_nan=True)
    assert np.array_equal(dataset[0].rewards, rewards)
    again = dataset.recover_environment()
    again.reset(seed=5)
    assert np.array_equal(again.step(2)[1], rewards[0])


def test_torchrl_rolls_out_an_episode(env_id, small):
    envs = pytest.importorskip("torchrl.envs")
    rewards = envs.GymEnv(env_id, **small).rollout(10)["next", "reward"]
    assert rewards.shape == (4, 3 if env_id.startswith("mo-") else 1) and rewards.sum() > 0


def test_torchrl_is_told_how_a_vector_env_resets(config):
    envs = pytest.importorskip("torchrl.envs")
    with pytest.raises(RuntimeError, match="NEXT_STEP"):
        envs.GymWrapper(gym.make_vec(LIVE, 2, config=config))


def test_recurrent_ppo_trains_through_the_adapter(recording):
    contrib = pytest.importorskip("sb3_contrib")
    envs = gym.make_vec("ISACWaveformSwitching-v0", 2, recording=recording)
    model = contrib.RecurrentPPO(
        "MlpLstmPolicy",
        SB3VecEnv(RecordEpisodeStatistics(envs)),
        n_steps=8,
        batch_size=16,
        n_epochs=1,
        policy_kwargs={"lstm_hidden_size": 4},
    )
    assert [episode["l"] for episode in model.learn(16).ep_info_buffer] == [4] * 4


@pytest.mark.parametrize("mode", [None, "sync"])
def test_the_adapter_passes_on_episode_statistics(mode):
    native = gym.make_vec(LIVE, 2, mode, num_users=2, episode_steps=10)
    envs = SB3VecEnv(RecordEpisodeStatistics(NormalizeObservation(native)))
    envs.reset()
    steps = [envs.step(np.array([0, 4])) for _ in range(30)]
    episodes = [info["episode"] for step in steps for info in step[3] if "episode" in info]
    assert [episode["l"] for episode in episodes] == [10] * 6
    returns = np.reshape([step[1] for step in steps], (3, 10, 2)).sum(axis=1)
    assert [episode["r"] for episode in episodes] == pytest.approx(returns.ravel())


def test_the_adapter_reaches_wrappers_and_each_env(config):
    native = gym.make_vec(LIVE, 2, config=config)
    envs = SB3VecEnv(VectorPreferenceReward(native, (1, 1, 1)))
    envs.seed(3)
    envs.reset()
    envs.set_attr("weights", np.array([2.0, 2, 2]))
    outcomes = envs.env_method("outcome")
    assert envs.step(np.array([0, 0]))[1] == pytest.approx([2 * o.utilities[0] for o in outcomes])
    assert envs.get_attr("np_random_seed") == [3, 4]
    assert envs.get_attr("observation_space", 0) == [native.single_observation_space]
    assert not envs.has_attr("action_masks")
    with pytest.raises(AttributeError, match="config is fixed"):
        envs.set_attr("config", config)
