"""The records of users and targets, and the samples behind them."""

import numpy as np
import pytest

from isac_gym import Config, simulate
from isac_gym.simulation import signals, view_scenario
from isac_gym.simulation.runs import build_cell
from isac_gym.simulation.simulator import simulator_for

Z = (0.3, 0.4, 0.3, 12, 80e-9, 900, 60e6, 25)


@pytest.mark.parametrize("frames", [1, 3])
def test_metrics_are_summaries_of_the_records(frames):
    config = Config(detection=True, frames_per_step=frames)
    out, classes = simulate(Z, 1, config), view_scenario(Z, 1, config).classes
    for name in ("ber", "spectral_efficiency"):
        assert (np.isnan(out.links[name]) == (classes == 0)).all()
        np.testing.assert_allclose(np.nanmean(out.links[name], axis=1), out.metrics[name])
    served = out.links["served"].sum(axis=1) / (classes != 0).sum()
    np.testing.assert_allclose(1 - served, out.metrics["outage"])
    clutter_db, detected = out.targets["clutter_db"], out.targets["detected"]
    assert (np.isnan(clutter_db) == (classes == 1)).all()
    np.testing.assert_allclose(np.nanmean(clutter_db, axis=1), out.metrics["clutter_db"])
    assert detected.shape == (5, 30) and detected.any() and not detected[:, classes == 1].any()
    assert (np.isnan(out.targets["range_error_m"]) == ~detected).all()
    if frames == 1:
        found = detected.sum(axis=1) / (classes != 1).sum()
        np.testing.assert_allclose(found, out.metrics["detection_probability"])


def test_signals_are_the_samples_that_the_step_counted():
    out = simulate(Z, 2, Config(waveforms="otfs"))
    user = int(np.flatnonzero(out.links["bits_per_symbol"][0] == 2)[-1])
    seen = signals(Z, "otfs", 2, user=user)
    wrong = [
        np.sign(part(seen.equalised)) != np.sign(part(seen.symbols)) for part in (np.real, np.imag)
    ]
    assert 0 < np.mean(wrong) == pytest.approx(out.links["ber"][0, user])
    assert seen.radar_map.shape == (len(seen.ranges_m), len(seen.speeds_mps))


def test_a_user_without_a_link_has_no_frame():
    with pytest.raises(ValueError, match="user 0 only senses"):
        signals(Z, "ofdm", user=0)


@pytest.mark.parametrize("users", [5, 400], ids=["all noise is kept", "too much to keep"])
def test_sharing_noise_between_waveforms_changes_no_bit(users):
    config = Config(num_users=users, array_elements=3, waveforms=("ofdm(cp=32)", "otfs", "sc"))
    scene, simulator = build_cell(Z, 0, config).scene, simulator_for(config)
    alone = [simulator.run(scene, 0, waveform).metrics for waveform in range(3)]
    np.testing.assert_array_equal(simulator.play_all(scene)[0], alone)
