"""Training scikit-learn's perceptrons on a schedule, and running them without its overhead."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

Layers = list[tuple[NDArray[np.float32], NDArray[np.float32]]]

# Each stage's share of the epochs and its learning rate: noisy labels need a gentle finish.
_STAGES = ((0.5, 5e-3), (0.3, 1.5e-3), (0.2, 2e-4))
_BATCHES_PER_EPOCH = 48
_BATCH_SIZES = (16, 512)
_INTERRUPTED = "Training interrupted by user"


def train_network(perceptron: type, settings: Any, X: NDArray[Any], Y: NDArray[Any]) -> Layers:
    """Fit an `MLPClassifier` or `MLPRegressor` with the hyperparameters of estimator `settings`."""
    batch_size = min(len(X), int(np.clip(len(X) // _BATCHES_PER_EPOCH, *_BATCH_SIZES)))
    model = perceptron(
        hidden_layer_sizes=settings.hidden_layer_sizes,
        # scikit-learn divides alpha by the batch size. A prior should fade with the data instead.
        alpha=settings.weight_decay * batch_size / len(X),
        batch_size=batch_size,
        random_state=settings.random_state,
        n_iter_no_change=settings.epochs,
        warm_start=True,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        # scikit-learn swallows Ctrl-C, and would return a half-trained model.
        warnings.filterwarnings("error", _INTERRUPTED)
        try:
            for share, rate in _STAGES:
                epochs = max(1, round(share * settings.epochs))
                model.set_params(max_iter=epochs, learning_rate_init=rate)
                model.fit(X.astype(np.float32), Y)
        except UserWarning as warning:
            if _INTERRUPTED in str(warning):
                raise KeyboardInterrupt from None
            raise
    return list(zip(model.coefs_, model.intercepts_, strict=True))


def run_network(layers: Layers, X: NDArray[Any]) -> NDArray[np.float64]:
    """The last layer's output, before any activation."""
    values = np.asarray(X, dtype=np.float64)
    for weights, biases in layers[:-1]:
        values = np.maximum(values @ weights + biases, 0)
    weights, biases = layers[-1]
    return values @ weights + biases
