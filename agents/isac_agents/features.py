"""Feature maps, (n, d) observations -> (n, D), and the demand shares in an observation."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import kernel
from isac_gym.scenario import FIELDS, SPEED, to_observation

Floats = NDArray[np.float64]
FeatureMap = Callable[[Floats], Floats]

# The observation is affine in the three shares.
_NO_DEMAND = to_observation(np.zeros(len(FIELDS)))[:3].astype(np.float64)
_FULL_DEMAND = to_observation(np.ones(len(FIELDS)))[:3].astype(np.float64)
# Demand changes a score only through the number of users in a class, and speed adds little to the
# Doppler spread. Lower frequencies along these leave more cosines for the channel.
_GENTLE_FIELDS = [0, 1, 2, SPEED]
_GENTLE_FREQUENCY = 0.15
#: At full size, the prior on linear trends would be so wide that ruling them out wastes steps.
_TREND_SCALE = 0.3


@kernel
def demand(observations: Floats) -> Floats:
    """(rho_s, rho_c, rho_sc) of each observation: (n, d) -> (n, 3)."""
    shares = np.empty((len(observations), 3))
    for row, i in np.ndindex(shares.shape):
        shares[row, i] = (observations[row, i] - _NO_DEMAND[i]) / (_FULL_DEMAND[i] - _NO_DEMAND[i])
    return shares


@kernel
def linear(observations: Floats) -> Floats:
    """A constant and the observation."""
    return np.hstack((np.ones((len(observations), 1)), observations))


@kernel
def quadratic(observations: Floats) -> Floats:
    """The linear features, then the product of every pair of values."""
    size = observations.shape[1]
    products = np.empty((len(observations), size * (size + 1) // 2))
    for row, values in enumerate(observations):
        column = 0
        for i in range(size):
            for j in range(i, size):
                products[row, column] = values[i] * values[j]
                column += 1
    return np.hstack((linear(observations), products))


class Fourier:
    """A constant, the observation, and random cosines that approximate a Gaussian kernel."""

    def __init__(self, size: int, options: Mapping[str, Any], rng: np.random.Generator) -> None:
        count = options["fourier_features"]
        self.frequencies = rng.standard_normal((size, count)) / options["length_scale"]
        self.frequencies[[field for field in _GENTLE_FIELDS if field < size]] *= _GENTLE_FREQUENCY
        self.phases = rng.uniform(0, 2 * np.pi, count)

    def __call__(self, observations: Floats) -> Floats:
        return _fourier(observations, self.frequencies, self.phases)


@kernel
def _fourier(observations: Floats, frequencies: Floats, phases: Floats) -> Floats:
    size, scale = observations.shape[1], np.sqrt(2 / len(phases))
    features = np.ones((len(observations), 1 + size + len(phases)))
    for row in range(len(observations)):
        for i in range(size):
            features[row, 1 + i] = _TREND_SCALE * observations[row, i]
        for j in range(len(phases)):
            angle = phases[j]
            for i in range(size):
                angle += observations[row, i] * frequencies[i, j]
            features[row, 1 + size + j] = scale * np.cos(angle)
    return features


#: Each builds its map from the observation's size, the agent's options and its generator.
FEATURE_MAPS: dict[str, Callable[..., FeatureMap]] = {
    "linear": lambda *_: linear,
    "quadratic": lambda *_: quadratic,
    "fourier": Fourier,
}
