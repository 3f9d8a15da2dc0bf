"""An extended Kalman filter for one target that moves at a nearly constant velocity.

Its state is polar: range, bearing, and the speeds away from the mast and across the line of sight.
A detection measures the first three directly. A small array's error is a long, thin arc, which an
ellipse in these coordinates fits and one in x and y does not.
"""

import math

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.scalars import wrapped
from isac_gym.scene import Record

RANGE, BEARING, RECEDING, CROSSING = range(4)
#: What the tracker is told of a detection. Its speed is towards the mast.
ECHO = np.dtype(
    [
        (name, "f4")
        for name in (
            *("range_m", "bearing_rad", "radial_speed_mps"),
            *("range_sd_m", "bearing_sd_rad", "speed_sd_mps"),
        )
    ]
)
#: The bearing of a target nearer than this would turn too fast to linearise.
_NEAREST_M = 0.1
Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]


@inline
def _measured(echo: Record, axis: int) -> tuple[float, float]:
    """The value and the variance."""
    if axis == RANGE:
        return np.float64(echo["range_m"]), np.float64(echo["range_sd_m"]) ** 2
    if axis == BEARING:
        return np.float64(echo["bearing_rad"]), np.float64(echo["bearing_sd_rad"]) ** 2
    return -np.float64(echo["radial_speed_mps"]), np.float64(echo["speed_sd_mps"]) ** 2


@inline
def _innovation(mean: Vector, covariance: Matrix, echo: Record, axis: int) -> tuple[float, float]:
    value, variance = _measured(echo, axis)
    miss = value - mean[axis]
    if axis == BEARING:
        miss = wrapped(miss, 2 * math.pi)
    return miss, covariance[axis, axis] + variance


@stage
def initiate(mean: Vector, covariance: Matrix, echo: Record, crossing_sd_mps: float) -> None:
    for row in range(4):
        for column in range(4):
            covariance[row, column] = 0.0
    for axis in range(3):
        mean[axis], covariance[axis, axis] = _measured(echo, axis)
    mean[CROSSING], covariance[CROSSING, CROSSING] = 0.0, crossing_sd_mps**2


@stage
def predict(mean: Vector, covariance: Matrix, elapsed_s: float, acceleration_mps2: float) -> None:
    """Move in a straight line, with an unknown acceleration."""
    t, receding, crossing = elapsed_s, mean[RECEDING], mean[CROSSING]
    along, across = mean[RANGE] + receding * t, crossing * t
    turn = math.atan2(across, along)
    r, cos, sin = max(math.hypot(along, across), _NEAREST_M), math.cos(turn), math.sin(turn)
    receding, crossing = cos * receding + sin * crossing, cos * crossing - sin * receding
    mean[RANGE], mean[RECEDING], mean[CROSSING] = r, receding, crossing
    mean[BEARING] += turn
    # F P F', by applying the Jacobian F to each row and then to each column.
    for row in range(4):
        _perturb(covariance[row], mean, cos, sin, t)
    for column in range(4):
        _perturb(covariance[:, column], mean, cos, sin, t)
    # The push may come at either end of the interval, so as much again blurs the position alone.
    reach, swing = t * t / 2, t * t / (2 * r)
    for push in (
        (reach, 0.0, t, 0.0),
        (reach, 0.0, 0.0, 0.0),
        (0.0, swing, crossing * swing, t - receding * swing),
        (0.0, swing, crossing * swing, -receding * swing),
    ):
        for row in range(4):
            for column in range(4):
                covariance[row, column] += acceleration_mps2**2 * push[row] * push[column]


@inline
def _perturb(change: Vector, moved: Vector, cos: float, sin: float, t: float) -> None:
    """Turn a small change in the state before a move into the change after it."""
    receding, crossing = change[RECEDING], change[CROSSING]
    along, across = change[RANGE] + receding * t, crossing * t
    turn = (cos * across - sin * along) / moved[RANGE]
    change[RANGE] = cos * along + sin * across
    change[BEARING] += turn
    change[RECEDING] = cos * receding + sin * crossing + moved[CROSSING] * turn
    change[CROSSING] = cos * crossing - sin * receding - moved[RECEDING] * turn


@inline
def misfit(mean: Vector, covariance: Matrix, echo: Record, gate: float) -> float:
    """Twice the echo's negative log-likelihood, less a constant. Infinite outside the gate.

    `gate` bounds the squared Mahalanobis distance, which is summed one axis at a time.
    """
    a, aa = _innovation(mean, covariance, echo, RANGE)
    if a * a > gate * aa:
        return math.inf
    b, bb = _innovation(mean, covariance, echo, BEARING)
    c, cc = _innovation(mean, covariance, echo, RECEDING)
    ab, ac = covariance[RANGE, BEARING], covariance[RANGE, RECEDING]
    b, bb, c, cc = b - ab / aa * a, bb - ab / aa * ab, c - ac / aa * a, cc - ac / aa * ac
    bc = covariance[BEARING, RECEDING] - ab / aa * ac
    c, cc = c - bc / bb * b, cc - bc / bb * bc
    distance = a * a / aa + b * b / bb + c * c / cc
    return distance + math.log(aa * bb * cc) if distance <= gate else math.inf


@stage
def update(mean: Vector, covariance: Matrix, echo: Record) -> None:
    """The three errors of a detection are independent, so each is a scalar update."""
    for axis in range(3):
        miss, variance = _innovation(mean, covariance, echo, axis)
        line = covariance[axis]
        link = (line[0], line[1], line[2], line[3])
        for row in range(4):
            mean[row] += link[row] / variance * miss
            for column in range(4):
                covariance[row, column] -= link[row] * link[column] / variance


@inline
def position_m(mean: Vector) -> tuple[float, float]:
    return mean[RANGE] * math.cos(mean[BEARING]), mean[RANGE] * math.sin(mean[BEARING])


@inline
def expected_error_m(mean: Vector, covariance: Matrix) -> float:
    """The RMS error in position, by the filter's own account."""
    return math.sqrt(covariance[RANGE, RANGE] + mean[RANGE] ** 2 * covariance[BEARING, BEARING])
