"""Colours and names shared by every figure.

Build figures with `new_figure`, not pyplot, so that no window opens and no global state changes.
"""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

from matplotlib import colormaps, rc_context
from matplotlib.colors import to_hex
from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from isac_gym.config.config import BUILT_IN_WAVEFORMS, WAVEFORM_NAMES

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
_PALETTE = ("#0072b2", "#56b4e9", "#009e73", "#e69f00", "#cc79a7", "#d55e00")
_BUILT_IN_COLOURS = dict(zip(BUILT_IN_WAVEFORMS, _PALETTE, strict=True))
FAMILY_COLOURS = {
    "supervised": "#0072b2",
    "bandit": "#d55e00",
    "rl": "#009e73",
    "custom": "#cc79a7",
    "rule": "#e69f00",
    "fixed": "#8c8c8c",
    "oracle": "#000000",
    "one-step": "#56b4e9",
}
_MARKERS = "os^DvX<P>*hp"
_DASHES = ("-", (0, (5, 2)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), (0, (2.5, 1.5)), (0, (9, 2)))
FAMILY_MARKERS = dict(zip(FAMILY_COLOURS, _MARKERS, strict=False))
LEGEND: dict[str, Any] = {
    "frameon": False,
    "fontsize": "small",
    "columnspacing": 1,
    "handlelength": 2.6,
    "handletextpad": 0.5,
}


def plain(text: str) -> str:
    """Users' text as matplotlib must be given it, or it would read `$...$` as mathematics."""
    return text.replace("$", r"\$")


def waveform_label(name: str) -> str:
    """The name to draw: "OFDM" for "ofdm", "OFDM(cp=32)" for a variant, a user's as it is."""
    kind, bracket, options = name.partition("(")
    label = kind.upper().replace("-S-", "-s-") + bracket + options
    return plain(label if kind in WAVEFORM_NAMES else name)


def waveform_colours(names: Sequence[str]) -> list[str]:
    """One colour for each name. A built-in waveform has the same one in any list."""
    pairs = colormaps["tab20b"]
    hues = (3, 1, 4, 2, 0)  # Dark red first, and last the blue that is near OFDM's.
    spare = cycle(to_hex(pairs(4 * hue + shade)) for shade in (0, 2, 1, 3) for hue in hues)
    return [_BUILT_IN_COLOURS.get(name) or next(spare) for name in names]


def waveform_legend(figure: Figure, names: Sequence[str]) -> None:
    """Put the waveforms' colours and names under a figure made by `new_figure`."""
    handles = [Patch(color=colour) for colour in waveform_colours(names)]
    labels = [waveform_label(name) for name in names]
    figure.legend(handles, labels, loc="outside lower center", ncols=6, frameon=False)


def line_style(index: int) -> dict[str, Any]:
    """The dashes and marker of a plot's line, which tell it from the others in greyscale."""
    # The dashes slip by one at each round of the markers, so that no pair comes back soon.
    dashes = _DASHES[(index + index // len(_MARKERS)) % len(_DASHES)]
    return {"linestyle": dashes, "marker": _MARKERS[index % len(_MARKERS)], "markersize": 4}


class _PaperFigure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Embed TrueType fonts. Publishers refuse the Type 3 fonts that are the default."""
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **options)


def new_figure(width_in: float, height_in: float) -> Figure:
    return _PaperFigure(figsize=(width_in, height_in), dpi=130, layout="constrained")


def family_legend(figure: FigureBase, families: Iterable[str], columns: int = 3) -> None:
    present = set(families)
    names = [family for family in FAMILY_COLOURS if family in present]
    handles = [Line2D([], [], ls="", c=FAMILY_COLOURS[n], marker=FAMILY_MARKERS[n]) for n in names]
    figure.legend(handles, names, loc="outside lower center", ncols=columns, **LEGEND)


def agent_label(name: str) -> str:
    """The name to draw, shortened so that it leaves room for the plot."""
    return plain(name if len(name) <= 32 else f"{name[:12]}...{name[-15:]}")
