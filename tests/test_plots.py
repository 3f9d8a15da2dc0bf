"""Each plot must hold the right data, not merely draw."""

from io import BytesIO
from types import SimpleNamespace

import numpy as np
import pytest

import isac_gym
from isac_gym import Cell, Frame, plots


def lines(figure):
    return {line.get_label(): line.get_xydata().T for line in figure.axes[0].lines}


def brightest(figure):
    mesh = figure.axes[0].collections[0]
    row, column = np.unravel_index(mesh.get_array().argmax(), mesh.get_array().shape)
    return mesh.get_coordinates()[row : row + 2, column : column + 2].mean(axis=(0, 1)).data


def test_constellation_scatters_by_the_noise():
    figure = plots.constellation("ofdm", "16qam", 30, "AWGN")
    received, sent = (points.get_offsets() for points in figure.axes[0].collections)
    assert len(sent) == 16
    errors = np.sum((received[:, None] - sent) ** 2, axis=-1).min(axis=1)
    assert errors.mean() == pytest.approx(1e-3, rel=0.1)


def test_spectrum_fills_the_occupied_band():
    frequency, level_db = lines(plots.spectrum("ofdm", frames=20))["OFDM"]
    assert abs(level_db[abs(frequency) < 0.4]).max() < 2
    assert level_db[abs(frequency) > 0.5].max() < -20


def test_papr_ccdf_orders_the_waveforms():
    curves = lines(plots.papr_ccdf(("ofdm", "sc", "fmcw"), blocks=1000))
    assert curves["OFDM"][0][-1] > curves["SC"][0][-1] + 3 > 6
    assert abs(curves["FMCW"][0]).max() < 0.01


def test_ambiguity_peaks_at_the_origin():
    figure = plots.ambiguity("otfs", max_delay_samples=4)
    np.testing.assert_allclose(brightest(figure), 0, atol=1e-6)


def test_range_doppler_map_shows_a_target_where_it_is():
    cell = Cell.from_paths(
        [[(1, 0, 0)]],
        bandwidth_hz=100e6,
        snr_db=20,
        positions_m=[(0, 90)],
        velocities_mps=[(0, -42)],
    )
    figure = plots.range_doppler("fmcw", cell, config=isac_gym.Config(cancel_clutter=True))
    np.testing.assert_allclose(brightest(figure), (90, 42), atol=2)
    np.testing.assert_allclose(lines(figure)["targets"].ravel(), (90, 42))


def test_ber_plot_holds_measure_ber_and_takes_a_users_waveform():
    mine = SimpleNamespace(name="$mine", frame=lambda grid: Frame())
    figure = plots.ber([mine], snr_db=(3, 40), channel="AWGN", frames=8)
    (curve,) = lines(figure).values()
    assert curve.tolist() == [[3], [isac_gym.measure_ber("ofdm", "qpsk", 3, "AWGN", frames=8)]]
    figure.savefig(BytesIO(), format="png")


def drawn(figure):
    axes = figure.axes[0]
    meshes = [c.get_offsets() if c.get_array() is None else c.get_array() for c in axes.collections]
    return np.concatenate([np.ravel(each) for each in (*meshes, *lines(figure).values())])


@pytest.mark.parametrize(
    ("name", "settings", "sizes"),
    [
        ("constellation", {"channel": "TDL-A", "csi": "pilots"}, {"waveform": "sc"}),
        ("spectrum", {"waveforms": ["sc"]}, {"frames": 2}),
        ("papr_ccdf", {"waveforms": ["sc"]}, {"blocks": 100}),
        ("ambiguity", {}, {"waveform": "sc", "max_delay_samples": 1}),
        ("ber", {"waveforms": ["sc"], "csi": "pilots"}, {"snr_db": [0], "frames": 8}),
    ],
)
def test_a_config_supplies_what_a_plot_is_not_given(name, settings, sizes):
    plot, settings = getattr(plots, name), settings | {"grid": {"blocks": 8}}
    expected = drawn(plot(**settings, **sizes))
    assert np.array_equal(drawn(plot(config=settings, **sizes)), expected)
    assert not np.array_equal(drawn(plot(config=settings, grid={"blocks": 6}, **sizes)), expected)


def test_the_range_doppler_map_takes_a_mapping_as_its_config():
    few, more = (plots.range_doppler("sc", config={"radar_pulses": n}) for n in (16, 64))
    assert len(drawn(few)) < len(drawn(more))


def test_the_tradeoff_runs_from_all_rate_to_all_detection():
    figure = plots.tradeoff(config={"waveforms": ("ofdm", "sc")}, shares=(0, 0.5, 1), cells=2)
    for line in figure.axes[0].lines:
        detection, rate = line.get_data()
        assert detection[0] < 0.1 < 0.5 < detection[2] and rate[0] > rate[1] > 0.5 > 0.01 > rate[2]
    assert len(figure.axes[0].lines) == 2
