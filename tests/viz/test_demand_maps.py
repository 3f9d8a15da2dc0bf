import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex

from isac_gym.viz.demand import area_share, choice_maps, demand_grid
from isac_gym.viz.style import waveform_colours


def test_the_grid_covers_the_simplex():
    grid = demand_grid(4)
    assert len(np.unique(grid, axis=0)) == 15
    assert grid.min() == 0
    np.testing.assert_allclose(grid.sum(axis=1), 1)


def test_a_coarse_grid_does_not_overweight_its_edges():
    sensing = demand_grid(12)[:, 0]
    assert area_share(sensing**2) == pytest.approx(1 / 6, rel=0.01)


def test_sensing_runs_across_and_communication_up():
    waveforms = ("fmcw", "ofdm", "sc")
    figure = choice_maps({"$cost_$": demand_grid(10).argmax(axis=1)}, waveforms)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1] / 255
    corners = figure.axes[0].transData.transform([(0.8, 0.1), (0.1, 0.8), (0.1, 0.1)]).astype(int)
    assert [to_hex(pixels[y, x]) for x, y in corners] == waveform_colours(waveforms)
