"""The pictures of a controlled episode: users and tracks, queues, energy and the action."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse, Patch
from numpy.typing import NDArray

from isac_gym.scenario import BANDWIDTH, SNR
from isac_gym.viz.backdrop import Backdrop
from isac_gym.viz.cell import CLASS_COLOURS, draw_site, draw_users
from isac_gym.viz.control_view import ControlView, service_lines
from isac_gym.viz.style import LEGEND, new_figure, plain

#: An ellipse of this many standard deviations holds its target 95% of the time.
_DEVIATIONS = 2.448
_URGENCY_COLOURS = {"due now": "#b2182b", "next": "#ef8a62", "later": "#bdbdbd"}


class ControlPainter:
    """Draws the axes once, and for each frame only what changes."""

    def __init__(self, radius_m: float) -> None:
        self.radius_m = radius_m
        figure = new_figure(11.2, 7.04)  # Video encoders want multiples of 16 pixels.
        figure.set_dpi(100)
        rows: Any = [["cell", name] for name in ("notes", "served", "queues", "energy")]
        self._axes = axes = figure.subplot_mosaic(
            rows, width_ratios=(7, 4), height_ratios=(5, 1, 7, 1)
        )
        draw_site(axes["cell"], radius_m)
        keys = [
            Patch(facecolor="none", edgecolor="k", label="confirmed track (95%)"),
            Patch(facecolor="none", edgecolor="0.55", linestyle=":", label="tentative track"),
            Line2D([], [], color="k", marker="x", linestyle="", label="user not served"),
        ]
        figure.legend(handles=keys, loc="outside lower left", ncols=3, **LEGEND)
        axes["notes"].set_axis_off()
        axes["served"].set(xlim=(0, 1), ylim=(-0.4, 0.4), yticks=[], xlabel="share of users served")
        axes["energy"].set(
            xlim=(0, 1), ylim=(-0.4, 0.4), yticks=[], xlabel="energy, share of the store"
        )
        axes["queues"].set(xlim=(0, 1), ylim=(0, 4), xticks=[], xlabel="each user's queue")
        axes["queues"].set_ylabel("bits / mean offered in a budget")
        keys = [Patch(color=colour, label=name) for name, colour in _URGENCY_COLOURS.items()]
        axes["queues"].legend(
            handles=keys, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, **LEGEND
        )
        self._backdrop = Backdrop(figure)

    def paint(self, view: ControlView) -> NDArray[np.uint8]:
        """A fresh RGB image, (height, width, 3)."""
        return self._backdrop.frame([*self._map(view), *self._queues(view), *self._gauges(view)])

    def _map(self, view: ControlView) -> list[Artist]:
        axes = self._axes["cell"]
        artists = draw_users(axes, view.cell)
        artists += axes.plot(*view.cell.positions_m[~view.served].T, "kx", markersize=5)
        variances, directions = np.linalg.eigh(view.covariances_m2)
        sizes_m = 2 * _DEVIATIONS * np.sqrt(variances.clip(0))
        angles = np.degrees(np.arctan2(directions[:, 1, 0], directions[:, 0, 0]))
        for centre, size, angle, sure in zip(
            view.tracks_m, sizes_m, angles, view.confirmed, strict=True
        ):
            colour, style = ("k", "-") if sure else ("0.55", ":")
            ellipse = Ellipse(
                centre, *size, angle=angle, fill=False, color=colour, linestyle=style, lw=0.8
            )
            artists.append(axes.add_artist(ellipse))
        return artists

    def _queues(self, view: ControlView) -> list[Artist]:
        callers = max(np.count_nonzero(view.cell.classes), 1)
        totals = view.backlog_bits.cumsum(axis=0) * callers / view.offered_bits
        edges = np.linspace(0, 1, totals.shape[1] + 1)
        tops = totals[[0, min(1, len(totals) - 1), -1]]
        return [
            self._axes["queues"].stairs(top, edges, fill=True, color=colour)
            for top, colour in reversed(list(zip(tops, _URGENCY_COLOURS.values(), strict=True)))
        ]

    def _gauges(self, view: ControlView) -> list[Artist]:
        axes, served, z = self._axes, view.info["vector_reward"], view.cell.scenario
        cell = f"step {view.cell.step}, SNR {z[SNR]:.0f} dB, bandwidth {z[BANDWIDTH] / 1e6:.0f} MHz"
        action = plain(view.cell.waveform or "no action yet")
        return [
            axes["notes"].text(0, 1, action, va="top", weight="bold", size="large"),
            axes["notes"].text(
                0, 0.78, "\n".join([cell, *service_lines(view)]), va="top", linespacing=1.7
            ),
            *axes["served"].barh(
                [0] * 3, served, left=served.cumsum() - served, color=CLASS_COLOURS
            ),
            *axes["energy"].barh(0, view.info["stored_j"] / view.store_j, color="#e69f00"),
        ]
