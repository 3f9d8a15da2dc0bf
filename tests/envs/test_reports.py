import gymnasium as gym
import numpy as np
import pytest

from isac_gym.envs.reports import NoisyReports
from isac_gym.scenario import BANDWIDTH, DELAY_SPREAD, SNR, SPEED, from_observation

KNOWN = [0, 1, 2, BANDWIDTH]


def played(steps, env_id="ISACWaveform-v0", **errors):
    env = gym.make(env_id, num_users=3, episode_steps=steps)
    env = NoisyReports(env, **errors) if errors else env
    first = env.reset(seed=3)[0]
    observations, rewards, *_ = zip(*(env.step(0) for _ in range(steps)), strict=True)
    assert all(map(env.observation_space.contains, observations))
    return np.array([first, *observations]), rewards


def test_reports_are_late_and_the_rest_is_current():
    true, paid = played(12, "ISACWaveformSwitching-v0")
    exact = {"snr_error_db": 0, "relative_error": 0}
    seen, rewards = played(12, "ISACWaveformSwitching-v0", delay_steps=3, **exact)
    assert rewards == paid
    assert np.array_equal(seen[:, KNOWN], true[:, KNOWN])
    assert np.array_equal(seen[:, 8:], true[:, 8:])
    late = np.maximum(np.arange(13) - 3, 0)
    assert seen[:, [SNR, SPEED]] == pytest.approx(true[late][:, [SNR, SPEED]], abs=1e-6)


def test_errors_have_the_stated_size_and_follow_the_seed():
    true = from_observation(played(600)[0])
    seen = played(600, delay_steps=0)[0]
    assert np.array_equal(seen, played(600, delay_steps=0)[0])
    seen = from_observation(seen)
    assert np.std(seen[:, SNR] - true[:, SNR]) == pytest.approx(2, rel=0.1)
    ratios = seen[:, DELAY_SPREAD] / true[:, DELAY_SPREAD]
    assert np.log(ratios).std() == pytest.approx(0.3, rel=0.1)


def test_a_negative_delay_is_refused():
    with pytest.raises(ValueError, match="delay_steps"):
        played(2, delay_steps=-1)
