"""Links' error rates and goodput, with error bars."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from isac_gym.viz.style import LEGEND, line_style, new_figure, waveform_colours, waveform_label

KMH_PER_MPS = 3.6
_LABELS = {"bler": "BLER", "ber": "BER", "goodput_bps_per_hz": "Goodput (bit/s/Hz)"}
_THIN: dict[str, Any] = {"linewidth": 1.2, "elinewidth": 0.7, "capsize": 2}


def draw_link_curves(table: pd.DataFrame, title: str, metrics: Sequence[str]) -> Figure:
    """A panel for each metric: a colour and marker for each waveform, and dashes for each scheme.

    A logarithmic axis has no place for a point without errors, so that is left out.
    """
    by_speed = table["speed_mps"].nunique() > 1
    table = table.assign(x=table["speed_mps"] * KMH_PER_MPS if by_speed else table["snr_db"])
    names = list(table["waveform"].unique())
    looks: dict[Any, Any] = {
        name: line_style(index) | {"color": colour, "linestyle": "", "fillstyle": "none"}
        for index, (name, colour) in enumerate(zip(names, waveform_colours(names), strict=True))
    }
    dashes = {
        s: {"linestyle": line_style(i)["linestyle"]} for i, s in enumerate(table["scheme"].unique())
    }
    figure = new_figure(2.6 + 3.8 * len(metrics), 4.8)
    figure.suptitle(title, fontsize=10, wrap=True)
    for index, metric in enumerate(metrics, 1):
        axes, is_rate = figure.add_subplot(1, len(metrics), index), metric in ("ber", "bler")
        shown = table[metric].where(table[metric] > 0) if is_rate else table[metric]
        for (name, scheme), curve in table.sort_values("x").groupby(["waveform", "scheme"]):
            y = shown[curve.index]
            bars = abs(y - curve[f"{metric}_low"]), abs(curve[f"{metric}_high"] - y)
            axes.errorbar(curve["x"], y, bars, **_THIN, **looks[name] | dashes[scheme])
        if is_rate:
            axes.set_ylim(min(0.08, shown.min() / 3), 1.2)
            axes.set_yscale("log")
        axes.update_datalim([(x, 1) for x in table["x"]], updatey=False)
        axes.autoscale(axis="x")
        axes.set(xlabel="Speed (km/h)" if by_speed else "SNR (dB)", ylabel=_LABELS[metric])
        axes.grid(alpha=0.25)
    handles = [Line2D([], [], label=waveform_label(name), **look) for name, look in looks.items()]
    handles += [Line2D([], [], color="black", label=name, **look) for name, look in dashes.items()]
    figure.legend(
        handles=handles, loc="outside lower center", ncols=3 * min(len(metrics), 2), **LEGEND
    )
    return figure
