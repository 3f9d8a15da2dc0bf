"""A toy problem of the simulator's shape, whose right answers are known."""

import functools

import numpy as np
import pytest

from isac_gym import Config
from isac_gym.envs.replay import ReplayEnv
from isac_gym.experiments.selectors import selector_classes
from isac_gym.simulation.outcome import Recording

QUICK = {
    "mlp": {"epochs": 20},
    "random-forest": {"n_estimators": 15},
    "gradient-boosting": {"max_iter": 25, "learning_rate": 0.3},
    "score-selector": {"epochs": 20, "hidden_layer_sizes": (32,)},
}


def scores_in_metrics(metrics):
    return metrics["ber"], metrics["spectral_efficiency"], metrics["throughput_bps"]


def toy_recording(count, seed=0, noise=0.0):
    """FMCW alone senses well. OFDM communicates best when slow, and OTFS when fast."""
    config = Config(waveforms=("ofdm", "otfs", "fmcw"), epsilon=0.01, objective=scores_in_metrics)
    rng = np.random.default_rng(seed)
    speed_mps = rng.uniform(0, 70, count)
    scenarios = np.column_stack(
        [
            rng.dirichlet(np.ones(3), count),
            rng.uniform(0, 30, count),
            np.exp(rng.uniform(np.log(10e-9), np.log(300e-9), count)),
            speed_mps * rng.uniform(14, 65, count),
            np.exp(rng.uniform(np.log(5e6), np.log(100e6), count)),
            speed_mps,
        ]
    )
    scores = np.tile([[0.3, 0.0, 0.5], [0.3, 0.55, 0.5], [0.7, 0.15, 0.5]], (count, 1, 1))
    scores[:, 0, 1] = 0.85 - 0.6 * speed_mps / 70
    metrics = np.zeros((count, 1, 3, len(config.metric_names)))
    metrics[:, 0, :, :3] = (scores + rng.normal(0, noise, scores.shape)).clip(0, 1)
    seeds = np.arange(count, dtype=np.uint64)
    return Recording(config, seeds, np.stack([scenarios] * 2, axis=1), metrics)


@pytest.fixture(scope="session")
def toy():
    return toy_recording


@pytest.fixture(scope="session")
def toy_env():
    return lambda count, seed=0: ReplayEnv(toy_recording(count, seed))


@pytest.fixture(scope="session")
def untrained():
    def build(name, seed=0):
        selector = selector_classes()[name](toy_recording(1).config, seed)
        selector.estimator.set_params(**QUICK[name])
        return selector

    return build


@pytest.fixture(scope="session")
def trained(untrained):
    @functools.cache
    def train(name, noise=0.0):
        data = toy_recording(1000, noise=noise)
        return untrained(name).fit(data.scenarios[:, 0], data.scores[:, 0])

    return train


@pytest.fixture(params=QUICK)
def name(request):
    return request.param
