"""Gymnasium's render modes. matplotlib is loaded only for a picture."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.cell import CellView
from isac_gym.checks import check_choice
from isac_gym.viz.control_view import ControlView, control_text
from isac_gym.viz.text import cell_text

RENDER_MODES = ("rgb_array", "human", "ansi")
RENDER_FPS = 10


class Renderer:
    """`render` returns an RGB image for "rgb_array" and text for "ansi"; "human" opens a window."""

    def __init__(self, mode: str) -> None:
        self.mode = check_choice("render_mode", mode, RENDER_MODES)
        self._painter: Any = None
        self._shown: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy draws its own figure, so that an env can be pickled after rendering.
        return Renderer, (self.mode,)

    def render(self, view: CellView | ControlView) -> NDArray[np.uint8] | str | None:
        if self.mode == "ansi":
            return control_text(view) if isinstance(view, ControlView) else cell_text(view)
        if self._painter is None or self._painter.radius_m != view.radius_m:
            from isac_gym.viz.control_frames import ControlPainter
            from isac_gym.viz.frames import FramePainter

            kind = ControlPainter if isinstance(view, ControlView) else FramePainter
            self._painter = kind(view.radius_m)
        frame = self._painter.paint(view)
        if self.mode == "rgb_array":
            return frame
        self._show(frame)
        return None

    def close(self) -> None:
        if self._shown is not None:
            from matplotlib import pyplot

            pyplot.close(self._shown.figure)
        self._painter = self._shown = None

    def _show(self, frame: NDArray[np.uint8]) -> None:
        from matplotlib import pyplot

        if self._shown is None:
            self._shown = pyplot.figure(dpi=100).figimage(frame, resize=True)
            pyplot.show(block=False)
        self._shown.set_data(frame)
        canvas = self._shown.figure.canvas
        canvas.draw_idle()
        canvas.start_event_loop(1 / RENDER_FPS)
