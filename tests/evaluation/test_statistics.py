import itertools

import numpy as np
import pytest

from isac_gym import pareto_mask
from isac_gym.evaluation.episode_set import EpisodeSet
from isac_gym.evaluation.measures import pareto_regret, regret
from isac_gym.evaluation.statistics import bootstrap_interval
from isac_gym.experiments.comparison.switch_baselines import with_hysteresis

J = np.array([[0.2, 0.2, 0.4], [0.1, 0.15, 0.15], [0.3, 0.0, 0.1]])


def test_regret_is_the_share_of_the_best_utility_lost():
    assert regret(np.array([J] * 3), [0, 1, 2]) == pytest.approx([0, 0.5, 0.5])
    assert regret(np.zeros((2, 3)), 1) == 0


def test_pareto_regret_is_zero_on_the_front():
    assert pareto_regret(np.array([J] * 3), [0, 1, 2]) == pytest.approx([0, 0.05, 0])


@pytest.mark.parametrize("shape", [(40, 1), (1, 40)], ids=["seeds", "episodes"])
def test_the_interval_reflects_either_source_of_noise(shape):
    effect = np.random.default_rng(0).normal(size=shape)
    mean, low, high = bootstrap_interval(np.broadcast_to(effect, (40, 40)))
    assert mean == pytest.approx(effect.mean())
    assert high - low == pytest.approx(2 * 1.96 * effect.std() / np.sqrt(40), rel=0.1)


def test_five_seeds_give_an_interval_that_covers_the_truth_as_often_as_it_claims():
    draws = np.random.default_rng(0).normal(size=(400, 5, 1))
    covered = [low <= 0 <= high for _, low, high in map(bootstrap_interval, draws)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("cost", [None, 0.3])
def test_scores_of_actions_are_what_the_env_pays(held_out, cost):
    episodes = EpisodeSet(held_out, cost)
    actions = np.random.default_rng(0).integers(5, size=(6, 5))
    scores, env = episodes.score(actions), episodes.env()
    cost_free = pareto_mask(held_out.objectives, held_out.config.epsilon)
    for episode, row in enumerate(actions):
        env.reset()
        steps = [(env.outcome(), env.step(action)[4]) for action in row]
        paid = np.mean([info["vector_reward"] for _, info in steps], axis=0)
        expected = {
            "utility": paid.sum(),
            "communication": paid[1],
            "outage": np.mean([info["outage"] for _, info in steps]),
            "top1_inclusion": np.mean(cost_free[episode, range(5), row]),
            "switch_rate": sum(a != b for a, b in itertools.pairwise(row)) / 5,
        }
        if cost is None:
            lost = [1 - info["vector_reward"].sum() / o.utilities.max() for o, info in steps]
            expected["regret"] = np.mean(lost)
        assert {name: scores[name][episode] for name in expected} == pytest.approx(expected)
    assert scores["regret"].min() > 0
    assert not episodes.score(episodes.optimum[0])["regret"].any()


def test_hysteresis_switches_only_past_its_margin():
    utilities = np.array([[[1.0, 0.5], [0.95, 1.0], [0.7, 1.0], [1.0, 0.95]]])
    assert with_hysteresis(utilities, 0).tolist() == [[0, 1, 1, 0]]
    assert with_hysteresis(utilities, 0.1).tolist() == [[0, 0, 1, 1]]
