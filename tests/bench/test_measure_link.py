import doctest

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from typer.testing import CliRunner

from isac_gym import Cell, measure_ber, measure_link, plots
from isac_gym.bench import error_rates
from isac_gym.bench.validation.theory import awgn_ber
from isac_gym.cli import app
from isac_gym.tables.paths import read_paths

PATHS = "user,gain_real,gain_imag,delay_s,doppler_hz\na,1,0,0,0\na,0,0.5,5e-7,200\nb,1,0,0,0\n"
CELL = Cell.from_paths([[(1, 0, 0), (0.5j, 5e-7, 200)], [(1, 0, 0)]], bandwidth_hz=3.84e6, snr_db=0)


def test_the_example_in_the_docstring():
    failed, attempted = doctest.testmod(error_rates)
    assert attempted and not failed


def test_goodput_is_the_payload_of_the_frames_that_arrive():
    link = measure_link("ofdm(pilots=2)", mcs=16, snr_db=8.45, channel="awgn", frames=200)
    assert 0.05 < link.bler < 0.6 and 0 < link.ber_low < link.ber < link.ber_high
    assert link.goodput_bps_per_hz == pytest.approx((1 - link.bler) * (3454 - 16) / (14 * 144))
    assert (link.bler_low, link.bler_high) == pytest.approx(
        binomtest(link.errors, 200).proportion_ci()
    )


def test_an_uncoded_link_is_that_of_measure_ber():
    options = {"snr_db": 28, "channel": "awgn", "frames": 40}
    expected = measure_ber("ofdm", "256qam", **options)
    assert expected == pytest.approx(awgn_ber(8, 10**2.8), rel=0.1)
    assert measure_link("ofdm", modulation="256-QAM", **options).ber == expected
    assert measure_link("ofdm", mcs=27, mcs_table=2, coding="none", **options).ber == expected
    assert measure_link("ofdm", mcs=27, mcs_table=2, **options).bler == 0


def test_a_point_stops_at_its_errors_and_one_without_any_keeps_its_doubt():
    link = measure_link("otfs", 9, [0, 3, 10], "awgn", frames=60, errors=5)
    assert link.errors.tolist() == [5, 5, 0] and link.frames[0] == 5 < link.frames[1] < 60
    assert link.bler_high[2] > 0.05 and link.goodput_bps_per_hz_low[2] < link.goodput_bps_per_hz[2]


def test_speed_sets_the_doppler_at_the_carrier():
    options = {"mcs": 16, "snr_db": 25, "frames": 16}
    curve = measure_link("ofdm", speed_mps=[0, 150], carrier_hz=28e9, **options)
    assert curve.bler.tolist() == [0, 1]
    same = measure_link("ofdm", max_doppler_hz=150 * 28e9 / 299_792_458, **options)
    assert same.ber == curve.ber[1]


def test_a_fixed_spacing_sets_the_band_or_must_fit_it():
    options = {"mcs": 16, "snr_db": 8, "max_doppler_hz": 9e3, "frames": 8}
    fixed = measure_link("ofdm", subcarrier_spacing_hz=480e3, **options)
    assert 0 < fixed.ber == measure_link("ofdm", bandwidth_hz=128 * 480e3, **options).ber
    with pytest.raises(ValueError, match="subcarrier_spacing_hz=480000 is too wide"):
        measure_ber("ofdm", subcarrier_spacing_hz=480e3, bandwidth_hz=5e6)


def test_link_adaptation_follows_the_snr_within_a_few_db_of_capacity():
    snrs_db = np.array([0, 8, 16])
    link = measure_link("ofdm(pilots=2)", snr_db=snrs_db, channel="awgn", coding="ldpc", frames=40)
    gaps_db = snrs_db - 10 * np.log10(2 ** (link.goodput_bps_per_hz * 1.5) - 1)
    assert (link.bler < 0.1).all() and (gaps_db > 1).all() and (gaps_db < 4).all()


