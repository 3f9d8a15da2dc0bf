"""The two rows that frame Table I: knowing nothing of z, and knowing all that z can tell."""

import numpy as np
from numpy.typing import NDArray

from isac_gym.evaluation.measures import regret
from isac_gym.evaluation.statistics import Floats
from isac_gym.experiments.reproduction.multilabel import Guess, Sets, f1_score
from isac_gym.objectives import pareto_mask

_THRESHOLD_ROUNDS = 20


def most_common_set(training_labels: Sets, count: int) -> Guess:
    """The commonest training set, and its most frequent member, for each of `count` scenarios."""
    common = _commonest(training_labels)
    choice = (training_labels.mean(axis=0) * common).argmax()
    return Guess(np.tile(common, (count, 1)), np.full(count, choice))


def best_guesses(repeats: Floats, epsilon: float) -> dict[str, Guess]:
    """For each metric, the guess that is best over repeated simulations' J, (n, R, K, 3).

    No one guess is best for all six: the Hamming loss wants a majority vote on each label, exact
    match the commonest whole set, and F1 a threshold below one half.
    """
    sets = pareto_mask(repeats, epsilon)
    frequency = sets.mean(axis=1)
    actions = range(frequency.shape[1])
    regrets = [regret(repeats, np.full(sets.shape[:2], k)).mean(axis=1) for k in actions]
    least_regret = np.argmin(regrets, axis=0)
    vote = Guess(frequency > 0.5, least_regret)
    return {
        "micro_f1": vote._replace(pareto=_best_for_f1(frequency, axis=None)),
        "macro_f1": vote._replace(pareto=_best_for_f1(frequency, axis=0)),
        "exact_match": vote._replace(pareto=np.array([_commonest(each) for each in sets])),
        "hamming_loss": vote,
        "top1_inclusion": vote._replace(choice=ranking(frequency, -np.transpose(regrets))[:, 0]),
        "regret": vote,
    }


def ranking(probability: Floats, utility: Floats) -> NDArray[np.intp]:
    """The waveforms from most to least probable, (n, K). Utility settles ties."""
    return np.lexsort((-utility, -probability))


def _commonest(sets: Sets) -> Sets:
    distinct, counts = np.unique(sets, axis=0, return_counts=True)
    return distinct[counts.argmax()]


def _best_for_f1(frequency: Floats, axis: int | None) -> Sets:
    """The best threshold is half the F1 that it gives, a fixed point reached in a few rounds."""
    sets = frequency > 0
    for _ in range(_THRESHOLD_ROUNDS):
        expected = f1_score((frequency * sets).sum(axis), (frequency + sets).sum(axis))
        sets = frequency > expected / 2
    return sets
