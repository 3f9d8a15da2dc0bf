from itertools import product

import gymnasium as gym
import numpy as np
import pytest

from isac_gym import Config
from isac_gym.experiments.hindsight import hindsight_optimum
from isac_gym.simulation.outcome import Recording


def random_recording(waveforms, steps, episodes=20):
    """Utilities drawn at random, so that the best waveform changes often."""
    config = Config(waveforms=waveforms, objective=lambda metrics: [metrics["ber"]] * 3)
    scenarios = np.tile([0.2, 0.5, 0.3, 10, 1e-7, 100, 1e7, 5], (episodes, steps + 1, 1))
    metrics = np.random.default_rng(0).random((episodes, steps, len(waveforms), 12))
    return Recording(config, np.arange(episodes, dtype=np.uint64), scenarios, metrics)


def brute_force(utilities, cost):
    steps, count = utilities.shape
    return max(
        sum(
            utilities[t, action] * (1 - cost if t and action != plan[t - 1] else 1)
            for t, action in enumerate(plan)
        )
        for plan in product(range(count), repeat=steps)
    )


@pytest.mark.parametrize("cost", [0, 0.2, 0.6, 1])
@pytest.mark.parametrize(("count", "steps"), [(3, 6), (5, 3), (1, 4), (4, 1)])
def test_the_optimum_equals_brute_force(cost, count, steps):
    recording = random_recording(Config().waveforms[:count], steps)
    _, rewards = hindsight_optimum(recording, cost)
    best = [brute_force(episode, cost) for episode in recording.objectives.sum(axis=-1)]
    assert rewards.sum(axis=1) == pytest.approx(best, abs=1e-12)


def test_the_env_pays_the_plan_what_it_promises():
    recording = random_recording(Config().waveforms, steps=30, episodes=3)
    env = gym.make("ISACWaveformSwitching-v0", recording=recording, switch_cost=0.3)
    for actions, rewards in zip(*hindsight_optimum(recording, 0.3), strict=True):
        env.reset()
        assert len(set(actions)) > 1
        assert [env.step(action)[1] for action in actions] == pytest.approx(rewards, abs=1e-15)
