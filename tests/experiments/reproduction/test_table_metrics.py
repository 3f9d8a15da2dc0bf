import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn import metrics

from isac_gym import pareto_mask
from isac_gym.experiments.reproduction.multilabel import Guess, intervals, measure
from isac_gym.experiments.reproduction.references import best_guesses, most_common_set


@settings(derandomize=True, max_examples=40, deadline=None)
@given(arrays(bool, st.tuples(st.just(2), st.integers(1, 20), st.integers(2, 6))))
def test_metrics_agree_with_scikit_learn(pair):
    truth, predicted = pair
    ours = measure(Guess(predicted, predicted.argmax(axis=1)), truth, np.ones((*truth.shape, 3)))
    for average in ("micro", "macro"):
        theirs = metrics.f1_score(truth, predicted, average=average, zero_division=0)
        assert ours[f"{average}_f1"] == pytest.approx(theirs)
    assert ours["exact_match"] == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert ours["hamming_loss"] == pytest.approx(metrics.hamming_loss(truth, predicted))


def test_regret_is_relative_as_in_eq_34():
    objectives = np.array([[[0.4, 0.4, 0], [0, 0.1, 0.5]], [[0.1, 0, 0], [0.2, 0, 0]]])
    labels = pareto_mask(objectives, 0)
    ours = measure(Guess(labels, np.array([1, 0])), labels, objectives)
    assert ours["regret"] == pytest.approx((0.2 / 0.8 + 0.1 / 0.2) / 2)
    assert ours["top1_inclusion"] == 0.5


def test_the_interval_of_a_share_is_the_binomial_one():
    labels, predicted = np.ones((2, 1000, 2), bool)
    predicted[:300] = False
    ends = intervals(Guess(predicted, np.zeros(1000, int)), labels, np.ones((1000, 2, 3)))
    half_width = 1.96 * np.sqrt(0.7 * 0.3 / 1000)
    assert ends["exact_match"] == pytest.approx([0.7 - half_width, 0.7 + half_width], abs=0.003)


def test_the_most_common_set_is_a_whole_set_not_a_vote():
    labels = np.array([[0, 1, 0]] * 3 + [[1, 0, 1]] * 2 + [[1, 0, 0]] * 2, bool)
    guess = most_common_set(labels, 2)
    assert (guess.pareto.tolist(), guess.choice.tolist()) == ([[False, True, False]] * 2, [1, 1])


def test_the_ceiling_finds_a_known_noise_level():
    # One objective matters, and the better waveform's lead equals the noise: it wins 84.1%.
    rng = np.random.default_rng(0)
    objectives = np.zeros((2000, 31, 2, 3))
    objectives[..., 0] = 0.5
    objectives[..., 0, 0] += 0.02 * rng.choice([-1, 1], (2000, 1)) + rng.normal(0, 0.02, (2000, 31))
    truth = pareto_mask(objectives[:, 0], 0), objectives[:, 0]
    ceiling = {m: measure(g, *truth)[m] for m, g in best_guesses(objectives[:, 1:], 0).items()}
    for metric in ("micro_f1", "macro_f1", "exact_match", "top1_inclusion"):
        assert ceiling[metric] == pytest.approx(0.841, abs=0.025)
    assert ceiling["hamming_loss"] == pytest.approx(0.159, abs=0.025)


def test_each_ceiling_guess_is_the_best_of_them_for_its_metric():
    rng = np.random.default_rng(0)
    repeats = rng.random((100, 1, 4, 3)) + rng.random((100, 15, 4, 3))
    flat = repeats.reshape(-1, 4, 3)
    scores = {
        metric: measure(
            Guess(*(part.repeat(15, axis=0) for part in guess)), pareto_mask(flat, 0), flat
        )
        for metric, guess in best_guesses(repeats, 0).items()
    }
    for metric, own in scores.items():
        best = min if metric in ("hamming_loss", "regret") else max
        assert own[metric] == pytest.approx(best(each[metric] for each in scores.values()))
