"""Figures of a comparison's summary table, which has a row for each agent, the best first."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from isac_gym.metrics import OBJECTIVES
from isac_gym.viz.style import (
    FAMILY_COLOURS,
    agent_label,
    family_legend,
    new_figure,
    waveform_label,
)


def in_percent(share: float, _position: float) -> str:
    return f"{100 * share:g}"


def height_for(rows: int) -> float:
    return max(0.2 * rows + 1.3, 3.6)


def draw_ranking(axes: Axes, summary: pd.DataFrame, measure: str = "regret") -> None:
    """A bar and an interval for each agent."""
    rows = np.arange(len(summary))
    axes.barh(rows, summary[measure], color=summary.family.map(FAMILY_COLOURS), height=0.7)
    axes.hlines(rows, summary[f"{measure}_low"], summary[f"{measure}_high"], "black", linewidth=1)
    axes.set_yticks(rows, map(agent_label, summary.agent), fontsize="small")
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel="regret (%), lower is better")
    axes.xaxis.set_major_formatter(in_percent)
    axes.spines[["top", "right"]].set_visible(False)


def shift(summary: pd.DataFrame) -> Figure:
    ranked = summary[summary.agent != "oracle"]
    figure = new_figure(9, height_for(len(ranked)))
    usual, shifted = figure.subplots(1, 2, sharex=True, sharey=True)
    draw_ranking(usual, ranked)
    draw_ranking(shifted, ranked, "shift_regret")
    usual.set_title("Like the training episodes", fontsize="medium")
    shifted.set_title("Faster users, longer delay spreads", fontsize="medium")
    family_legend(figure, ranked.family)
    figure.set_label("Each agent's regret, without and with the shift")
    return figure


def trade_off(summary: pd.DataFrame) -> Figure:
    """Each pair of objectives, with the fixed waveforms named."""
    figure = new_figure(9, 3.6)
    fixed = summary[summary.agent.str.startswith("fixed-")]
    for axes, (across, up) in zip(figure.subplots(1, 3), combinations(OBJECTIVES, 2), strict=True):
        for family, rows in summary.groupby("family"):
            marker, order = ("*", 3) if family == "oracle" else ("o", 2)
            colour = FAMILY_COLOURS[family]
            axes.scatter(rows[across], rows[up], c=colour, marker=marker, alpha=0.8, zorder=order)
        for name, *point in zip(fixed.agent, fixed[across], fixed[up], strict=True):
            label = waveform_label(name.removeprefix("fixed-"))
            axes.annotate(label, tuple(point), (4, 3), textcoords="offset points", fontsize="small")
        axes.set(xlabel=across, ylabel=up)
        axes.margins(0.18)
        axes.locator_params(nbins=5)
        axes.spines[["top", "right"]].set_visible(False)
    family_legend(figure, summary.family)
    figure.set_label("The trade-off between the three objectives")
    return figure
