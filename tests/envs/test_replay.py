import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from mo_gymnasium.wrappers.vector import MOSyncVectorEnv

from isac_gym import Recording
from isac_gym.envs.replay import RecordingRepeats, ReplayEnv
from isac_gym.envs.storage import save_recording
from isac_gym.simulation import episode_seeds, record_trace

REPLAY = "ISACWaveformReplay-v0"
pytestmark = pytest.mark.filterwarnings("error::isac_gym.envs.replay.RecordingRepeats")


def episodes(recording, chosen):
    arrays = recording.seeds, recording.scenarios, recording.metrics
    return Recording(recording.config, *(array[chosen] for array in arrays))


def which(recording, info):
    """The episode, or episodes, that a reset has begun."""
    return (info["scenario"][..., None, 3] == recording.scenarios[:, 0, 3]).argmax(-1).tolist()


@pytest.mark.parametrize("prefix", ["", "mo-"])
def test_a_file_replays_as_the_live_env(prefix, config, recording, tmp_path, assert_same_play):
    save_recording(recording, tmp_path / "a.parquet")
    replay = gym.make(prefix + REPLAY, recording=tmp_path / "a.parquet")
    live = gym.make(f"{prefix}ISACWaveform-v0", config=config)
    assert_same_play(replay, live, steps=22)
    ours, theirs = replay.unwrapped.outcome(), live.unwrapped.outcome()
    for name in ("waveforms", "objectives", "pareto", "metrics", "scores"):
        assert data_equivalence(getattr(ours, name), getattr(theirs, name), exact=True)
    assert ours.links == ours.targets == {}


def test_rescored_replay_equals_a_live_env_so_scored(config, recording, assert_same_play):
    calibration = {"papr_db": (3, 15, 2)}
    replay = gym.make(REPLAY, recording=recording.rescored(calibration=calibration))
    assert_same_play(replay, gym.make("ISACWaveform-v0", config=config, calibration=calibration), 8)


def test_a_trace_replays_as_one_long_episode(config, recording, assert_same_play):
    trace = recording.scenarios.reshape(-1, 8)
    replay = gym.make(REPLAY, recording=record_trace(trace, int(episode_seeds(5, 1)[0]), config))
    assert_same_play(replay, gym.make("ISACWaveform-v0", config=config, trace=trace), len(trace))


@pytest.mark.parametrize("prefix", ["", "mo-"])
def test_the_vector_env_equals_single_ones_dealt_the_episodes(prefix, recording, assert_same_play):
    makers = [
        lambda i=i: gym.make(prefix + REPLAY, recording=episodes(recording, slice(i, None, 2)))
        for i in range(2)
    ]
    singles = (MOSyncVectorEnv if prefix else gym.vector.SyncVectorEnv)(makers)
    with pytest.warns(RecordingRepeats):
        assert_same_play(gym.make_vec(prefix + REPLAY, 2, recording=recording), singles, 25)


def test_any_seed_rewinds(recording):
    env = ReplayEnv(recording)
    resets = [{}, {}, {"seed": 9}, {}, {"options": {"episode": 5}}, {}, {"seed": 1}]
    assert [which(recording, env.reset(**each)[1]) for each in resets] == [0, 1, 0, 1, 5, 0, 0]
    envs = gym.make_vec(REPLAY, 2, recording=recording)
    played = [which(recording, envs.reset(seed=seed)[1]) for seed in (None, None, 9)]
    assert played == [[0, 1], [2, 3], [0, 1]]


def test_with_shuffle_the_seed_draws_the_order(recording):
    def order(env, seed, resets):
        seeds = [seed] + [None] * (resets - 1)
        return np.ravel([which(recording, env.reset(seed=each)[1]) for each in seeds]).tolist()

    env = ReplayEnv(recording, shuffle=True)
    envs = gym.make_vec(REPLAY, 3, recording=recording, shuffle=True)
    assert sorted(order(env, 0, 6)) == list(range(6))
    assert order(env, 0, 6) == order(envs, 0, 2) != order(env, 1, 6)


def test_one_warning_comes_with_the_first_repeated_step(recording):
    def play(env, steps):
        for _ in range(steps):
            if env.step(env.action_space.sample())[3] is True:
                env.reset()

    single, vector = ReplayEnv(recording), gym.make_vec(REPLAY, 2, recording=recording)
    for env, fresh_steps in ((single, 6 * 4), (vector, 3 * (4 + 1))):
        env.reset(seed=0)
        play(env, fresh_steps)
        with pytest.warns(RecordingRepeats, match="6 recorded episodes"):
            play(env, 1)
        play(env, 100)


def test_what_is_returned_does_not_alias_the_recording(recording):
    env = ReplayEnv(recording, reward="vector")
    before = pickle.dumps((recording.scenarios, recording.observations, recording.scores))
    observation, info = env.reset()
    outcome = env.outcome()
    after, reward, _, _, stepped = env.step(0)
    for array in (
        observation,
        info["scenario"],
        after,
        reward,
        stepped["scenario"],
        outcome.scores,
    ):
        array[:] = -1
    assert pickle.dumps((recording.scenarios, recording.observations, recording.scores)) == before


def test_bad_input_is_refused(recording):
    with pytest.raises(ValueError, match="recording must be"):
        gym.make(REPLAY)
    env = ReplayEnv(recording)
    with pytest.raises(ValueError, match="episode must be an integer from 0 to 5"):
        env.reset(options={"episode": 6})
    with pytest.raises(ValueError, match="scenario"):
        env.reset(options={"scenario": recording.scenarios[0, 0]})
    env.reset()
    assert [env.step(0)[3] for _ in range(4)] == [False, False, False, True]
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes(recording):
    check_env(gym.make(REPLAY, recording=recording).unwrapped)


def test_copies_that_would_all_play_one_episode_say_so(recording):
    def copies(**arguments):
        return gym.make_vec("ISACWaveformReplay-v0", 2, "sync", recording=recording, **arguments)

    with pytest.warns(RecordingRepeats, match="shuffle=True"):
        copies().reset(seed=0)
    with warnings.catch_warnings(action="error"):
        copies(shuffle=True).reset(seed=0)
        copies().reset(seed=[3, 3])
