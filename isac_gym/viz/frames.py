"""The pictures of an episode: the cell, the chosen waveform and its objectives."""

import numpy as np
from numpy.typing import NDArray

from isac_gym.cell import CellView
from isac_gym.metrics import OBJECTIVES
from isac_gym.viz.backdrop import Backdrop
from isac_gym.viz.cell import CLASS_COLOURS, draw_site, draw_users
from isac_gym.viz.style import new_figure, waveform_label
from isac_gym.viz.text import scenario_lines


class FramePainter:
    """Draws the axes once, and for each frame only what changes."""

    def __init__(self, radius_m: float) -> None:
        self.radius_m = radius_m
        # 832 by 512 pixels: video encoders want multiples of 16.
        figure = new_figure(8.32, 5.12)
        figure.set_dpi(100)
        axes = figure.subplot_mosaic([["cell", "notes"], ["cell", "bars"]], width_ratios=(2, 1))
        self._cell, notes, bars = axes["cell"], axes["notes"], axes["bars"]
        draw_site(self._cell, radius_m)
        notes.set_axis_off()
        self._notes = notes.text(-0.3, 0.95, "", va="top", linespacing=1.6)
        self._bars = bars.barh(OBJECTIVES, 0, color=CLASS_COLOURS)
        self._values = [bars.text(0.98, row, "", ha="right", va="center") for row in range(3)]
        self._choice = notes.text(-0.3, 0.02, "", weight="bold", size="large")
        bars.set(xlim=(0, 1), xlabel="demand-weighted objective")
        bars.invert_yaxis()
        self._backdrop = Backdrop(figure)

    def paint(self, view: CellView) -> NDArray[np.uint8]:
        """A fresh RGB image, (height, width, 3)."""
        self._notes.set_text("\n".join([f"step {view.step}", *scenario_lines(view.scenario)]))
        played = view.objectives is not None
        objectives = np.zeros(3) if view.objectives is None else view.objectives
        choice = waveform_label(view.waveform or "no waveform yet")
        self._choice.set_text(f"{choice}, utility {objectives.sum():.3f}" if played else choice)
        for bar, text, value in zip(self._bars, self._values, objectives, strict=True):
            bar.set_width(value)
            text.set_text(f"{value:.3f}" if played else "")
        lasting = *self._bars, *self._values, self._notes, self._choice
        return self._backdrop.frame(draw_users(self._cell, view), lasting)
