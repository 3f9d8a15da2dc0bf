"""The paper's three multi-label models (section V-D), as scikit-learn estimators.

Each maps features (n, d) to labels (n, K) of 0 and 1, and `predict_proba` gives (n, K).
"""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.utils.validation import check_is_fitted, validate_data

from isac_baselines.network import run_network, train_network
from isac_gym.evaluation.statistics import Floats


class MultiLabelClassifier(ClassifierMixin, MultiOutputMixin, BaseEstimator, ABC):
    @abstractmethod
    def _fit(self, X: Floats, Y: NDArray[np.intp]) -> None: ...

    @abstractmethod
    def _probabilities(self, X: Floats) -> Floats: ...

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, labels = validate_data(self, X, y, multi_output=True)
        if labels.ndim != 2 or labels.shape[1] < 2 or not np.isin(labels, (0, 1)).all():
            raise ValueError("y must hold 0 or 1 for each of at least two labels, as (n, K)")
        self.classes_ = np.arange(labels.shape[1])
        self._fit(features, labels.astype(int))
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self._probabilities(validate_data(self, X, reset=False))

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        return (self.predict_proba(X) > 0.5).astype(int)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        tags.target_tags.single_output = False
        return tags


class ParetoMlp(MultiLabelClassifier):
    """A perceptron with a sigmoid for each label, trained on binary cross-entropy."""

    def __init__(
        self,
        hidden_layer_sizes: tuple[int, ...] = (64, 64),
        weight_decay: float = 2.0,
        epochs: int = 150,
        random_state: int | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.weight_decay = weight_decay
        self.epochs = epochs
        self.random_state = random_state

    def _fit(self, X: Floats, Y: NDArray[np.intp]) -> None:
        self.layers_ = train_network(MLPClassifier, self, X, Y)

    def _probabilities(self, X: Floats) -> Floats:
        return expit(run_network(self.layers_, X))


class ParetoForest(MultiLabelClassifier):
    """A random forest whose trees each predict all the labels."""

    def __init__(
        self,
        n_estimators: int = 100,
        min_samples_leaf: int = 2,
        max_features: float = 0.5,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.random_state = random_state

    def _fit(self, X: Floats, Y: NDArray[np.intp]) -> None:
        # On labels of 0 and 1, variance is half the Gini impurity: these are the classifier's
        # trees, with one stored number a label instead of two.
        self.forest_ = RandomForestRegressor(**self.get_params()).fit(X, Y)

    def _probabilities(self, X: Floats) -> Floats:
        return self.forest_.predict(X)


class ParetoBoosting(MultiLabelClassifier):
    """Gradient-boosted trees on the logistic loss, one ensemble for each label."""

    def __init__(
        self,
        max_iter: int = 150,
        learning_rate: float = 0.06,
        max_leaf_nodes: int = 32,
        l2_regularization: float = 5.0,
        random_state: int | None = None,
    ) -> None:
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.l2_regularization = l2_regularization
        self.random_state = random_state

    def _fit(self, X: Floats, Y: NDArray[np.intp]) -> None:
        self.ensembles_ = [
            HistGradientBoostingClassifier(early_stopping=False, **self.get_params()).fit(X, label)
            for label in Y.T
        ]

    def _probabilities(self, X: Floats) -> Floats:
        # A label that never varied has one class, which may be 0 or 1.
        return np.column_stack(
            [e.predict_proba(X)[:, : len(e.classes_)] @ e.classes_ for e in self.ensembles_]
        )
