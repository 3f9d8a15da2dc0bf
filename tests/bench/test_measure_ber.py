import numpy as np
import pytest
from scipy.stats import norm

from isac_gym import OFDM, Cell, Grid, measure_ber
from isac_gym.bench.fading import Channel


def test_qpsk_gives_the_textbook_values():
    assert measure_ber("ofdm", "qpsk", 6, "AWGN", frames=200) == pytest.approx(0.02301, rel=0.04)
    assert measure_ber("ofdm", "QPSK", 10, "rayleigh", frames=8000) == pytest.approx(
        0.0436, rel=0.1
    )


def test_a_seed_repeats_and_another_differs():
    first, again, other = (measure_ber("otfs", snr_db=5, frames=9, seed=s) for s in (1, 1, 2))
    assert type(first) is float
    assert first == again != other


def test_objects_names_and_grids_agree():
    by_object = measure_ber(OFDM(cp=32), "16-QAM", frames=8)
    assert by_object == measure_ber("ofdm(cp=32)", "16qam", frames=8)
    assert by_object == measure_ber("ofdm", "16qam", grid=Grid(cp=32), frames=8)
    assert by_object == measure_ber("ofdm", "16qam", grid={"cp": 32}, frames=8)


def test_lmmse_lowers_the_doppler_floor():
    one_tap, lmmse = (
        measure_ber("ofdm", "16qam", 30, max_doppler_hz=6000, equalizer=equalizer, frames=32)
        for equalizer in ("one-tap", "lmmse")
    )
    assert lmmse < one_tap / 10


def test_delays_are_fractional_unless_rounded():
    for rounded in (False, True):
        channel = Channel(bandwidth_hz=20e6, whole_sample_delays=rounded)
        samples = channel.draw(np.random.default_rng(0), 1)["delay_s"] * 20e6
        assert np.allclose(samples, samples.round()) == rounded


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"waveform": "ofmd"}, "Did you mean 'ofdm'"),
        ({"waveform": "fmcw", "modulation": "16qam"}, "'fmcw' carries at most 2 bits"),
        ({"modulation": "8psk"}, "modulation must be one of qpsk, 16qam, 64qam"),
        ({"channel": "TDL-F"}, "channel must be one of AWGN, Rayleigh, TDL-A"),
        ({"snr_db": float("nan")}, "snr_db must be a number"),
        ({"snr_db": [0, 10]}, "snr_db must be a number"),
        ({"max_doppler_hz": -1}, "max_doppler_hz must be a number from 0 to 50000 Hz"),
        ({"csi": "blind"}, "csi must be one of"),
        ({"equalizer": "zf"}, "equalizer must be one of"),
        ({"grid": {"samples": 100}}, "power of two"),
        ({"frames": 0}, "frames must be an integer"),
        ({"frames": 10**12}, "frames must be an integer"),
        ({"seed": -1}, "seed must be an integer"),
        ({"speed_mps": [3, 30]}, "a setting must be one of"),
        ({"errors": 10}, "a setting must be one of"),
        ({"mcs": 3}, "a setting must be one of"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, message):
    with pytest.raises(ValueError, match=message):
        measure_ber(**{"waveform": "ofdm"} | options)


def test_own_paths_serve_as_the_channel():
    flat, notched = [(1, 0, 0)], [(1, 0, 0), (1, 1e-7, 0)]
    cells = [Cell.from_paths(p, bandwidth_hz=20e6, snr_db=0) for p in ([flat], [flat, notched])]
    alone, mixed = (measure_ber("ofdm", "qpsk", 7, cell, frames=200) for cell in cells)
    gains = abs(1 + np.exp(-2j * np.pi * 2 * np.arange(-56, 56) / 128)) ** 2 / 2
    expected = norm.sf(np.sqrt(10**0.7)), norm.sf(np.sqrt(10**0.7 * gains)).mean()
    assert (alone, mixed) == pytest.approx((expected[0], np.mean(expected)), rel=0.05)
    with pytest.raises(ValueError, match="leave out bandwidth_hz"):
        measure_ber("ofdm", channel=cells[0], bandwidth_hz=1e6)
