"""Quick frames: a figure is drawn once, and each frame adds only what changes."""

from collections.abc import Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray


class Backdrop:
    def __init__(self, figure: Figure) -> None:
        self._canvas = FigureCanvasAgg(figure)
        self._canvas.draw()
        self._pixels = self._canvas.copy_from_bbox(figure.bbox)

    def frame(self, passing: list[Artist], lasting: Iterable[Artist] = ()) -> NDArray[np.uint8]:
        """A fresh RGB image, (height, width, 3). The `passing` artists then leave the figure."""
        self._canvas.restore_region(self._pixels)
        for artist in (*passing, *lasting):
            self._canvas.figure.draw_artist(artist)
        for artist in passing:
            artist.remove()
        return np.asarray(self._canvas.buffer_rgba())[..., :3].copy()
