"""Regret against simulator calls, from a table with a row for each agent and budget."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from isac_gym.viz.leaderboard import draw_ranking, height_for, in_percent
from isac_gym.viz.style import FAMILY_COLOURS, agent_label, family_legend, new_figure


def headline(summary: pd.DataFrame, curves: pd.DataFrame, references: Sequence[str]) -> Figure:
    """The ranking, beside the curve of each family's best agent. Rows are ranked, best first."""
    ranked = summary[summary.agent != "oracle"]
    figure = new_figure(9, height_for(len(ranked)))
    ranking, learning = figure.subplots(1, 2, width_ratios=(1, 1.15))
    draw_ranking(ranking, ranked)
    ranking.set_title(f"With up to {curves.budget.max():,} simulator calls", fontsize="medium")
    best = _learners(curves, references).drop_duplicates("family")
    colours = dict(zip(best.agent, best.family.map(FAMILY_COLOURS), strict=True))
    _draw_curves(learning, curves, colours, references)
    learning.set_title("The best of each family", fontsize="medium")
    learning.set_ylabel("regret (%)")
    family_legend(figure, ranked.family)
    figure.set_label("Each agent's regret, and regret against simulator calls")
    return figure


def by_family(curves: pd.DataFrame, references: Sequence[str]) -> Figure:
    """A panel for each family, with every agent."""
    families = list(_learners(curves, references).groupby("family").agent) or [("", pd.Series())]
    figure = new_figure(max(3.1 * len(families), 6), 5)
    panels = figure.subplots(1, len(families), sharey=True, squeeze=False)[0]
    for axes, (family, agents) in zip(panels, families, strict=True):
        colours = dict(zip(agents.unique(), cycle(map(colormaps["tab10"], range(10)))))
        _draw_curves(axes, curves, colours, references)
        axes.set_title(family, fontsize="medium")
    panels[0].set_ylabel("regret (%)")
    figure.set_label("Every agent's regret against simulator calls")
    return figure


def _learners(curves: pd.DataFrame, references: Sequence[str]) -> pd.DataFrame:
    learns = (curves.simulator_calls > 0) & (curves.family != "oracle")
    return curves[learns & ~curves.agent.isin(references)]


def _draw_curves(
    axes: Axes, curves: pd.DataFrame, colours: dict[str, Any], references: Sequence[str]
) -> None:
    lines = {}
    for agent, colour in colours.items():
        rows = curves[curves.agent == agent]
        (lines[agent],) = axes.plot(rows.budget, rows.regret, "o-", color=colour, markersize=4)
        axes.fill_between(
            rows.budget, rows.regret_low, rows.regret_high, color=colour, alpha=0.15, linewidth=0
        )
    for agent, dashes in zip(references, cycle(("--", ":", "-."))):
        rows = curves[curves.agent == agent]
        (lines[agent],) = axes.plot(
            rows.budget, rows.regret, color="0.35", linestyle=dashes, marker=".", markersize=3
        )
    budgets = curves.budget.unique()
    axes.set(xscale="log", xlabel="simulator calls")
    axes.set_xticks(budgets, [f"{budget:,}" for budget in budgets], fontsize="small")
    axes.set_xticks([], minor=True)
    if (curves.regret[curves.agent.isin(lines)] > 0).all():
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_formatter(in_percent)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(
        lines.values(),
        map(agent_label, lines),
        loc="lower left",
        fontsize="small",
        frameon=False,
    )