@pytest.mark.parametrize(
    ("waveform", "options", "message"),
    [
        ("fmcw", {"mcs": 16}, "'fmcw' carries at most 2 bits a symbol; MCS 16 of table 1 has 4"),
        ("fmcw", {"mcs": 3}, "'fmcw' cannot carry MCS 3 of table 1"),
        ("fmcw", {"coding": "ldpc"}, "'fmcw' cannot carry any MCS"),
        ("ofdm", {"mcs": 28, "mcs_table": 2}, "mcs, in table 2, must be an integer from 0 to 27"),
        ("ofdm", {"mcs": 3, "modulation": "qpsk"}, "its own modulation"),
        ("ofdm", {"snr_db": [1, 2], "speed_mps": [1, 2]}, "against SNR or against speed"),
        ("ofdm", {"speed_mps": 3, "channel": CELL}, "your own paths"),
        ("ofdm", {"equaliser": "lmmse"}, "Did you mean 'equalizer'"),
        ("ofdm", {"errors": 0}, "errors must be"),
    ],
)
def test_what_cannot_be_measured_is_refused_by_name(waveform, options, message):
    with pytest.raises(ValueError, match=message):
        measure_link(waveform, **options)


def test_the_plot_has_a_curve_for_each_waveform_and_scheme():
    figure = plots.bler(["ofdm", "sc"], [4, 9], [0, 3], "awgn", uncoded=True, frames=8)
    assert len(figure.axes[0].containers) == 2 * 3
    assert figure.legends[0].texts[-1].get_text() == "uncoded QPSK"


@pytest.mark.parametrize("text", [PATHS, PATHS.replace(",", ";").replace(".", ",").upper()])
def test_a_table_of_paths_is_its_cell(text, tmp_path):
    (tmp_path / "paths.csv").write_text(text, encoding="utf-8-sig")
    np.testing.assert_array_equal(read_paths(tmp_path / "paths.csv", 3.84e6).paths, CELL.paths)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paths.csv").write_text(PATHS)
    (tmp_path / "bad.csv").write_text(PATHS.replace("200", "fast"))
    return lambda words: CliRunner().invoke(app, ["link", "--workers", "1", *words.split()])


def test_the_command_writes_what_measure_link_gives_and_repeats_it(command, tmp_path):
    result = command(
        "--waveforms ofdm otfs --uncoded --snr-db -1:5:3 --paths paths.csv --frames 8 "
        "--set csi=perfect --out a"
    )
    assert result.exit_code == 0, result.output
    table = pd.read_csv("a/link.csv")
    assert len(table) == 2 * 2 * 3 and (tmp_path / "a/link.pdf").read_bytes().startswith(b"%PDF")
    np.testing.assert_allclose(
        table["ber"][:3], measure_link("ofdm", 9, [-1, 2, 5], CELL, frames=8).ber
    )
    assert command("--config a/run.toml --out b").exit_code == 0
    assert pd.read_csv("b/link.csv").equals(table)
    assert "other settings" in command("--config a/run.toml --seed 1 --out a").output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--waveforms ofdm fmcw", "'fmcw' cannot carry MCS 9"),
        ("--snr-db 0:10:0", "--snr-db takes numbers"),
        ("--snr-db 0:10:1e-9", "the number of values"),
        ("--mcs 2.5", "must be an integer"),
        ("--mcs auto --uncoded", "name the MCS"),
        ("--set equalizer", "KEY=VALUE"),
        ("--paths bad.csv", "row 3, column doppler_hz: 'fast' is not a number"),
        ("--paths paths.csv --channel awgn", "--paths replaces --channel"),
    ],
)
def test_the_command_refuses_before_it_writes(command, words, message, tmp_path):
    result = command(words)
    assert result.exit_code == 1 and message in result.output
    assert not (tmp_path / "results").exists()
