"""Measured points with error bars, against the expected curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from isac_gym.viz.style import line_style, new_figure


@dataclass(frozen=True, eq=False)
class Curve:
    label: str
    #: Numbers, or the names of cases.
    x: Sequence[Any]
    measured: NDArray[np.float64]
    expected: NDArray[np.float64]
    #: How far the measurement may lie from the expected value.
    tolerance: NDArray[np.float64]
    relation: Literal["equals", "at most", "at least"] = "equals"

    @property
    def excess(self) -> NDArray[np.float64]:
        """How far each point lies on the wrong side of the expected value."""
        above = self.measured - self.expected
        return {"equals": np.abs(above), "at most": above, "at least": -above}[self.relation]

    @property
    def missed(self) -> NDArray[np.bool_]:
        """A NaN is a miss."""
        return ~(self.excess <= self.tolerance)


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    x_label: str
    y_label: str
    curves: Sequence[Curve]
    log_y: bool = False


def draw_panels(panels: Sequence[Panel]) -> Figure:
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    figure = new_figure(5.4 * columns, 3.8 * rows)
    figure.set_label("; ".join(panel.title for panel in panels))
    for index, panel in enumerate(panels):
        _draw(figure.add_subplot(rows, columns, index + 1), panel)
    return figure


def _draw(axes: Axes, panel: Panel) -> None:
    cases = list(dict.fromkeys(x for c in panel.curves for x in c.x if isinstance(x, str)))
    colours = cycle(colormaps["tab10"](range(10)))
    for index, (curve, colour) in enumerate(zip(panel.curves, colours, strict=False)):
        style: Any = "-" if curve.relation == "equals" else "--"
        if cases:
            width = 0.8 / len(panel.curves)
            x = np.array([cases.index(case) for case in curve.x]) - 0.4 + width * (index + 0.5)
            axes.hlines(curve.expected, x - width / 2, x + width / 2, colour, style, linewidth=1)
        else:
            x = np.asarray(curve.x)
            axes.plot(x, curve.expected, style, color=colour, linewidth=1)
        label = curve.label + (
            "" if curve.relation == "equals" else f" ({curve.relation} the line)"
        )
        points: dict[str, Any] = {**line_style(index), "linestyle": "", "color": colour}
        axes.errorbar(x, curve.measured, curve.tolerance, capsize=2, label=label, **points)
        axes.plot(x[curve.missed], curve.measured[curve.missed], "x", color="red", ms=11, mew=2)
    if cases:
        axes.set_xticks(range(len(cases)), cases, fontsize=8)
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label, yscale="log" if panel.log_y else "linear")
    axes.set_title(panel.title, fontsize=10)
    axes.grid(alpha=0.25)
    axes.legend(fontsize=7)
