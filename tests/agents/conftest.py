import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from isac_gym import Config
from isac_gym.envs.base import WaveformEnv
from isac_gym.scenario import SPEED, to_observation


def toy_scenarios(rng, count):
    channel = rng.uniform([0, 1e-8, 0, 5e6, 0], [30, 3e-7, 4e3, 1e8, 70], (count, 5))
    return np.hstack((rng.dirichlet(np.ones(3), count), channel))


def toy_scores(scenarios):
    """Waveform 0 senses, 1 communicates when slow, 2 when fast, and 3 is never of use."""
    fast = scenarios[..., SPEED] / 70
    scores = np.full((*fast.shape, 4, 3), 0.3)
    scores[..., 0, 0], scores[..., 1, 1], scores[..., 2, 1] = 0.8, 1 - 0.8 * fast, 0.2 + 0.8 * fast
    scores[..., 3, :] = 0.1
    return scores


class ToyEnv(WaveformEnv):
    """Independent scenarios with known scores, and no physics."""

    #: Flips which waveform has which scores.
    reversed = False

    def __init__(self, reward="scalar", waveforms=("ofdm", "ocdm", "otfs", "sc"), **settings):
        super().__init__(Config(waveforms=waveforms, episode_steps=20, **settings), reward)
        self.steps = 0

    def _start(self, seed, options):
        self._left = self.config.episode_steps
        self._move()

    def _move(self):
        self._scenario = toy_scenarios(self.np_random, 1)[0]
        self._observation = to_observation(self._scenario)

    def _play_all(self):
        scores = toy_scores(self._scenario)[:: -1 if self.reversed else 1]
        return np.zeros((4, len(self._metric_names))), scores

    def _play(self, action):
        metrics, scores = self._play_all()
        return metrics[action], scores[action] + self.np_random.normal(0, 0.02, 3)

    def _advance(self):
        self.steps += 1
        self._left -= 1
        self._move()
        return self._left == 0


@pytest.fixture
def toy():
    with threadpool_limits(1):
        yield ToyEnv


@pytest.fixture
def held_out():
    """Observations, (n, 8), and the true J of each waveform, (n, 4, 3)."""
    scenarios = toy_scenarios(np.random.default_rng(99), 400)
    return to_observation(scenarios), toy_scores(scenarios) * scenarios[:, None, :3]
