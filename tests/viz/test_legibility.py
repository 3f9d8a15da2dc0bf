"""What a reader must be able to tell apart."""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb

from isac_gym.config.config import BUILT_IN_WAVEFORMS
from isac_gym.viz.cell import draw_site
from isac_gym.viz.leaderboard import trade_off
from isac_gym.viz.learning_curves import by_family
from isac_gym.viz.style import new_figure, waveform_colours

AGENTS = {"agent": ["a", "b", "c", "d"], "family": ["bandit", "bandit", "rule", "fixed"]}


def test_a_users_waveform_has_a_colour_far_from_ofdms():
    ofdm, *_, mine = map(to_rgb, waveform_colours([*BUILT_IN_WAVEFORMS, "mine"]))
    assert np.linalg.norm(np.subtract(ofdm, mine)) > 0.6


def test_references_are_lines_even_with_one_budget():
    curves = pd.DataFrame(AGENTS).assign(budget=9, simulator_calls=9, regret=[0.1, 0.2, 0.3, 0.4])
    *_, rule, fixed = by_family(curves, ["c", "d"]).axes[0].lines
    assert (list(rule.get_ydata()), list(fixed.get_ydata())) == ([0.3, 0.3], [0.4, 0.4])
    assert rule.get_linestyle() != fixed.get_linestyle()


def test_the_trade_off_names_each_agent_and_keeps_its_labels_apart():
    narrow = 0.1234 + 2e-5 * np.arange(4)
    summary = pd.DataFrame(AGENTS).assign(sensing=narrow, communication=narrow, joint=narrow)
    figure = trade_off(summary)
    figure.draw_without_rendering()
    assert sorted(text.get_text() for text in figure.legends[0].texts) == AGENTS["agent"]
    a, b = (points.get_paths()[0].vertices for points in figure.axes[0].collections[:2])
    assert not np.array_equal(a, b)
    boxes = [label.get_window_extent() for label in figure.axes[0].get_xticklabels()]
    assert not any(left.overlaps(right) for left, right in pairwise(boxes))


def test_the_cells_legend_is_clear_of_where_arrows_are_drawn():
    figure = new_figure(5, 5)
    draw_site(axes := figure.subplots(), 150)
    figure.draw_without_rendering()
    assert not axes.get_legend().get_window_extent().overlaps(axes.bbox)
