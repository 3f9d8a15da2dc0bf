"""The figures of a radio bench, drawn from plain arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from isac_gym.viz.style import line_style, new_figure, waveform_colours, waveform_label

_DYNAMIC_RANGE_DB = 50


def draw_lines(
    lines: Mapping[str, tuple[NDArray[Any], NDArray[Any]]], marked: bool = False, **axis: Any
) -> Figure:
    """An (x, y) line for each waveform. `axis` holds the title, labels, scales and limits."""
    figure = new_figure(6.4, 4.2)
    axes = figure.add_subplot(**axis)
    colours = waveform_colours(list(lines))
    for index, (name, (x, y)) in enumerate(lines.items()):
        # A dense line has a few markers, staggered so that lines which coincide all show.
        style = line_style(index) | {"markevery": None if marked else (0.02 * index, 0.15)}
        axes.plot(x, y, color=colours[index], label=waveform_label(name), **style)
    axes.grid(alpha=0.25)
    axes.legend(handlelength=3.2)
    return figure


def draw_constellation(received: NDArray[Any], sent: NDArray[Any], title: str) -> Figure:
    figure, limits = new_figure(4.8, 4.8), (-1.7, 1.7)
    axes = figure.add_subplot(
        title=title, xlabel="In phase", ylabel="Quadrature", xlim=limits, ylim=limits, aspect=1
    )
    axes.scatter(received.real, received.imag, s=3, alpha=0.5, linewidths=0)
    axes.scatter(sent.real, sent.imag, marker="+", color="black", linewidths=0.8)
    return figure


def draw_map(
    x: NDArray[Any],
    y: NDArray[Any],
    level_db: NDArray[Any],
    marks: Mapping[str, NDArray[Any]] | None = None,
    **axis: Any,
) -> Figure:
    """`level_db` is (y, x), relative to its peak. `marks` are named sets of (x, y) rows."""
    figure = new_figure(7.2, 4.8)
    axes = figure.add_subplot(**axis)
    image = axes.pcolormesh(x, y, level_db, vmin=-_DYNAMIC_RANGE_DB, vmax=0, rasterized=True)
    figure.colorbar(image, label="dB")
    for (name, points), marker in zip((marks or {}).items(), "os", strict=False):
        colour = "red" if marker == "o" else "black"
        axes.plot(*np.transpose(points), marker, fillstyle="none", color=colour, label=name)
    if marks:
        figure.legend(loc="outside lower center", ncols=len(marks), frameon=False)
    return figure
