import numpy as np
import pytest
from filterpy.kalman import ExtendedKalmanFilter
from scipy.differentiate import jacobian
from scipy.stats import chi2, multivariate_normal

from isac_gym.numerics.jit import kernel
from isac_gym.services import kalman

T, ACCELERATION, CROSSING = 0.1, 3.0, 6.0
SD = np.array([0.3, 0.03, 0.1])


def polar(cartesian):
    x, y, east, north = cartesian
    r = np.hypot(x, y)
    return np.array([r, np.arctan2(y, x), (x * east + y * north) / r, (x * north - y * east) / r])


def cartesian(state):
    r, bearing, away, across = state
    cos, sin = np.cos(bearing), np.sin(bearing)
    return np.array([r * cos, r * sin, away * cos - across * sin, away * sin + across * cos])


def moved(state, acceleration):
    x, y, east, north = state
    ax, ay, blur_x, blur_y = acceleration
    return np.array(
        np.broadcast_arrays(
            x + east * T + (ax + blur_x) * T**2 / 2,
            y + north * T + (ay + blur_y) * T**2 / 2,
            east + ax * T,
            north + ay * T,
        )
    )


def fly(rng, steps, bearing):
    """A target that moves as the filter assumes: its polar states, and noisy echoes of them."""
    state = cartesian([rng.uniform(60, 140), bearing, rng.normal(0, 6), rng.normal(0, CROSSING)])
    truth = []
    for _ in range(steps):
        truth.append(polar(state))
        state = moved(state, rng.normal(0, ACCELERATION, 4))
    measured = (np.array(truth)[:, :3] + rng.normal(0, SD, (steps, 3))) * (1, 1, -1)
    rows = np.column_stack([measured, np.tile(SD, (steps, 1))]).astype(np.float32)
    return np.array(truth), rows.view(kalman.ECHO)[:, 0]


@kernel
def follow(echoes, detected):
    means, covariances = np.zeros((len(echoes), 4)), np.zeros((len(echoes), 4, 4))
    mean, covariance = np.zeros(4), np.zeros((4, 4))
    kalman.initiate(mean, covariance, echoes[0], CROSSING)
    for step in range(1, len(echoes)):
        kalman.predict(mean, covariance, T, ACCELERATION)
        if detected[step]:
            kalman.update(mean, covariance, echoes[step])
        for row in range(4):
            means[step, row] = mean[row]
            for column in range(4):
                covariances[step, row, column] = covariance[row, column]
    return means, covariances


def measurement(echo):
    return np.array([echo["range_m"], echo["bearing_rad"], -echo["radial_speed_mps"]], float)


def test_errors_are_as_large_as_the_covariance_says():
    rng, runs, nees = np.random.default_rng(0), 300, []
    for _ in range(runs):
        # Some cross the bearing at which angles wrap.
        truth, echoes = fly(rng, 30, np.pi + rng.normal(0, 0.2))
        means, covariances = follow(echoes, rng.random(30) < 0.6)
        errors = (means - truth)[[3, 29]]
        errors[:, 1] = np.angle(np.exp(1j * errors[:, 1]))
        nees.append(
            [e @ np.linalg.solve(p, e) for e, p in zip(errors, covariances[[3, 29]], strict=True)]
        )
    low, high = chi2.interval(0.999, 4 * runs)
    for total in np.sum(nees, axis=0):
        assert low < total < high


def test_it_agrees_with_filterpy_given_numerical_jacobians():
    rng = np.random.default_rng(1)
    _, echoes = fly(rng, 20, 0.7)
    detected = rng.random(20) < 0.7
    means, covariances = follow(echoes, detected)

    theirs, h = ExtendedKalmanFilter(4, 3), np.eye(3, 4)
    theirs.x, theirs.P = np.append(measurement(echoes[0]), 0), np.diag([*SD, CROSSING]) ** 2
    theirs.R = np.diag(SD**2)

    def transition(both):
        return polar(moved(cartesian(both[:4]), both[4:]))

    for step in range(1, 20):
        at = np.append(theirs.x, np.zeros(4))
        slopes = jacobian(transition, at, initial_step=0.01, maxiter=2).df
        theirs.F, theirs.Q = slopes[:, :4], ACCELERATION**2 * slopes[:, 4:] @ slopes[:, 4:].T
        theirs.predict()
        theirs.x = transition(at)
        if detected[step]:
            theirs.update(measurement(echoes[step]), lambda x: h, lambda x: h @ x)
        np.testing.assert_allclose(means[step], theirs.x, rtol=1e-5, atol=1e-6)
        np.testing.assert_allclose(covariances[step], theirs.P, rtol=1e-4, atol=1e-8)


def test_the_misfit_is_the_gaussian_likelihood_inside_the_gate():
    rng = np.random.default_rng(2)
    root, mean = rng.normal(size=(4, 4)), np.array([80, 1, 3, 2.0])
    covariance = root @ root.T
    echo = np.array([(81, 1.4, -2, *SD)], kalman.ECHO)[0]
    spread, miss = covariance[:3, :3] + np.diag(SD**2), measurement(echo) - mean[:3]
    expected = -2 * multivariate_normal.logpdf(miss, cov=spread) - 3 * np.log(2 * np.pi)
    distance = miss @ np.linalg.solve(spread, miss)
    assert kalman.misfit(mean, covariance, echo, 1.01 * distance) == pytest.approx(expected, 1e-5)
    assert kalman.misfit(mean, covariance, echo, 0.99 * distance) == np.inf
