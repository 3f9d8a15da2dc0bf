"""The radar in a cell, and its detections. Their statistics are checked by `isac-gym validate`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import isac_gym
from isac_gym import Config
from isac_gym.bench.radar import RadarBench
from isac_gym.metrics import DETECTION_METRICS, METRICS
from isac_gym.phy.radar.cfar import threshold_factors
from isac_gym.phy.radar.detection import detect
from isac_gym.scene import CLUTTER, TARGET
from isac_gym.simulation import record_scenarios, sample_scenarios
from isac_gym.simulation.runs import build_cell
from isac_gym.simulation.simulator import simulator_for

Z = (0.3, 0.5, 0.2, 20, 50e-9, 900, 80e6, 40)


def detected(*reflectors, waveform="ofdm", **settings):
    radar = RadarBench(waveform, stride=4, detection=True, false_alarm_rate=1e-6, **settings)
    return radar.measure(radar.listen(reflectors, key=0))


def means(z, cells=12, **settings):
    """Each waveform's mean metrics, and its mean scores."""
    recording = record_scenarios([z] * cells, range(cells), Config(detection=True, **settings))
    metrics = dict(
        zip(recording.config.metric_names, recording.metrics.mean(axis=(0, 1)).T, strict=True)
    )
    return metrics, recording.scores.mean(axis=(0, 1))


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
    assert threshold_factors(1e-3)[1] == pytest.approx(999)


def test_an_array_separates_targets_that_share_a_bin_and_reports_no_sidelobe():
    result = detected((3, 10, 0.2, TARGET, 0.3), (1, 10.1, 0.2, TARGET, 2.5), array_elements=8)
    assert (result["detection_probability"], result["false_alarm_rate"]) == (1, 0)
    assert result["angle_error_deg"] < 5


@pytest.mark.parametrize("elements", [2, 3, 4, 5, 8, 64])
def test_every_array_finds_a_lone_target_once_at_every_bearing(elements):
    for bearing in np.linspace(-np.pi, np.pi, 16, endpoint=False):
        result = detected((0.3 / elements**0.5, 10, 0.2, TARGET, bearing), array_elements=elements)
        assert (result["detection_probability"], result["false_alarm_rate"]) == (1, 0), bearing


def test_the_detector_reads_no_truth():
    radar = RadarBench("ofdm", stride=4, detection=True, array_elements=8)
    seen = radar.listen([(1, 10, 0.2, TARGET, 0.3), (1, 20, -0.1, TARGET, 2)], key=0)
    truths = ("reflectors", "phases", "own", "point_map")
    blind = seen._replace(**{name: np.zeros_like(getattr(seen, name)) for name in truths})
    assert len(radar.detect(seen)) >= 2
    assert radar.detect(blind).tobytes() == radar.detect(seen).tobytes()


def test_the_detector_refuses_another_radars_dwell():
    own, other = (RadarBench("ofdm", detection=True, radar_pulses=n) for n in (32, 256))
    with pytest.raises(ValueError, match="this radar's own"):
        detect(other.radar, own.transceiver.detector, own.listen([], key=0))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.floats(5, 25), st.floats(-0.5, 0.5), st.floats(-np.pi, np.pi), st.sampled_from([1, 8]))
def test_a_strong_chirp_echo_is_not_found_again_in_its_sidelobes(delay, turns, bearing, elements):
    # With no window, its sidelobes in range, Doppler and bearing stand 20 dB above the noise.
    target = (0.7 / elements**0.5, delay, turns, TARGET, bearing)
    result = detected(target, waveform="fmcw", array_elements=elements, radar_window="none")
    # Dozens of them cross the threshold, and noise lifts one above its envelope now and then.
    cells = 32 * 48 * (12 if elements > 1 else 1)
    assert result["detection_probability"] == 1 and result["false_alarm_rate"] * cells <= 1


