"""A model of each waveform's scores, and of the simulation noise around them."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPRegressor
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from isac_baselines.network import run_network, train_network
from isac_gym.evaluation.statistics import Floats

#: Keeps a direction in which the targets barely vary from being blown up.
_WHITENING_FLOOR = 0.01


class ScoreRegressor(RegressorMixin, MultiOutputMixin, BaseEstimator):
    """A perceptron from features (n, d) to targets (n, m), which keeps some of its residuals.

    The noise differs from place to place and is shared between targets. So `anchors` training
    points each keep the whole residuals of their `draws` nearest neighbours.
    """

    def __init__(
        self,
        hidden_layer_sizes: tuple[int, ...] = (64, 64),
        weight_decay: float = 8.0,
        epochs: int = 120,
        anchors: int = 512,
        draws: int = 64,
        random_state: int | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.weight_decay = weight_decay
        self.epochs = epochs
        self.anchors = anchors
        self.draws = draws
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, targets = validate_data(self, X, y, multi_output=True, y_numeric=True)
        if targets.ndim != 2 or targets.shape[1] < 2:
            raise ValueError("y must hold at least two targets, as (n, m)")
        # Whitened, the small differences between waveforms count as much as what they share.
        mean = targets.mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov(targets.T, ddof=0))
        scales = np.sqrt(variances.clip(0) + _WHITENING_FLOOR**2)
        whitened = ((targets - mean) @ axes / scales).astype(np.float32)
        *hidden, (weights, biases) = train_network(MLPRegressor, self, features, whitened)
        self.layers_ = [*hidden, (weights * scales @ axes.T, biases * scales @ axes.T + mean)]

        order = check_random_state(self.random_state).permutation(len(features))
        self.anchors_ = features[order[: self.anchors]].astype(np.float64)
        search = NearestNeighbors(n_neighbors=min(self.draws, len(features))).fit(features)
        neighbours = search.kneighbors(self.anchors_, return_distance=False)
        residuals = (targets - run_network(self.layers_, features))[neighbours]
        self.residuals_ = np.ascontiguousarray(residuals.transpose(2, 0, 1), dtype=np.float32)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return run_network(self.layers_, validate_data(self, X, reset=False))

    def predict_with_draws(self, X: NDArray[np.float32]) -> tuple[Floats, Floats]:
        """The mean (n, m) and plausible noisy targets (m, n, draws). X goes unchecked."""
        mean = run_network(self.layers_, X)
        distances = np.einsum("ij,ij->i", self.anchors_, self.anchors_) - 2 * X @ self.anchors_.T
        return mean, self.residuals_.take(distances.argmin(axis=1), axis=1) + mean.T[:, :, None]
