"""The cell against eqs. 7 to 11, written out plainly here."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isac_gym import Config, Scenario
from isac_gym.cell import Cells
from isac_gym.cell.tables import MAX_TAPS
from isac_gym.scene import TARGET
from isac_gym.simulation import episode_seeds
from isac_gym.simulation.runs import build_cell


def descriptors(cells, index=0):
    paths, users = cells.scene.paths[index, 0, :, :MAX_TAPS], cells.users[index]
    p = paths["power"] / paths["power"].sum(axis=1, keepdims=True)

    def spread(x):
        return np.sqrt((p * (x - (p * x).sum(axis=1, keepdims=True)) ** 2).sum(axis=1)).mean()

    snr_db = 10 * np.log10(users["snr"].mean())
    return [
        snr_db,
        spread(paths["delay_s"]) * 1e9,
        spread(paths["doppler_hz"]),
        users["speed_mps"].mean(),
    ]


def stated(z):
    return [z[3], z[4] * 1e9, z[5], z[7]]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.floats(-30, 60),
    st.floats(0, 5e-6),
    st.floats(0, 5e4),
    st.floats(0, 200),
    st.integers(1, 40),
    st.integers(0, 2**64 - 1),
)
def test_a_cell_built_from_z_has_those_descriptors(snr_db, delay_s, doppler_hz, speed, users, seed):
    z = Scenario(0.2, 0.5, 0.3, snr_db, delay_s, doppler_hz, 4e7, speed)
    cells = build_cell(z, seed, Config(num_users=users))
    np.testing.assert_allclose(descriptors(cells), stated(np.array(z)), rtol=1e-6, atol=1e-4)


@pytest.mark.parametrize(
    ("shares", "users", "counts"),
    [
        ((0.2, 0.5, 0.3), 30, [6, 15, 9]),
        ((0.33,) * 3, 10, [4, 3, 3]),
        ((0.14, 0.38, 0.48), 10, [1, 4, 5]),
    ],
)
def test_classes_round_by_largest_remainder(shares, users, counts):
    cells = build_cell((*shares, 15, 5e-8, 500, 2e7, 10), 0, Config(num_users=users))
    assert np.bincount(cells.users[0]["service"]).tolist() == counts


def test_an_empty_class_gets_one_probe():
    sensing, talking = (
        build_cell((*s, 15, 5e-8, 500, 2e7, 10), 0, Config()) for s in np.eye(3)[:2]
    )
    assert (sensing.scene.snr > 0).sum() == 1
    assert (talking.scene.reflectors["kind"] == TARGET).sum() == 1


def test_moving_cells_stay_in_range_and_z_follows_their_users():
    config, count = Config(), 60
    cells = Cells(config, count)
    cells.start(episode_seeds(0, count))
    history, snr_spreads = [], []
    for _ in range(100):
        before = cells.users.copy()
        cells.advance(0, count)
        history.append(cells.scene.scenarios.copy())
        snr_spreads.append(np.std(10 * np.log10(cells.users["snr"]), axis=1))
    assert np.hypot(cells.users["x_m"], cells.users["y_m"]).max() <= config.cell_radius_m
    moved = np.hypot(cells.users["x_m"] - before["x_m"], cells.users["y_m"] - before["y_m"])
    assert np.isclose(moved, before["speed_mps"] * config.interval_s).mean() > 0.95
    for index, z in enumerate(cells.scene.scenarios):
        np.testing.assert_allclose(descriptors(cells, index), stated(z), rtol=1e-6, atol=1e-6)
        np.testing.assert_allclose(
            np.bincount(cells.users[index]["service"], minlength=3), z[:3] * 30
        )
    history = np.array(history)
    for field, name in [
        (3, "snr_db"),
        (4, "delay_spread_s"),
        (6, "bandwidth_hz"),
        (7, "speed_mps"),
    ]:
        low, high = getattr(config.ranges, name)
        assert low <= history[..., field].min() and history[..., field].max() <= high
        assert np.median(np.ptp(history[..., field], axis=0)) > 0.05 * (high - low)
    assert np.median(np.ptp(history[..., 0], axis=0)) > 0.3
    assert 3 < np.mean(snr_spreads) < 5
    assert np.corrcoef(history[..., 5].ravel(), history[..., 7].ravel())[0, 1] < 0.9


def test_fading_has_unit_mean_gain_and_is_redrawn():
    cells = Cells(Config(num_users=2000))
    cells.start(episode_seeds(0, 1), np.array([[0, 1, 0, 15, 5e-8, 1500, 2e7, 25.0]]))
    first = cells.scene.paths["gain"][0, 0].sum(axis=1)
    cells.advance()
    second = cells.scene.paths["gain"][0, 0].sum(axis=1)
    assert np.mean(np.abs(first) ** 2) == pytest.approx(1, abs=4 / 2000**0.5)
    assert np.std(np.abs(first) ** 2) > 0.7
    assert abs(np.vdot(first, second)) / 2000 < 4 / 2000**0.5
