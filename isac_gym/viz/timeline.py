"""One episode: how the cell changed, and what each policy chose."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from numpy.typing import NDArray

from isac_gym.metrics import OBJECTIVES
from isac_gym.scenario import BANDWIDTH, DOPPLER_SPREAD, SNR
from isac_gym.viz.style import agent_label, new_figure, waveform_colours, waveform_legend

_TRACES = (
    ("SNR\n(dB)", SNR, 1),
    ("Doppler\n(kHz)", DOPPLER_SPREAD, 1e3),
    ("Band\n(MHz)", BANDWIDTH, 1e6),
)


def draw_choices(axes: Axes, image: NDArray[Any], agents: Collection[str]) -> AxesImage:
    """A strip for each agent, with a value or a colour for each step."""
    rows, steps = np.arange(len(agents)), image.shape[1]
    extent = (0, steps, len(rows) - 0.5, -0.5)
    drawn = axes.imshow(image, aspect="auto", interpolation="none", extent=extent)
    axes.hlines(rows[1:] - 0.5, 0, steps, "white")
    axes.set_yticks(rows, map(agent_label, agents), fontsize="small")
    return drawn


def timeline(
    scenarios: NDArray[np.float64], actions: Mapping[str, NDArray[Any]], waveforms: Sequence[str]
) -> Figure:
    """z at each step, (T, 8), above each policy's actions, (T,)."""
    heights = (1.1, 0.6, 0.6, 0.6, 0.2 * len(actions) + 0.1)
    figure = new_figure(9, sum(heights) + 1.2)
    demand, *traces, choices = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    edges = np.arange(len(scenarios) + 1)
    held = np.concatenate([scenarios, scenarios[-1:]])
    greys = ("0.25", "0.55", "0.85")
    demand.stackplot(edges, held[:, :3].T, labels=OBJECTIVES, colors=greys, step="post")
    demand.set(ylim=(0, 1), ylabel="Demand")
    demand.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    for axes, (label, column, unit) in zip(traces, _TRACES, strict=True):
        axes.step(edges, held[:, column] / unit, where="post", color="0.25")
        axes.set_ylabel(label)
    image = to_rgba_array(waveform_colours(waveforms))[np.array(list(actions.values()))]
    draw_choices(choices, image, actions)
    choices.set_xlabel("step")
    waveform_legend(figure, waveforms)
    figure.set_label("One episode's demand and channel, and each policy's choices")
    return figure
