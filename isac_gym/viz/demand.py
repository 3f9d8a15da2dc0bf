"""Maps over the demand triangle: rho_s across, rho_c up, and rho_sc the remainder."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from numpy.typing import NDArray

from isac_gym.viz.style import new_figure, plain, waveform_colours, waveform_label, waveform_legend

_INACTIVE = "#f0f0f0"
_MAP_COLUMNS = 4


def demand_grid(divisions: int) -> NDArray[np.float64]:
    """Every (rho_s, rho_c, rho_sc) in steps of 1 / `divisions`, edges included: (n, 3)."""
    sensing, not_joint = np.triu_indices(divisions + 1)
    return np.column_stack([sensing, not_joint - sensing, divisions - not_joint]) / divisions


def area_share(values: NDArray[Any]) -> Any:
    """The mean over the triangle of values (n, ...) on a `demand_grid`."""
    zeros = (demand_grid(_side(values) - 1) == 0).sum(axis=1)
    # A point touches six of the grid's small triangles, three on an edge, and one in a corner.
    return np.average(values, axis=0, weights=np.array([6, 3, 1])[zeros])


def _side(values: NDArray[Any]) -> int:
    return int(np.sqrt(2 * len(values)))


def draw_demand_map(axes: Axes, values: NDArray[Any], colours: Sequence[Any]) -> None:
    """Colour each point of a `demand_grid` by its value (n,), an index into `colours`."""
    side = _side(values)
    sensing, not_joint = np.triu_indices(side)
    image = np.zeros((side, side))
    image[not_joint - sensing, sensing] = values
    # Cells just past the long edge repeat a neighbour, so that clipping leaves no gaps along it.
    edge = np.arange(1, side)
    image[edge, side - edge] = image[edge - 1, side - edge]
    half = 0.5 / (side - 1)
    drawn = axes.imshow(
        image,
        cmap=ListedColormap([to_rgba(colour) for colour in colours]),
        vmin=-0.5,
        vmax=len(colours) - 0.5,
        origin="lower",
        extent=(-half, 1 + half, -half, 1 + half),
        interpolation="none",
    )
    triangle = Polygon([(0, 0), (1, 0), (0, 1)], fill=False, edgecolor="0.3", linewidth=0.8)
    drawn.set_clip_path(axes.add_patch(triangle))
    axes.set(xlim=(0, 1), ylim=(0, 1), xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
    axes.spines[["top", "right"]].set_visible(False)


def choice_maps(choices: Mapping[str, NDArray[Any]], waveforms: Sequence[str]) -> Figure:
    """One titled triangle for each entry of `choices`: the action at each `demand_grid` point."""
    columns = min(_MAP_COLUMNS, len(choices))
    rows = -(-len(choices) // columns)
    figure = new_figure(max(2.4 * columns, 6), 2.4 * rows + 0.5)
    for panel, (title, actions) in enumerate(choices.items(), start=1):
        axes = figure.add_subplot(rows, columns, panel)
        draw_demand_map(axes, actions, waveform_colours(waveforms))
        axes.set_title(plain(title), fontsize="medium")
        axes.set(xlabel=r"sensing $\rho_S$", ylabel=r"communication $\rho_C$")
    waveform_legend(figure, waveforms)
    figure.set_label("The waveform chosen over the demand triangle")
    return figure


def region_maps(
    regions: Mapping[str, NDArray[np.bool_]], waveforms: Sequence[str], title: str
) -> Figure:
    """A row for each mask (n, K) over a `demand_grid`: where each waveform is active."""
    figure = new_figure(max(1.9 * len(waveforms) + 0.5, 8), 1.8 * len(regions) + 0.9)
    panels = figure.subplots(len(regions), len(waveforms), sharex=True, sharey=True, squeeze=False)
    for row, (source, active) in zip(panels, regions.items(), strict=True):
        row[0].set_ylabel(plain(source) + "\n" + r"communication $\rho_C$")
        for axes, inside, colour in zip(row, active.T, waveform_colours(waveforms), strict=True):
            draw_demand_map(axes, inside, (_INACTIVE, colour))
            axes.text(0.95, 0.85, f"{area_share(inside):.0%}", ha="right", color="0.3")
    for top, bottom, name in zip(panels[0], panels[-1], waveforms, strict=True):
        top.set_title(waveform_label(name), fontsize="medium")
        bottom.set_xlabel(r"sensing $\rho_S$")
    figure.suptitle(plain(title), fontsize="medium")
    figure.set_label(title)
    return figure
