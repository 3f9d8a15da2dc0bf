"""The cell from above, as in the paper's Fig. 1."""

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from isac_gym.cell import CellView
from isac_gym.metrics import OBJECTIVES

CLASS_COLOURS = ("#d55e00", "#0072b2", "#009e73")
_CLASS_MARKERS = ("s", "o", "D")
#: A velocity arrow ends where its user would be after this long.
_ARROW_S = 1.0


def draw_cell(axes: Axes, view: CellView) -> None:
    """The boundary, the base station, and the users by service class with their velocities."""
    draw_site(axes, view.radius_m)
    draw_users(axes, view)


def draw_site(axes: Axes, radius_m: float) -> None:
    """What stays the same while users move."""
    axes.add_patch(Circle((0, 0), radius_m, facecolor="#f4f6f8", edgecolor="0.4", linestyle="--"))
    handles = axes.plot(0, 0, "k^", markersize=11, label="base station")
    for name, colour, marker in zip(OBJECTIVES, CLASS_COLOURS, _CLASS_MARKERS, strict=True):
        handles.append(Line2D([], [], color=colour, marker=marker, linestyle="", label=name))
    arrow = Line2D([], [], color="0.5", marker=r"$\rightarrow$", markersize=10, linestyle="")
    arrow.set_label(f"travel in {_ARROW_S:g} s")
    axes.legend(
        handles=[*handles, arrow],
        # Outside the axes, which clip the arrows.
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=3,
        fontsize="small",
        frameon=False,
        handletextpad=0.2,
        columnspacing=0.8,
    )
    reach_m = 1.12 * radius_m
    axes.set(xlim=(-reach_m, reach_m), ylim=(-reach_m, reach_m), aspect="equal")
    axes.set(xlabel="x (m)", ylabel="y (m)")


def draw_users(axes: Axes, view: CellView) -> list[Artist]:
    """Add the users to a site, and return what was added."""
    arrows = axes.quiver(
        *view.positions_m.T,
        *view.velocities_mps.T,
        angles="xy",
        scale_units="xy",
        scale=1 / _ARROW_S,
        width=0.004,
        color="0.5",
    )
    artists: list[Artist] = [arrows]
    for service, (colour, marker) in enumerate(zip(CLASS_COLOURS, _CLASS_MARKERS, strict=True)):
        x_m, y_m = view.positions_m[view.classes == service].T
        artists += axes.plot(x_m, y_m, marker, color=colour, markeredgecolor="white", markersize=7)
    return artists
