"""One episode of the control env: what each policy sent, stored and served."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from numpy.typing import NDArray

from isac_gym.viz.style import new_figure, waveform_colours, waveform_legend
from isac_gym.viz.timeline import draw_choices


def control_timeline(
    played: Mapping[str, tuple[NDArray[Any], NDArray[Any]]], waveforms: Sequence[str]
) -> Figure:
    """From each policy's waveform and `info` record at each step, both (T,)."""
    figure = new_figure(9, 0.6 * len(played) + 1.6)
    sent, *shaded = figure.subplots(3, sharex=True)
    colours = to_rgba_array([*waveform_colours(waveforms), "white"])
    chosen = [np.where(reports["awake"], each, -1) for each, reports in played.values()]
    draw_choices(sent, colours[np.array(chosen)], played)
    reports = np.stack([each for _, each in played.values()])
    served = 100 * reports["vector_reward"].sum(axis=-1)
    panels = ("Served (%)", served, 100), ("Stored (J)", reports["stored_j"], None)
    for axes, (label, values, top) in zip(shaded, panels, strict=True):
        image = draw_choices(axes, values, played)
        image.set_clim(0, top)
        figure.colorbar(image, ax=axes, label=label, aspect=8, pad=0.01)
    shaded[-1].set_xlabel("step")
    waveform_legend(figure, waveforms)
    figure.set_label("One episode's waveforms, users served and stored energy under each policy")
    return figure
