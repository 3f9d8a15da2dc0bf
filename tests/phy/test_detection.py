"""The detection metrics. Their statistics are checked by `isac-gym validate`."""

import numpy as np
import pytest

import isac_gym
from isac_gym import Config
from isac_gym.bench.radar import RadarBench
from isac_gym.metrics import DETECTION_METRICS, METRICS
from isac_gym.scene import CLUTTER, TARGET
from isac_gym.simulation.detection import threshold_factor

Z = (0.3, 0.5, 0.2, 20, 50e-9, 900, 80e6, 40)


def detected(*reflectors, **settings):
    radar = RadarBench("ofdm", stride=4, **settings)
    values = radar.detect(radar.listen(reflectors, key=0), 1e-6)
    return dict(zip(DETECTION_METRICS, values, strict=True))


def test_detection_changes_no_other_metric():
    plain, extra = (isac_gym.simulate(Z, config=Config(detection=on)) for on in (False, True))
    assert tuple(extra.metrics) == METRICS + DETECTION_METRICS
    np.testing.assert_array_equal(plain.objectives, extra.objectives)
    for name in METRICS:
        np.testing.assert_array_equal(plain.metrics[name], extra.metrics[name])


def test_strong_targets_are_found_between_bins_and_at_the_maps_edges():
    result = detected((3, 0.5, 0.13, TARGET), (3, 12.25, 0.499, TARGET), (3, 28, -0.31, TARGET))
    assert result["detection_probability"] == 1
    assert result["false_alarm_rate"] == 0
    assert result["range_error_m"] < 0.5  # A bin is 7.5 m by 3.9 m/s.
    assert result["velocity_error_mps"] < 0.2


def test_two_targets_in_one_place_are_one_detection():
    assert detected((1, 10, 0.2, TARGET), (1, 10.1, 0.2, TARGET))["detection_probability"] == 0.5


def test_clutter_hides_a_slow_target_and_raises_false_alarms_until_it_is_cancelled():
    scene = (0.5, 10, 0.025, TARGET), (3, 10, 0, CLUTTER), (3, 22, 0, CLUTTER)
    hidden, cancelled = detected(*scene), detected(*scene, cancel_clutter=True)
    assert (hidden["detection_probability"], cancelled["detection_probability"]) == (0, 1)
    assert hidden["false_alarm_rate"] > cancelled["false_alarm_rate"] == 0


def test_a_miss_reports_the_main_lobes_half_width():
    result = detected((1e-4, 10, 0.2, TARGET))
    assert result["detection_probability"] == 0
    assert result["range_error_m"] == pytest.approx(2 * 128 / 112 * 7.5, rel=0.01)


@pytest.mark.parametrize("rate", [1e-12, 0.5])
@pytest.mark.parametrize("bandwidth_hz", [1e5, 1e9])
def test_metrics_are_finite_at_the_extremes(rate, bandwidth_hz):
    config = Config(
        waveforms=("ofdm",),
        detection=True,
        false_alarm_rate=rate,
        radar_pulses=8,
        cell_radius_m=20,
        cancel_clutter=True,
        frames_per_step=2,
    )
    metrics = isac_gym.simulate((*Z[:6], bandwidth_hz, 200), config=config).metrics
    assert all(np.isfinite(metrics[name]) for name in DETECTION_METRICS)
    assert 0 <= metrics["detection_probability"] <= 1


def test_one_reference_cell_needs_the_odds_as_its_factor():
    assert threshold_factor(1, 1e-3) == pytest.approx(999)
