"""Estimators as waveform selectors: z in, Pareto set and recommendation out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import ParameterGrid
from threadpoolctl import threadpool_limits

from isac_baselines.classifiers import ParetoBoosting, ParetoForest, ParetoMlp
from isac_baselines.regressor import ScoreRegressor
from isac_baselines.trained_range import TrainedRange
from isac_baselines.tree_checks import check_boosting, check_forest
from isac_gym.checks import check_count, check_seed
from isac_gym.config import Config
from isac_gym.envs.wrappers import check_weights
from isac_gym.evaluation.statistics import Floats
from isac_gym.experiments.selectors import Selection
from isac_gym.objectives import pareto_mask
from isac_gym.scenario import InvalidScenario, check_scenarios, to_observation

#: Membership probabilities (n, K), choices (n,), and J (n, K, 3) if it is predicted.
Estimate = tuple[Floats, NDArray[np.intp], Floats | None]
_ROWS_IN_CACHE = 256


class EstimatorSelector(ABC):
    """An `isac_gym.experiments.selectors.Selector` around a scikit-learn estimator."""

    name: ClassVar[str]
    stored_types: ClassVar[tuple[str, ...]]
    estimator_class: ClassVar[type]
    #: The hyperparameters to try when there is validation data.
    search_grid: ClassVar[dict[str, list[Any]]]

    def __init__(self, config: Config, seed: int = 0) -> None:
        check_count("a selector's number of waveforms", len(config.waveforms), 2, 10**6)
        self.config = config
        self.estimator = self.estimator_class(random_state=check_seed(seed) % 2**32)
        self.tuned: dict[str, Any] = {}
        self._range: TrainedRange | None = None

    @abstractmethod
    def _targets(self, scenarios: Floats, scores: Floats) -> NDArray[Any]: ...

    @abstractmethod
    def _estimate(self, scenarios: Floats, weights: Sequence[float] | None) -> Estimate: ...

    @property
    def trained_range(self) -> TrainedRange:
        if self._range is None:
            raise ValueError(f"this {self.name} has not been trained")
        return self._range

    def fit(
        self, scenarios: Floats, scores: Floats, validation: tuple[Floats, Floats] | None = None
    ) -> Self:
        """Train, with the setting in `search_grid` whose validation Brier score is lowest."""
        scenarios = check_scenarios(scenarios)
        if np.shape(scores) != (shape := (len(scenarios), len(self.config.waveforms), 3)):
            raise ValueError(f"scores must have shape {shape}; got {np.shape(scores)}")
        features, targets = to_observation(scenarios), self._targets(scenarios, scores)
        trials = []
        # One thread is the fastest at this size, and gives the same model on any machine load.
        with threadpool_limits(1):
            for setting in ParameterGrid(self.search_grid if validation else {}):
                self.estimator = clone(self.estimator).set_params(**setting).fit(features, targets)
                loss = self._brier_score(*validation) if validation else 0.0
                trials.append((loss, setting, self.estimator))
        _, self.tuned, self.estimator = min(trials, key=lambda trial: trial[0])
        self._range = TrainedRange.around(scenarios)
        return self

    def select(
        self,
        scenarios: ArrayLike,
        weights: Sequence[float] | None = None,
        extrapolate: bool = False,
    ) -> Selection:
        table = check_scenarios(np.atleast_2d(scenarios))
        outside = self.trained_range.excludes(table)
        if not extrapolate and outside.any():
            row = int(outside.argmax())
            raise InvalidScenario(row, self.trained_range.cause(table[row]))
        probability, choice, objectives = self._estimate(table, weights)
        pareto = probability > 0.5
        pareto[np.arange(len(table)), choice] = True
        return Selection(pareto, probability, choice, objectives, outside)

    def state(self) -> dict[str, Any]:
        learned = {"estimator": self.estimator, "trained_range": self.trained_range._asdict()}
        return {**learned, "tuned": self.tuned}

    def restore(self, state: Mapping[str, Any]) -> Self:
        if type(state["estimator"]) is not self.estimator_class:
            raise ValueError(f"a {self.name} must hold a {self.estimator_class.__name__}")
        self.estimator, self.tuned = state["estimator"], state["tuned"]
        self._range = TrainedRange(**state["trained_range"])
        return self

    def _labels(self, scenarios: Floats, scores: Floats) -> NDArray[np.bool_]:
        return pareto_mask(scores * scenarios[:, None, :3], self.config.epsilon)

    def _brier_score(self, scenarios: Floats, scores: Floats) -> float:
        probability = self._estimate(scenarios, None)[0]
        return mean_squared_error(self._labels(scenarios, scores), probability)


class LabelSelector(EstimatorSelector):
    """The paper's method: learn the Pareto labels, and recommend the most confident one."""

    _targets = EstimatorSelector._labels

    def _estimate(self, scenarios: Floats, weights: Sequence[float] | None) -> Estimate:
        if weights is not None:
            raise ValueError(f"{self.name} knows labels only; weights need a score-selector")
        probability = self.estimator.predict_proba(to_observation(scenarios))
        return probability, probability.argmax(axis=1), None


