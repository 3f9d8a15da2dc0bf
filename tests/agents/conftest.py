import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from isac_gym import Config, Outcome
from isac_gym.envs.base import RadioEnv
from isac_gym.envs.description import Description
from isac_gym.envs.radio import Radio
from isac_gym.envs.rules import WaveformRules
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


class ToyRadio(Radio):
    """Independent scenarios with known scores, and no physics."""

    def __init__(self, description, env):
        super().__init__(description)
        self.env, self.no_metrics = env, np.zeros((4, len(description.config.metric_names)))

    def start(self, generator, seeded, options):
        self.generator, self.steps = generator, 0
        self.move()

    def move(self):
        self.scenario = toy_scenarios(self.generator, 1)[0]
        self.observation = to_observation(self.scenario)
        self.scores = toy_scores(self.scenario)[:: -1 if self.env.reversed else 1]

    def play(self, action):
        scores = self.scores[action.waveform] + self.generator.normal(0, 0.02, 3)
        self.steps += 1
        self.env.steps += 1
        self.move()
        return self.no_metrics[0].tolist(), scores

    def outcome(self):
        return Outcome.from_scores(self.env.config, self.scenario, self.no_metrics, self.scores)


class ToyEnv(RadioEnv):
    #: Flips which waveform has which scores.
    reversed = False

    def __init__(self, reward="scalar", waveforms=("ofdm", "ocdm", "otfs", "sc"), **settings):
        config = Config(waveforms=waveforms, episode_steps=20, **settings)
        toy = Description(config=config, reward=reward)
        super().__init__(toy, WaveformRules(toy), ToyRadio(toy, self))
        self.steps = 0


@pytest.fixture
def toy():
    with threadpool_limits(1):
        yield ToyEnv


@pytest.fixture
def held_out():
    """Observations, (n, 8), and the true J of each waveform, (n, 4, 3)."""
    scenarios = toy_scenarios(np.random.default_rng(99), 400)
    return to_observation(scenarios), toy_scores(scenarios) * scenarios[:, None, :3]
