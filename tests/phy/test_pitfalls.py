"""Faults that users have met in other simulators. The smallest grid is in the contract suite."""

import numpy as np
import pytest

import isac_gym
from isac_gym import Cell, Config, Grid, Scenario, measure_ber
from isac_gym.bench.fading import Channel
from isac_gym.bench.link import NOISELESS_DB, Link
from isac_gym.bench.validation.ber import awgn_curve
from isac_gym.bench.validation.channel import spread_curve
from isac_gym.bench.validation.trial import Trial, mean
from isac_gym.config.config import BUILT_IN_WAVEFORMS, CHANNELS
from isac_gym.scene import PATH
from isac_gym.simulation.runs import build_cell

DATA_WAVEFORMS = ("ofdm", "ocdm", "otfs", "sc", "afdm")
Z = {
    "rho_s": 0,
    "rho_c": 1,
    "rho_sc": 0,
    "snr_db": 15,
    "delay_spread_s": 60e-9,
    "doppler_spread_hz": 1500,
    "bandwidth_hz": 10e6,
    "speed_mps": 30,
}


@pytest.fixture
def trial():
    return Trial(np.random.default_rng(0), quick=True)


def paths(*rays):
    """From (gain, delay in samples, Doppler in subcarriers), for a bandwidth of 1 MHz."""
    return np.array([(g, d / 1e6, f * 1e6 / Grid.samples, abs(g) ** 2) for g, d, f in rays], PATH)


@pytest.mark.parametrize("waveform", BUILT_IN_WAVEFORMS)
@pytest.mark.parametrize(("bandwidth_hz", "occupied"), [(1e5, 64), (20e6, 32), (2e9, 16)])
def test_snr_and_awgn_ber_hold_at_any_bandwidth_and_oversampling(
    trial, waveform, bandwidth_hz, occupied
):
    grid = Grid(samples=64, occupied=occupied, blocks=16)
    assert not awgn_curve(trial, "", waveform, "qpsk", grid, "one-tap", bandwidth_hz).missed.any()

    link, powers = Link(waveform, grid=grid), []
    for key in trial.keys(300):
        signal = link.sent(key).received
        noise = link.capture(paths((1, 0, 0)), 7, bandwidth_hz, key).received - signal
        in_band = np.fft.fft([signal, noise], axis=1)[:, np.arange(occupied) - occupied // 2]
        powers.append(np.mean(abs(in_band) ** 2, axis=(1, 2)))
    signal, noise = np.sum(powers, axis=0)
    assert 10 * np.log10(signal / noise) == pytest.approx(7, abs=0.25)


@pytest.mark.parametrize(
    ("field", "wanted", "unit"), [("delay_spread_s", 50, 1e-9), ("doppler_spread_hz", 1000, 1)]
)
def test_spreads_equal_the_request_with_no_stray_root_two(field, wanted, unit):
    curve = spread_curve(Trial(np.random.default_rng(0)), "TDL-C", field, (wanted,), unit)
    assert not curve.missed.any()
    assert curve.tolerance < 1 - 0.5**0.5


@pytest.mark.parametrize("waveform", DATA_WAVEFORMS)
def test_errors_without_noise_appear_only_beyond_the_prefix(waveform):
    def ber(delay, cp):
        link = Link(waveform, "64qam", grid=Grid(cp=cp))
        return link.send(paths((0.8, 0, 0), (0.6j, delay, 0))[None], NOISELESS_DB, 1e6, 0).ber

    assert ber(16, cp=16) == ber(15.5, cp=16) == ber(40, cp=40) == 0
    assert ber(40, cp=16) > 0.01


@pytest.mark.parametrize("equalizer", ["one-tap", "lmmse", "ep"])
@pytest.mark.parametrize(
    "changes",
    [{}, {"snr_db": 0}, {"doppler_spread_hz": 0}, {"delay_spread_s": 1e-6, "snr_db": 30}],
    ids=["typical", "noisy", "still", "beyond the prefix"],
)
def test_perfect_csi_is_never_worse_on_average(changes, equalizer):
    perfect, pilots = (
        isac_gym.simulate(
            Z | changes, config=Config(waveforms=BUILT_IN_WAVEFORMS, csi=csi, equalizer=equalizer)
        ).metrics
        for csi in ("perfect", "pilots")
    )
    assert (perfect["spectral_efficiency"] >= pilots["spectral_efficiency"]).all()
    assert (perfect["ber"] <= pilots["ber"]).all()


@pytest.mark.parametrize(
    ("field", "value", "allowed"),
    [("delay_spread_s", 100, "0 to 5e-06 s"), ("bandwidth_hz", 20, r"100000 to 2e\+09 Hz")],
)
def test_a_value_in_the_wrong_unit_is_refused(field, value, allowed):
    with pytest.raises(ValueError, match=f"{field}.*{allowed}"):
        Scenario(**Z | {field: value})
    with pytest.raises(ValueError, match=f"{field}.*{allowed}"):
        measure_ber("ofdm", **{field: value})


@pytest.mark.parametrize("profile", CHANNELS)
def test_mean_gain_is_one_and_draws_still_fade(profile):
    config = Config(num_users=2000, channel=profile, los_channel=profile)
    in_cell = build_cell(Z, 0, config).scene.paths[0, 0]
    on_bench = Channel(profile, max_doppler_hz=100).draw(np.random.default_rng(0), 2000)
    for drawn in (in_cell, on_bench):
        gains = abs(drawn["gain"].sum(axis=1)) ** 2
        estimate = mean(gains)
        assert estimate.value == pytest.approx(1, abs=5 * estimate.standard_error)
        # Rayleigh fading has a deviation of 1, and these Rician profiles about 0.45.
        assert gains.std() == pytest.approx(0.45 if profile in CHANNELS[3:5] else 1, rel=0.15)


def test_scaling_signal_and_noise_together_changes_nothing():
    def metrics(scale):
        rays = [(scale, 0, 0), (0.5j * scale, 130e-9, 700), (-0.3 * scale, 410e-9, -900)]
        cell = Cell.from_paths([rays], bandwidth_hz=20e6, snr_db=14)
        return list(isac_gym.simulate(cell).metrics.values())

    np.testing.assert_allclose(metrics(1e-6), metrics(1), rtol=1e-6)


@pytest.mark.parametrize("equalizer", ["one-tap", "lmmse", "ep"])
@pytest.mark.parametrize("csi", ["perfect", "pilots"])
def test_otfs_does_as_well_off_the_delay_doppler_grid_as_on_it(csi, equalizer):
    def bits(delays, doppler_bins):
        dopplers = np.array(doppler_bins) * Grid.samples / (Grid.blocks * (Grid.samples + Grid.cp))
        rays = paths(*zip((0.8, 0.5j, 0.3), delays, dopplers, strict=True))
        return Link("otfs", "16qam", csi, equalizer=equalizer).send(rays[None], 30, 1e6, 0)[1]

    on_grid, off_grid = bits((0, 3, 6), (0, -2, 1)), bits((0, 2.5, 6.3), (0.37, -1.5, 0.63))
    assert off_grid > 0.98 * on_grid > 3
