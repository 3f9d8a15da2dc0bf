import pickle
import subprocess
import sys
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

from isac_gym import Config, Scenario
from isac_gym.simulation import view_scenario
from isac_gym.viz.cell import draw_cell
from isac_gym.viz.render import Renderer
from isac_gym.viz.style import new_figure

Z = Scenario(0.2, 0.5, 0.3, 18, 80e-9, 900, 40e6, 15)
FIRST = view_scenario(Z, 0, Config())
PLAYED = replace(FIRST, waveform="otfs", objectives=np.array([0.1, 0.3, 0.2]))


def test_the_figure_holds_every_user_by_class():
    draw_cell(axes := new_figure(5, 5).subplots(), FIRST)
    station, *classes = (line.get_xydata() for line in axes.lines)
    assert station.tolist() == [[0, 0]]
    assert [len(users) for users in classes] == [6, 15, 9]
    np.testing.assert_array_equal(classes[1], FIRST.positions_m[FIRST.classes == 1])
    np.testing.assert_array_equal(axes.collections[0].U, FIRST.velocities_mps[:, 0])
    assert axes.patches[0].radius == 150


def test_a_frame_shows_its_own_view_and_nothing_of_earlier_ones():
    renderer = Renderer("rgb_array")
    first = renderer.render(PLAYED)
    kept = first.copy()
    assert (first.shape, first.dtype) == ((512, 832, 3), np.uint8)
    for other in (
        FIRST,
        replace(PLAYED, waveform="$^$"),
        replace(PLAYED, objectives=np.array([0.3, 0.1, 0.2])),
        replace(PLAYED, classes=np.zeros_like(PLAYED.classes)),
        replace(PLAYED, velocities_mps=0 * PLAYED.velocities_mps),
    ):
        assert (renderer.render(other) != kept).any()
    np.testing.assert_array_equal(first, kept)
    np.testing.assert_array_equal(renderer.render(PLAYED), kept)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(renderer)).render(PLAYED), kept)
    assert (renderer.render(replace(PLAYED, radius_m=300.0)) != kept).any()


def test_text_places_users_and_names_the_choice():
    north_and_west = np.array([[0, 150.0], [-150, 0]])
    view = replace(PLAYED, positions_m=north_and_west, classes=np.array([0, 2]))
    text = Renderer("ansi").render(view)
    lines = text.splitlines()
    assert (lines[0][17], lines[8][0], lines[8][17]) == ("s", "j", "B")
    assert "waveform otfs" in text
    assert "utility       0.600" in text


def test_text_needs_no_matplotlib():
    script = (
        "import sys, gymnasium, isac_gym\n"
        "env = gymnasium.make('ISACWaveform-v0', render_mode='ansi'); env.reset(seed=0)\n"
        "assert 'base station' in env.render() and 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_a_human_gets_one_window_until_close():
    matplotlib.use("Agg")
    before, renderer = set(pyplot.get_fignums()), Renderer("human")
    assert renderer.render(FIRST) is renderer.render(PLAYED) is None
    (window,) = set(pyplot.get_fignums()) - before
    shown = pyplot.figure(window).images[0].get_array()
    np.testing.assert_array_equal(shown, Renderer("rgb_array").render(PLAYED))
    renderer.close()
    assert set(pyplot.get_fignums()) == before
