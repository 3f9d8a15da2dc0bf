"""Agents against tasks, from a table with a row for each pair that has a score."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from isac_gym.viz.leaderboard import draw_ranking
from isac_gym.viz.style import FAMILY_COLOURS, agent_label, family_legend, new_figure

_LOWEST, _HIGHEST = -0.5, 1.08
_COLUMNS = 4


def scoreboard(scores: pd.DataFrame, tasks: Sequence[str], marked: pd.DataFrame) -> Figure:
    """A panel for each task. `marked` has the `task`, `agent` and `mark` of pairs with no score."""
    families = scores.groupby("agent").family.first().to_dict()
    order = list(FAMILY_COLOURS)
    entered = Counter([*scores.agent, *marked.agent])
    agents = sorted(entered, key=lambda a: (order.index(families.get(a, "custom")), -entered[a], a))
    rows = -(-len(tasks) // _COLUMNS)
    columns = -(-len(tasks) // rows)
    figure = new_figure(2 + 1.9 * columns, rows * (0.19 * len(agents) + 0.7) + 0.8)
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, task in zip(panels, tasks, strict=False):
        own = scores[scores.task == task].set_index("agent").reindex(agents).reset_index()
        own["family"] = [families.get(agent, "custom") for agent in agents]
        below = own.score < _LOWEST
        draw_ranking(axes, own.assign(score=own.score.mask(below)), "score")
        notes = dict(marked[marked.task == task][["agent", "mark"]].to_numpy())
        notes |= {
            row.agent: f"\N{LEFTWARDS ARROW} {row.score:.1f}" for row in own[below].itertuples()
        }
        for agent, note in notes.items():
            white = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
            place = _LOWEST + 0.03, agents.index(agent)
            axes.text(*place, note, va="center", size="x-small", color="0.3", bbox=white)
        for end in (0, 1):
            axes.axvline(end, color="0.5", linewidth=0.8, zorder=1)
        axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        axes.set_xlim(_LOWEST, _HIGHEST)
        axes.set_title(agent_label(task), fontsize="medium")
    for axes in panels[len(tasks) :]:
        axes.remove()
    figure.suptitle("Score: 0 is the best fixed action, and 1 the task's oracle", fontsize="medium")
    family_legend(figure, families.values(), columns=len(order))
    figure.set_label("Each agent's score on each task, with 95% intervals")
    return figure
