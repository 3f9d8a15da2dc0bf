import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

from isac_agents import EpsilonGreedy, LinUCB, NeuralLinear, ParetoUCB, SquareCB
from isac_agents.features import Fourier, demand, quadratic
from isac_agents.ridge import SharedRidge
from isac_gym import pareto_mask
from isac_gym.scenario import from_observation


def batch_ridge(features, arms, targets, weights, ridge, sharing):
    """Each of three arms' coefficients, from one regression on [common, own] columns."""
    own = (np.eye(3)[arms][:, :, None] * features[:, None]).reshape(len(arms), -1)
    design = np.hstack((np.sqrt(sharing) * features, own))
    weighted = design.T * weights
    penalty = ridge * np.eye(design.shape[1])
    parts = np.linalg.solve(weighted @ design + penalty, weighted @ targets).reshape(4, -1)
    return np.sqrt(sharing) * parts[0] + parts[1:]


@pytest.mark.parametrize(
    ("count", "sharing", "discount"),
    [(100_000, 4.0, 1), (30, 4.0, 1), (30, 0.0, 1), (30, 4.0, 0.3)],
)
def test_online_updates_equal_batch_ridge(count, sharing, discount):
    rng = np.random.default_rng(0)
    features = quadratic(rng.uniform(-1, 1, (count, 3)))
    features[:, 1] = features[:, 0]  # As collinear as the demand shares are.
    arms, shares = rng.integers(3, size=count), rng.random((count, 2))
    targets = shares * (features[:, 2:4] * arms[:, None] + rng.normal(0, 0.1, (count, 2)))
    model = SharedRidge(2, 3, features.shape[1], 0.01, sharing)
    for row in range(count):
        if row == 20 and discount < 1:
            model.discount(discount)
        model.update(features[row], shares[row], arms[row], targets[row])
    estimates, _ = model.predict(features[:30], np.ones((30, 2)))
    weights = np.where(np.arange(count) < 20, discount, 1)
    for output in range(2):
        design = features * shares[:, output, None]
        expected = batch_ridge(design, arms, targets[:, output], weights, 0.01, sharing)
        np.testing.assert_allclose(estimates[..., output], features[:30] @ expected.T, atol=1e-7)


def test_plain_linucb_is_the_textbook_rule(toy, held_out):
    options = {"features": "linear", "structured": False, "sharing": 0, "ridge": 1, "alpha": 0.5}
    agent = LinUCB(toy(), **options)
    grams, moments = np.tile(np.eye(9), (4, 1, 1)), np.zeros((4, 9))
    for observation, objectives in zip(*held_out, strict=True):
        x, inverses = np.append(1.0, observation), np.linalg.inv(grams)
        bounds = (inverses @ x * moments).sum(axis=1) + 0.5 * np.sqrt(inverses @ x @ x)
        action, _ = agent.predict(observation)
        assert bounds[action] == pytest.approx(bounds.max(), abs=1e-9)
        agent.update(observation, action, reward := objectives[action].sum())
        grams[action] += np.outer(x, x)
        moments[action] += reward * x


def test_a_bandit_learns_from_an_observation_shorter_than_z(toy):
    space = gym.spaces.Box(-10, 10, (2,))
    env = gym.wrappers.TransformObservation(toy(), lambda z: z[3:5], space)
    assert LinUCB(env).learn(5).num_timesteps == 5


def test_demand_is_read_from_the_observation(held_out):
    observations = held_out[0].astype(float)
    np.testing.assert_allclose(
        demand(observations), from_observation(observations)[:, :3], atol=1e-6
    )


def test_fourier_features_approximate_a_gaussian_kernel():
    options = {"fourier_features": 20_000, "length_scale": 2.0}
    a, b = Fourier(8, options, np.random.default_rng(0))(1.5 * np.eye(8)[3:5])[:, 9:]
    assert a @ b == pytest.approx(np.exp(-4.5 / 8), abs=0.02)


@pytest.mark.parametrize("features", ["linear", "quadratic", "fourier"])
def test_estimates_are_finite_from_a_cold_start_and_then_right(features, toy, held_out):
    agent = EpsilonGreedy(toy(), features=features, epsilon=1)
    assert np.isfinite(agent.utilities(held_out[0])).all()
    errors = agent.learn(1000).utilities(held_out[0]) - held_out[1].sum(axis=2)
    assert np.abs(errors).mean() < 0.01


@pytest.mark.parametrize("cls", [LinUCB, NeuralLinear])
def test_update_in_ones_own_loop_equals_learn(cls, toy, held_out):
    env = toy()
    agent = cls(env)
    observation, _ = env.reset(seed=0)
    for _ in range(110):
        action, _ = agent.predict(observation)
        following, _, _, truncated, info = env.step(action)
        agent.update(observation, action, info["vector_reward"])
        observation = env.reset()[0] if truncated else following
    expected = cls(toy()).learn(110).utilities(held_out[0])
    np.testing.assert_array_equal(agent.utilities(held_out[0]), expected)


@pytest.mark.parametrize(
    ("action", "reward"), [(4, [0, 0, 0]), (-1, [0, 0, 0]), (0, 0.5), (0, [0, np.nan, 0])]
)
def test_a_bad_update_changes_nothing(action, reward, toy):
    agent = LinUCB(toy())
    with pytest.raises(ValueError, match=r"(action|reward) must be"):
        agent.update(np.zeros(8), action, reward)
    assert agent.num_timesteps == 0
    assert not agent.model.means.any()


@pytest.mark.parametrize(
    ("cls", "options"), [(LinUCB, {}), (NeuralLinear, {"gradient_steps": 5, "width": 8})]
)
def test_forgetting_follows_a_change(cls, options, toy, held_out):
    best = 3 - held_out[1].sum(axis=2).argmax(axis=1)
    hits = []
    for forgetting in (1.0, 0.99):
        agent = cls(toy(), forgetting=forgetting, **options).learn(1000)
        agent.env.reversed = True
        hits.append((agent.learn(600).predict(held_out[0], deterministic=True)[0] == best).mean())
    assert hits[1] > max(0.8, hits[0] + 0.2)


def test_squarecb_weights_by_inverse_gap(toy, held_out):
    agent = SquareCB(toy(), greed=2).learn(400)
    utilities = agent.utilities(held_out[0][0])
    expected = 1 / (4 + 2 * 20 * (utilities.max() - utilities))
    expected[utilities.argmax()] += 1 - expected.sum()
    actions, _ = agent.predict(np.tile(held_out[0][0], (10_000, 1)))
    np.testing.assert_allclose(np.bincount(actions) / 10_000, expected, atol=0.02)


def test_pareto_ucb_spreads_over_the_front(toy, held_out):
    observations, objectives = held_out
    agent = ParetoUCB(toy()).learn(1000)
    front = pareto_mask(objectives, agent.config.epsilon)
    assert (agent.pareto_set(observations) == front).mean() > 0.9
    actions, _ = agent.predict(observations)
    assert pareto_mask(objectives, 0)[np.arange(len(actions)), actions].mean() > 0.6
    assert (actions != 3).mean() > 0.98
    assert (actions != objectives.sum(axis=2).argmax(axis=1)).mean() > 0.4


def test_linear_bandits_do_not_load_torch():
    code = "import sys, isac_agents; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