def test_the_radar_knows_the_size_of_its_own_errors():
    radar, ratios = RadarBench("ofdm", stride=50, detection=True, array_elements=8), []
    for key, (delay, turns, bearing) in enumerate(
        np.random.default_rng(0).uniform(-0.5, 0.5, (200, 3))
    ):
        seen = radar.listen([(0.1, 14 + delay, turns / 2, TARGET, 6 * bearing)], key)
        found, truth = radar.detect(seen)[0], seen.reflectors[0]
        ratios.append(
            [
                (found["range_m"] - truth["delay_s"] * 299_792_458 / 2) / found["range_sd_m"],
                (found["radial_speed_mps"] - truth["doppler_hz"] * radar.radar.wavelength_m / 2)
                / found["speed_sd_mps"],
                (found["bearing_rad"] - truth["bearing_rad"]) / found["bearing_sd_rad"],
            ]
        )
    np.testing.assert_allclose(np.sqrt(np.mean(np.square(ratios), axis=0)), 1, atol=0.2)


def test_no_score_rises_as_targets_crowd_in():
    metrics, scores = zip(*(means(Z, 6, num_users=users) for users in (6, 30, 300)), strict=True)
    assert (np.diff([each["detection_probability"] for each in metrics], axis=0) < 0).all()
    sensing, communication, joint = np.diff(scores, axis=0).T
    assert (sensing < 0).all() and (joint <= 0).all()
    # A link does not depend on the number of users, so this one moves only by chance.
    assert communication.max() < 0.05


def test_sensing_falls_with_the_snr_and_with_the_radius():
    # All these SNRs are QPSK's.
    by_snr = [means((*Z[:3], snr_db, *Z[4:])) for snr_db in (3, -7, -17)]
    by_radius = [means(Z, 4, cell_radius_m=radius) for radius in (150, 400, 1500)]
    for metrics, _ in (zip(*by_snr, strict=True), zip(*by_radius, strict=True)):
        assert (np.diff([each["detection_probability"] for each in metrics], axis=0) < 0).all()
    assert (np.diff([scores[:, 0] for _, scores in by_snr], axis=0) < 0).all()


def test_clutter_follows_the_area():
    counts = [
        (build_cell(Z, 0, Config(cell_radius_m=radius)).scene.reflectors["kind"] == CLUTTER).sum()
        for radius in (150, 300)
    ]
    assert counts == [16, 64]


def test_the_sensing_share_trades_rate_for_detection_only_with_an_array():
    z = (*Z[:3], 0, *Z[4:])
    low, high = (means(z, array_elements=8, sensing_share=share)[0] for share in (0.05, 0.9))
    assert (low["spectral_efficiency"] > high["spectral_efficiency"]).all()
    assert (low["detection_probability"] < high["detection_probability"]).all()
    low, high = (means(z, 1, sensing_share=share)[1] for share in (0, 1))
    np.testing.assert_array_equal(low, high)
    all_sensing = means(z, 1, array_elements=8, sensing_share=1)[0]
    assert (all_sensing["outage"] == 1).all() and np.isfinite(list(all_sensing.values())).all()


def test_eight_elements_find_nine_in_ten_vehicles_outside_the_clutter_notch():
    config = Config(array_elements=8, cancel_clutter=True, detection=True)
    simulator, found = simulator_for(config), []
    for seed, z in enumerate(sample_scenarios(range(20))):
        scene = build_cell((*z[:3], 20, *z[4:6], 100e6, z[7]), seed, config).scene
        users, intervals = (
            scene.reflectors[0, 0, :30],
            [simulator.run(scene, 0, w) for w in range(5)],
        )
        # The notch is the Doppler filter's main lobe.
        notch_mps = intervals[0].metrics[METRICS.index("velocity_resolution_mps")] / 2
        clear = (users["kind"] == TARGET) & (
            abs(users["doppler_hz"]) * 299_792_458 / 28e9 / 2 > notch_mps
        )
        found.append([each.sightings["detected"][0, clear] for each in intervals])
    assert (np.hstack(found).mean(axis=1) > 0.9).all()
