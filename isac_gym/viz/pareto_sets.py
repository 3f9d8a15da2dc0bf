"""Figures of a dataset's Pareto labels, (n, K)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from isac_gym.viz.style import new_figure, waveform_colours, waveform_label

_ACCURACIES = {"exact_match": "exact match", "hamming_loss": "Hamming loss"}


def set_size_figure(labels: NDArray[np.bool_]) -> Figure:
    sizes, possible = labels.sum(axis=1), np.arange(1, labels.shape[1] + 1)
    title = f"Fig. 3: Pareto set sizes (mean {sizes.mean():.2f}, median {np.median(sizes):g})"
    shares = (sizes[:, None] == possible).mean(axis=0)
    figure, axes = _share_bars(title, [str(size) for size in possible], shares, ["#5b6b82"])
    axes.set_xlabel("waveforms in the set")
    return figure


def inclusion_figure(labels: NDArray[np.bool_], waveforms: Sequence[str]) -> Figure:
    names = [waveform_label(name) for name in waveforms]
    title = "Fig. 4: how often each waveform is in the Pareto set"
    return _share_bars(title, names, labels.mean(axis=0), waveform_colours(waveforms))[0]


def epsilon_figure(sweep: pd.DataFrame, epsilon: float) -> Figure:
    """`sweep` has a row for each `epsilon` and `model`, with `mean_set_size` and the metrics."""
    figure = new_figure(9, 3.1)
    sizes, *accuracies = figure.subplots(1, 1 + len(_ACCURACIES))
    sizes.plot(sweep.epsilon, sweep.mean_set_size, "o-", color="0.2")
    sizes.set_ylabel("mean set size")
    for axes, (metric, label) in zip(accuracies, _ACCURACIES.items(), strict=True):
        for (model, rows), style in zip(sweep.groupby("model"), ("s:", "x--", "o-"), strict=True):
            axes.plot(rows.epsilon, rows[metric], style, label=model.replace("_", " "), mfc="none")
        axes.set(ylabel=label, ylim=(0, None))
    for axes in (sizes, *accuracies):
        axes.axvline(epsilon, color="0.7", linewidth=1, zorder=0, label="epsilon in use")
        axes.set_xlabel("epsilon")
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    figure.set_label("Set size, exact match and Hamming loss against epsilon")
    return figure


def _share_bars(
    title: str, names: Sequence[str], shares: NDArray[np.float64], colours: Sequence[str]
) -> tuple[Figure, Axes]:
    figure = new_figure(max(5.5, 0.1 * len(names) * max(map(len, names)) + 1), 3.2)
    axes = figure.subplots()
    axes.bar_label(axes.bar(names, shares, color=colours), fmt="{:.1%}")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_title(title, fontsize="medium")
    axes.set_ylabel("share of scenarios")
    axes.margins(y=0.1)
    axes.spines[["top", "right"]].set_visible(False)
    figure.set_label(title)
    return figure, axes
