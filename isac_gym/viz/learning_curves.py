"""Regret against simulator calls, from a table with a row for each agent and budget."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from isac_gym.viz.leaderboard import draw_ranking, height_for, regret_axis
from isac_gym.viz.style import (
    FAMILY_COLOURS,
    LEGEND,
    agent_label,
    family_legend,
    line_style,
    new_figure,
)


def headline(summary: pd.DataFrame, curves: pd.DataFrame, references: Sequence[str]) -> Figure:
    """The ranking, beside the curve of each family's best agent. Rows are ranked, best first."""
    ranked = summary[summary.family != "oracle"]
    figure = new_figure(9, height_for(len(ranked)))
    left, right = figure.subfigures(1, 2, squeeze=False)[0]
    ranking, learning = left.subplots(), right.subplots()
    draw_ranking(ranking, ranked)
    regret_axis(ranking.xaxis, ranked.regret, ranking.set_xscale)
    ranking.set_title(f"With up to {curves.budget.max():,} simulator calls", fontsize="medium")
    family_legend(left, ranked.family)

    best = _learners(curves, references).drop_duplicates("family")
    colours = dict(zip(best.agent, best.family.map(FAMILY_COLOURS), strict=True))
    lines = _draw_curves(learning, curves, colours, references)
    for agent, colour in colours.items():
        rows = curves[curves.agent == agent]
        band = rows.budget, rows.regret_low, rows.regret_high
        learning.fill_between(*band, color=colour, alpha=0.15, linewidth=0)
    regret_axis(learning.yaxis, curves.regret[curves.agent.isin(lines)], learning.set_yscale)
    learning.set_title("The best of each family", fontsize="medium")
    right.legend(
        lines.values(), map(agent_label, lines), loc="outside lower center", ncols=3, **LEGEND
    )
    figure.set_label("Each agent's regret, and regret against simulator calls")
    return figure


def by_family(curves: pd.DataFrame, references: Sequence[str]) -> Figure:
    """A panel for each family, with every agent."""
    learners = _learners(curves, references)
    families = list(learners.groupby("family").agent) or [("", learners.agent)]
    figure = new_figure(max(3.1 * len(families), 6), 5)
    panels = figure.subplots(1, len(families), sharey=True, squeeze=False)[0]
    for axes, (family, agents) in zip(panels, families, strict=True):
        colours = dict(zip(agents.unique(), cycle(map(colormaps["tab10"], range(10)))))
        lines = _draw_curves(axes, curves, colours, references)
        below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.16), "ncols": 2}
        axes.legend(lines.values(), map(agent_label, lines), **below, **LEGEND)
        axes.set_title(family, fontsize="medium")
    shown = curves.agent.isin([*learners.agent, *references])
    regret_axis(panels[0].yaxis, curves.regret[shown], panels[0].set_yscale)
    figure.set_label("Every agent's regret against simulator calls")
    return figure


def _learners(curves: pd.DataFrame, references: Sequence[str]) -> pd.DataFrame:
    learns = (curves.simulator_calls > 0) & (curves.family != "oracle")
    return curves[learns & ~curves.agent.isin(references)]


def _draw_curves(
    axes: Axes, curves: pd.DataFrame, colours: dict[str, Any], references: Sequence[str]
) -> dict[str, Line2D]:
    lines = {}
    for index, (agent, colour) in enumerate(colours.items()):
        rows = curves[curves.agent == agent]
        (lines[agent],) = axes.plot(rows.budget, rows.regret, color=colour, **line_style(index))
    for agent, dashes in zip(references, cycle(("--", ":", "-."))):
        rows = curves[curves.agent == agent]
        style: dict[str, Any] = {"color": "0.35", "linestyle": dashes}
        if len(rows) == 1:  # A lone point would show no dashes to tell it by.
            lines[agent] = axes.axhline(rows.regret.item(), **style)
        else:
            (lines[agent],) = axes.plot(rows.budget, rows.regret, **style)
    budgets = curves.budget.unique()
    axes.set(xscale="log", xlabel="simulator calls")
    axes.set_xticks(budgets, [f"{budget:,}" for budget in budgets], fontsize="small")
    axes.set_xticks([], minor=True)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return lines
