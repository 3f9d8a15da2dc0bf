"""Figures of a comparison's summary table, which has a row for each agent, the best first."""

from collections.abc import Callable
from itertools import combinations, cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from isac_gym.metrics import OBJECTIVES
from isac_gym.viz.style import (
    FAMILY_COLOURS,
    FAMILY_MARKERS,
    LEGEND,
    agent_label,
    family_legend,
    new_figure,
)

_LEGEND_COLUMNS = 5


def regret_axis(axis: Axis, regrets: pd.Series, set_scale: Callable[[str], Any]) -> None:
    """In percent, and logarithmic unless some regret is zero: they span decades."""
    if len(regrets) and regrets.min() > 0:
        set_scale("log")
        decades = np.ptp(np.log10(axis.get_view_interval()))
        ticks = (1,) if decades > 3.3 else (1, 3) if decades > 1.8 else (1, 2, 5)
        axis.set_major_locator(LogLocator(subs=ticks))
        axis.set_minor_formatter(NullFormatter())
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}")
    axis.set_label_text("regret (%), lower is better")


def height_for(rows: int) -> float:
    return max(0.2 * rows + 1.3, 4)


def draw_ranking(axes: Axes, summary: pd.DataFrame, measure: str = "regret") -> None:
    """A point and an interval for each agent."""
    rows, colours = np.arange(len(summary)), summary.family.map(FAMILY_COLOURS).tolist()
    axes.hlines(rows, summary[f"{measure}_low"], summary[f"{measure}_high"], colours, linewidth=2)
    for family in summary.family.unique():
        own, shape = (summary.family == family).to_numpy(), FAMILY_MARKERS[family]
        axes.plot(summary[measure][own], rows[own], shape, color=FAMILY_COLOURS[family])
    axes.set_yticks(rows, map(agent_label, summary.agent), fontsize="small")
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def shift(summary: pd.DataFrame) -> Figure:
    ranked = summary[summary.family != "oracle"]
    figure = new_figure(9, height_for(len(ranked)))
    usual, shifted = figure.subplots(1, 2, sharex=True, sharey=True)
    draw_ranking(usual, ranked)
    draw_ranking(shifted, ranked, "shift_regret")
    for axes in (usual, shifted):
        regret_axis(axes.xaxis, pd.concat([ranked.regret, ranked.shift_regret]), axes.set_xscale)
    usual.set_title("Like the training episodes", fontsize="medium")
    shifted.set_title("Faster users, longer delay spreads", fontsize="medium")
    family_legend(figure, ranked.family)
    figure.set_label("Each agent's regret, without and with the shift")
    return figure


def trade_off(summary: pd.DataFrame) -> Figure:
    """Each pair of objectives. A family has a colour, and each agent a shape."""
    figure = new_figure(9, 3.5 + 0.2 * -(-len(summary) // _LEGEND_COLUMNS))
    for axes, (across, up) in zip(figure.subplots(1, 3), combinations(OBJECTIVES, 2), strict=True):
        drawn, shapes = {}, cycle("os^vDP<>X*hp")
        for family, members in summary.groupby("family"):
            colour = FAMILY_COLOURS[family]
            style: dict[str, Any] = {"c": colour, "alpha": 0.8}
            if family == "fixed":
                style = {"c": "none", "edgecolors": "0.3"}
            own, order = (cycle("+x1"), 3) if family == "oracle" else (shapes, 2)
            for (agent, rows), shape in zip(members.groupby("agent"), own, strict=False):
                drawn[agent] = axes.scatter(
                    rows[across], rows[up], marker=shape, zorder=order, **style
                )
        axes.set(xlabel=across, ylabel=up)
        axes.locator_params(nbins=5)
        axes.ticklabel_format(useOffset=False)
        # A narrow range has long labels, which would collide if level.
        axes.tick_params(axis="x", labelrotation=35)
        axes.spines[["top", "right"]].set_visible(False)
    labels = map(agent_label, drawn)
    figure.legend(
        drawn.values(), labels, loc="outside lower center", ncols=_LEGEND_COLUMNS, **LEGEND
    )
    figure.set_label("The trade-off between the three objectives")
    return figure
