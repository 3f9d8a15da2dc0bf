"""Online ridge regression whose arms share a common part."""

import numpy as np

from isac_agents.features import Floats
from isac_gym.numerics.jit import inline, kernel

MAX_COVARIANCE_BYTES = 2**30


class SharedRidge:
    """For each output o and arm a: target = weight[o] * features . (common[o] + own[o, a]).

    `own` has the penalty `ridge`, and `common` the penalty `ridge / sharing`, so `sharing=0` is
    one plain ridge regression an arm. Given `common` the arms are independent, so the exact
    solution takes one rank-one update of the played arm and one of the common part: O(D^2) a
    step, where the joint covariance would take O(K^2 D^2).
    """

    def __init__(self, outputs: int, arms: int, size: int, ridge: float, sharing: float) -> None:
        if 8 * outputs * arms * size**2 > MAX_COVARIANCE_BYTES:
            raise ValueError(f"{size} features for {arms} waveforms need over 1 GiB; use fewer")
        self.ridge, self.sharing = ridge, sharing
        # Slots 0 to K - 1 hold each arm's own ridge regression, and slot K the common part.
        self.means = np.zeros((outputs, arms + 1, size))
        self.covariances = np.zeros((outputs, arms + 1, size, size))
        self.solve(np.zeros((outputs, arms, size, size)), np.zeros((outputs, arms, size)))

    def solve(self, grams: Floats, moments: Floats) -> None:
        """Start again from each output's and arm's X'X, (O, K, D, D), and X'y, (O, K, D)."""
        identity = np.eye(grams.shape[-1])
        own = _inverse(grams + self.ridge * identity)
        means = np.einsum("okij,okj->oki", own, moments)
        evidence = (identity - self.ridge * own).sum(axis=1)
        common = self.sharing / self.ridge * _inverse(identity + self.sharing * evidence)
        self.covariances[:, :-1], self.covariances[:, -1] = own, common
        self.means[:, :-1] = means
        self.means[:, -1] = self.ridge * np.einsum("oij,okj->oi", common, means)

    def discount(self, factor: float) -> None:
        """Scale the weight of all data so far. The penalty stays, so the variance is bounded."""
        precisions = _inverse(self.covariances[:, :-1])
        grams = precisions - self.ridge * np.eye(precisions.shape[-1])
        moments = np.einsum("okij,okj->oki", precisions, self.means[:, :-1])
        self.solve(factor * grams, factor * moments)

    def update(self, features: Floats, weights: Floats, arm: int, targets: Floats) -> None:
        """Add one row: features (D,), and each output's weight and target, (O,)."""
        _update(self.means, self.covariances, self.ridge, features, weights, arm, targets)

    def predict(self, features: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Means and variances, (n, K, O), for features (n, D) and weights (n, O).

        A variance is in units of the noise's, and is that of the arm's own part: doubt about the
        common part moves all arms together, so it is no reason to try one of them.
        """
        return _predict(self.means, self.covariances, self.ridge, features, weights)


def _inverse(matrices: Floats) -> Floats:
    inverse = np.linalg.inv(matrices)
    return (inverse + inverse.swapaxes(-1, -2)) / 2


@inline
def _condition(mean: Floats, covariance: Floats, gain: Floats, error: float, spread: float) -> None:
    # Scaling both factors by the root keeps the covariance exactly symmetric.
    scale = 1 / np.sqrt(spread)
    for i in range(len(mean)):
        mean[i] += gain[i] * error / spread
        value = gain[i] * scale
        for j in range(len(mean)):
            covariance[i, j] -= value * (gain[j] * scale)


@kernel
def _update(
    means: Floats,
    covariances: Floats,
    ridge: float,
    features: Floats,
    weights: Floats,
    arm: int,
    targets: Floats,
) -> None:
    gain, common_gain = np.empty_like(features), np.empty_like(features)
    for output, weight in enumerate(weights):
        mean, covariance, row = means[output], covariances[output], weight * features
        np.dot(covariance[arm], row, gain)
        error, spread = targets[output] - np.dot(row, mean[arm]), 1 + np.dot(row, gain)
        _condition(mean[arm], covariance[arm], gain, error, spread)
        # To the common part, the arm's error is a measurement of `loading` with noise `spread`.
        loading = ridge * gain
        np.dot(covariance[-1], loading, common_gain)
        error, spread = error - np.dot(loading, mean[-1]), spread + np.dot(loading, common_gain)
        _condition(mean[-1], covariance[-1], common_gain, error, spread)


@kernel
def _predict(
    means: Floats, covariances: Floats, ridge: float, features: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    outputs, arms, size = len(means), means.shape[1] - 1, means.shape[2]
    estimates = np.empty((len(features), arms, outputs))
    variances = np.empty_like(estimates)
    gains = np.empty(arms * size)
    for output in range(outputs):
        stacked = covariances[output, :arms].reshape(arms * size, size)
        for n in range(len(features)):
            np.dot(stacked, features[n], gains)
            for arm in range(arms):
                own = common = variance = 0.0
                for i in range(size):
                    gain = gains[arm * size + i]
                    own += features[n, i] * means[output, arm, i]
                    common += gain * means[output, arms, i]
                    variance += gain * features[n, i]
                estimates[n, arm, output] = weights[n, output] * (own + ridge * common)
                variances[n, arm, output] = weights[n, output] ** 2 * max(variance, 0.0)
    return estimates, variances
