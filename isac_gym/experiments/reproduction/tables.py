"""Table I, and how it changes with epsilon."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.experiments.reproduction.multilabel import TABLE_METRICS, Guess, intervals, measure
from isac_gym.experiments.reproduction.references import best_guesses, most_common_set
from isac_gym.experiments.reproduction.study import Study, split_of
from isac_gym.experiments.selectors import Selector
from isac_gym.simulation.outcome import Recording

#: Table I of arXiv 2603.14017, measured on its authors' unpublished dataset.
PAPER_TABLE = {
    "mlp": (0.834, 0.808, 0.397, 0.182, 0.960, 0.666),
    "random_forest": (0.834, 0.807, 0.405, 0.181, 0.960, 0.670),
    "gradient_boosting": (0.835, 0.806, 0.406, 0.179, 0.961, 0.671),
}
EPSILON_FACTORS = (0, 0.25, 0.5, 1, 2, 4)


def table_one(study: Study) -> pd.DataFrame:
    """A row for each selector and reference: the six metrics, then the ends of their intervals."""
    test = split_of(study.dataset, study.sizes, "test")
    truth = test.pareto[:, 0], test.objectives[:, 0]
    rows = []
    for model, guesses in _guesses(study, study.dataset, study.selectors).items():
        row = {"model": model, **_measured(guesses, test)}
        distinct = {id(guess): guess for guess in guesses.values()}
        ends = {key: intervals(guess, *truth) for key, guess in distinct.items()}
        for metric, guess in guesses.items():
            row[f"{metric}_low"], row[f"{metric}_high"] = ends[id(guess)][metric]
        rows.append(row)
    return pd.DataFrame(rows)


def optimistic_ceiling(study: Study) -> dict[str, float]:
    """The ceiling when the test label itself joins the vote, which can only flatter it."""
    test = split_of(study.dataset, study.sizes, "test")
    votes = np.concatenate([study.repeats, test.objectives], axis=1)
    return _measured(best_guesses(votes, test.config.epsilon), test)


def epsilon_sweep(study: Study) -> pd.DataFrame:
    """The same simulations and the same fitted score selector, rescored at each epsilon."""
    fitted = study.selectors["score_selector"]
    rows = []
    for factor in EPSILON_FACTORS:
        epsilon = min(factor * (study.dataset.config.epsilon or Config().epsilon), 1)
        dataset = study.dataset.rescored(epsilon=epsilon)
        selector = type(fitted)(dataset.config).restore(fitted.state())
        test = split_of(dataset, study.sizes, "test")
        labels = {"epsilon": epsilon, "mean_set_size": dataset.pareto.sum(axis=-1).mean()}
        for model, guesses in _guesses(study, dataset, {"score_selector": selector}).items():
            rows.append({**labels, "model": model, **_measured(guesses, test)})
    return pd.DataFrame(rows)


def difference_noise(objectives: NDArray[np.float64]) -> float:
    """How much the gap in one objective between two waveforms varies between simulations (RMS).

    `objectives` is (scenarios, repeats, K, 3).
    """
    centred = objectives - objectives.mean(axis=1, keepdims=True)
    repeats = centred.shape[1]
    return float(np.sqrt(2 * centred.var(axis=2, ddof=1).mean() * repeats / (repeats - 1)))


def _guesses(
    study: Study, dataset: Recording, selectors: Mapping[str, Selector]
) -> dict[str, dict[str, Guess]]:
    """For each row, the guess on which each metric is measured."""
    scenarios = split_of(dataset, study.sizes, "test").scenarios[:, 0]
    training_labels = split_of(dataset, study.sizes, "train").pareto[:, 0]
    guesses = {"most_common_set": most_common_set(training_labels, len(scenarios))}
    for name, selector in selectors.items():
        answer = selector.select(scenarios, extrapolate=True)
        guesses[name] = Guess(answer.pareto, answer.choice)
    rows = {name: dict.fromkeys(TABLE_METRICS, guess) for name, guess in guesses.items()}
    return {**rows, "noise_ceiling": best_guesses(study.repeats, dataset.config.epsilon)}


def _measured(guesses: Mapping[str, Guess], test: Recording) -> dict[str, float]:
    truth = test.pareto[:, 0], test.objectives[:, 0]
    return {metric: measure(guess, *truth)[metric] for metric, guess in guesses.items()}