class MlpSelector(LabelSelector):
    name = "mlp"
    estimator_class = ParetoMlp
    stored_types = ("isac_baselines.classifiers.ParetoMlp",)
    search_grid: ClassVar = {"weight_decay": [0.5, 2.0, 6.0]}


class RandomForestSelector(LabelSelector):
    name = "random-forest"
    estimator_class = ParetoForest
    stored_types = ("isac_baselines.classifiers.ParetoForest", "sklearn.tree._tree.Tree")
    search_grid: ClassVar = {"min_samples_leaf": [1, 2, 5]}

    def restore(self, state: Mapping[str, Any]) -> Self:
        check_forest(super().restore(state).estimator)
        return self


class GradientBoostingSelector(LabelSelector):
    name = "gradient-boosting"
    estimator_class = ParetoBoosting
    stored_types = (
        "isac_baselines.classifiers.ParetoBoosting",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    )
    search_grid: ClassVar = {"max_leaf_nodes": [16, 32, 64]}

    def restore(self, state: Mapping[str, Any]) -> Self:
        check_boosting(super().restore(state).estimator)
        return self


class ScoreSelector(EstimatorSelector):
    """Predicts each waveform's three scores, and derives the rest as the simulator does.

    It recommends the highest expected utility. A waveform's probability is the share of noisy
    draws around the prediction in which it is Pareto-optimal. Neither the preference weights nor
    `config.epsilon` enter the fitted model, so both can change without retraining.
    """

    name = "score-selector"
    estimator_class = ScoreRegressor
    stored_types = ("isac_baselines.regressor.ScoreRegressor",)
    search_grid: ClassVar = {"weight_decay": [3.0, 8.0, 25.0]}

    def objectives(self, scenarios: Floats) -> Floats:
        """The expected J alone, for valid scenarios wherever they lie: (n, 8) -> (n, K, 3)."""
        return _objectives(self.estimator.predict(to_observation(scenarios)), scenarios)

    def _targets(self, scenarios: Floats, scores: Floats) -> Floats:
        return np.reshape(scores, (len(scenarios), -1))

    def _estimate(self, scenarios: Floats, weights: Sequence[float] | None) -> Estimate:
        preference = np.ones(3) if weights is None else check_weights(weights)
        # At a mean of 1, so that epsilon keeps its size.
        preference = preference / preference.mean()
        probability = np.empty((len(scenarios), len(self.config.waveforms)))
        objectives = np.empty((*probability.shape, 3))
        for start in range(0, len(scenarios), _ROWS_IN_CACHE):
            rows = slice(start, start + _ROWS_IN_CACHE)
            scores, draws = self.estimator.predict_with_draws(to_observation(scenarios[rows]))
            objectives[rows] = _objectives(scores, scenarios[rows])
            # The draws stay the innermost axis in memory, so every comparison is vectorised.
            draws = draws.reshape(-1, 3, *draws.shape[1:])
            draws *= (scenarios[rows, :3] * preference).T[:, :, None]
            members = pareto_mask(draws.transpose(2, 3, 0, 1), self.config.epsilon)
            probability[rows] = members.mean(axis=1)
        return probability, (objectives @ preference).argmax(axis=1), objectives


def _objectives(scores: Floats, scenarios: Floats) -> Floats:
    return scores.reshape(len(scenarios), -1, 3).clip(0, 1) * scenarios[:, None, :3]
