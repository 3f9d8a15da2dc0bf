import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isac_gym
from isac_gym import Config, Grid, dft_factors
from isac_gym.bench.fading import as_channel
from isac_gym.config.numerology import allocation, band_size
from isac_gym.phy.layout import apply, probes

FIXED = Config(subcarrier_spacing_hz=120e3, num_users=6, waveforms=("ofdm", "otfs", "fmcw", "sc"))


def z(bandwidth_hz, doppler_hz=0):
    return (0.3, 0.4, 0.3, 35, 10e-9, doppler_hz, bandwidth_hz, 10)


@given(st.floats(24, 29_000))
def test_the_subcarriers_fill_most_of_the_band_and_hold_the_allocation(fitting):
    subcarriers, samples = band_size(Grid(), 1.0, fitting)
    assert max(24, 0.87 * fitting - 12) <= subcarriers <= fitting
    assert subcarriers < samples < 2 * subcarriers
    assert min(subcarriers / 2, 111) < allocation(Grid(), subcarriers) <= subcarriers


@pytest.mark.parametrize("size", [1, 2, 4, 53, 91, 2 * 107, 629, 719])
def test_a_dft_of_any_size_has_sparse_factors(size):
    factors, vectors = dft_factors(size), probes(size)
    np.testing.assert_allclose(
        apply(factors, vectors), np.fft.fft(vectors, axis=0, norm="ortho"), atol=1e-9
    )
    assert sum(factor.nnz for factor in factors) <= size * max(54, size / 2)


@pytest.mark.parametrize(("bandwidth_hz", "subcarriers"), [(2.88e6, 24), (20e6, 156), (1e8, 768)])
def test_rate_and_resolution_are_those_of_the_whole_band(bandwidth_hz, subcarriers):
    out = isac_gym.simulate(z(bandwidth_hz), config=FIXED.replace(csi="perfect"))
    block_s = (1 + 16 / 128) / 120e3
    ofdm, _, fmcw, _ = out.metrics["throughput_bps"] * block_s / (12 / 14)
    assert ofdm == pytest.approx(6 * subcarriers, rel=0.03)
    assert 1.8 < fmcw <= 2  # It has one symbol a block, however many allocations would fit.
    # A Hann window's half-power width is 1.44 bins.
    resolution_m = 1.44 * 3e8 / (2 * subcarriers * 120e3)
    assert out.metrics["range_resolution_m"][0] == pytest.approx(resolution_m, rel=0.05)


def test_doppler_hurts_a_narrow_band_no_more_than_a_wide_one():
    narrow, wide = (isac_gym.signals(z(b, 3000), "ofdm", config=FIXED) for b in (20e6, 100e6))
    np.testing.assert_allclose(narrow.equalised, wide.equalised, atol=1e-4)
    assert wide.ranges_m[1] == pytest.approx(narrow.ranges_m[1] / 4)


def test_the_radar_sends_the_links_pilots_and_finds_its_target():
    config = FIXED.replace(waveforms=("sc(comb=true)", "sc(pilots=2)"), detection=True)
    out = isac_gym.simulate(z(60e6), config=config.replace(clutter_per_km2=0))
    assert out.metrics["papr_db"][0] > out.metrics["papr_db"][1] + 0.3
    assert (out.metrics["detection_probability"] > 0.5).all()
    assert (out.metrics["range_error_m"] < 0.5).all()


def test_a_spacing_that_does_not_suit_the_band_is_refused_before_any_step():
    with pytest.raises(ValueError, match=r"subcarrier_spacing_hz=240000 is too wide.*5e\+06"):
        Config(subcarrier_spacing_hz=240e3)
    with pytest.raises(ValueError, match="subcarrier_spacing_hz=1000 is too narrow"):
        Config(subcarrier_spacing_hz=1e3)
    with pytest.raises(ValueError, match="too wide"):
        gym.make("ISACWaveform-v0", config=FIXED).reset(options={"scenario": z(2e6)})
    with pytest.raises(ValueError, match="too wide"):
        gym.make("ISACWaveform-v0", config=FIXED, trace=np.array([z(20e6), z(2e6)]))
    with pytest.raises(ValueError, match=r"afdm.*doppler_bins"):
        gym.make("ISACWaveform-v0", config=FIXED, waveforms="afdm(doppler_bins=30)")


def test_dft_s_ofdm_is_single_carrier_with_no_roll_off():
    config = Config(waveforms=("DFT-s-OFDM", "sc(rolloff=0)"), num_users=3)
    assert config.waveform_names[0] == "dft-s-ofdm"
    for first, second in isac_gym.simulate(z(20e6), config=config).metrics.values():
        assert first == second


def test_eva_has_its_standard_delays_unless_a_spread_is_given():
    paths = as_channel("eva").draw(np.random.default_rng(0), 1)[0]
    assert paths["delay_s"][[1, -1]] == pytest.approx([30e-9, 2510e-9], rel=1e-4)
    assert as_channel("EVA", delay_spread_s=1e-7).delay_spread_s == 1e-7
