"""The three scores of eqs. 25 to 27."""

import math

import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.config.calibration import LOG_SCALED, SCORE_METRICS
from isac_gym.metrics import METRICS, OBJECTIVES
from isac_gym.numerics.jit import kernel

_TERM = np.dtype(
    [
        ("score", "i8"),
        ("metric", "i8"),
        ("log", "i8"),
        ("weight", "f8"),
        ("worst", "f8"),
        ("best", "f8"),
    ]
)
_SERVED_BER, _OUTAGE = METRICS.index("served_ber"), METRICS.index("outage")
_JOINT = OBJECTIVES.index("joint")


class Scorer:
    """A config's map from metrics, (..., M) in the order of `config.metric_names`, to scores."""

    def __init__(self, config: Config) -> None:
        self._objective = config.objective
        self._metric_names = config.metric_names
        terms = []
        for score, names in enumerate(SCORE_METRICS):
            total = sum(getattr(config.calibration, name).weight for name in names)
            for name in names:
                weight, *ends = getattr(config.calibration, name)
                log = name in LOG_SCALED
                ends = [math.log(end) if log else end for end in ends]
                terms.append((score, METRICS.index(name), log, weight / total, *ends))
        self._terms = np.array(terms, dtype=_TERM)

    def scores(self, metrics: NDArray[np.float64]) -> NDArray[np.float64]:
        """(J_S, J_C, J_J) before demand weighting: (..., M) -> (..., 3), each in [0, 1]."""
        rows = np.ascontiguousarray(metrics, dtype=np.float64).reshape(-1, metrics.shape[-1])
        scores = np.zeros((len(rows), 3))
        if self._objective is None:
            _add_terms(rows, self._terms, scores)
        else:
            returned = self._objective(dict(zip(self._metric_names, rows.T.copy(), strict=True)))
            if not hasattr(returned, "__len__") or len(returned) != 3:
                raise ValueError("objective must return (sensing, communication, joint) scores")
            scores[:, 0], scores[:, 1], scores[:, 2] = returned
            outside = ~((scores >= 0) & (scores <= 1))
            if outside.any():
                raise ValueError(
                    f"objective must return scores in [0, 1]; got {scores[outside][0]}"
                )
        return scores.reshape(*metrics.shape[:-1], 3)


@kernel
def _add_terms(
    metrics: NDArray[np.float64], terms: NDArray[np.void], scores: NDArray[np.float64]
) -> None:
    for row in range(len(metrics)):
        for term in terms:
            value = metrics[row, term["metric"]]
            if term["log"]:
                value = math.log(max(value, 1e-300))
            scaled = min(max((value - term["worst"]) / (term["best"] - term["worst"]), 0.0), 1.0)
            if term["metric"] == _SERVED_BER or term["score"] == _JOINT:
                # Users in outage earn no credit, or disconnecting people would pay.
                scaled *= 1 - metrics[row, _OUTAGE]
            total = scores[row, term["score"]] + term["weight"] * scaled
            scores[row, term["score"]] = min(total, 1.0)
