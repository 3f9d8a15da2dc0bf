import numpy as np
import pytest

from isac_gym import Config
from isac_gym.cell.propagation import path_loss_db
from isac_gym.simulation.runs import build_cell


@pytest.mark.parametrize("carrier_hz", [0.9e9, 5.9e9, 28e9])
def test_the_slope_steepens_at_the_breakpoint_without_a_jump(carrier_hz):
    def loss_db(distance_m):
        return path_loss_db(distance_m, carrier_hz, True, 0.0)

    def slope(near_m, far_m):
        decades = np.log10(np.hypot(far_m, 8.5) / np.hypot(near_m, 8.5))
        return (loss_db(far_m) - loss_db(near_m)) / decades

    breakpoint_m = 18 * carrier_hz / 299_792_458
    assert slope(10, 0.999 * breakpoint_m) == pytest.approx(21)
    assert slope(1.001 * breakpoint_m, 3000) == pytest.approx(40)
    assert loss_db(1.001 * breakpoint_m) == pytest.approx(loss_db(0.999 * breakpoint_m), abs=0.03)


def test_a_user_within_18_m_has_a_line_of_sight():
    config = Config(num_users=300, cell_radius_m=40)
    users = build_cell((0, 1, 0, 20, 50e-9, 600, 20e6, 10), 0, config).users[0]
    near = np.hypot(users["x_m"], users["y_m"]) <= 18
    assert near.any() and users["line_of_sight"][near].all()
    assert not users["line_of_sight"][~near].all()
