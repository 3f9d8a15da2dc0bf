"""The six metrics of section V-E, with bootstrap intervals over scenarios."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.evaluation.measures import regret, top1_inclusion
from isac_gym.evaluation.statistics import RESAMPLES, Floats, percentile_ends

Sets = NDArray[np.bool_]
TABLE_METRICS = ("micro_f1", "macro_f1", "exact_match", "hamming_loss", "top1_inclusion", "regret")
_RESAMPLES_AT_ONCE = 100


class Guess(NamedTuple):
    """A predicted Pareto set (n, K) and one chosen waveform (n,) for each scenario."""

    pareto: Sets
    choice: NDArray[np.intp]


def measure(guess: Guess, labels: Sets, objectives: Floats) -> dict[str, float]:
    """Each metric, against the true sets (n, K) and J (n, K, 3)."""
    equal_shares = np.full(len(labels), 1 / len(labels))
    return {k: float(v) for k, v in _weighted(guess, labels, objectives, equal_shares).items()}


def intervals(guess: Guess, labels: Sets, objectives: Floats) -> dict[str, Floats]:
    """Each metric's (low, high). All guesses meet the same resamples."""
    count, rng = len(labels), np.random.default_rng(0)
    batches = []
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
        shares = rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES_AT_ONCE) / count
        batches.append(_weighted(guess, labels, objectives, shares))
    return {name: percentile_ends([each[name] for each in batches]) for name in TABLE_METRICS}


def f1_score(hits: Floats, sizes: Floats) -> Floats:
    """From true positives, and true plus predicted labels. 0 if there are none of either."""
    return 2 * hits / np.where(sizes > 0, sizes, 1)


def _weighted(guess: Guess, labels: Sets, objectives: Floats, shares: Floats) -> dict[str, Floats]:
    hits = shares @ (guess.pareto & labels)
    sizes = shares @ guess.pareto + shares @ labels
    wrong = guess.pareto != labels
    return {
        "micro_f1": f1_score(hits.sum(axis=-1), sizes.sum(axis=-1)),
        "macro_f1": f1_score(hits, sizes).mean(axis=-1),
        "exact_match": shares @ ~wrong.any(axis=1),
        "hamming_loss": shares @ wrong.mean(axis=1),
        "top1_inclusion": shares @ top1_inclusion(labels, guess.choice),
        "regret": shares @ regret(objectives, guess.choice),
    }
