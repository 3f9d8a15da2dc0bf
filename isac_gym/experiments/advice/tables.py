"""Advice laid out: as columns added to the user's table, or as text for one scenario."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from isac_gym.experiments.advice.answers import Advice
from isac_gym.metrics import OBJECTIVES

_SCORE_COLUMNS = (*(f"j_{name}" for name in OBJECTIVES), "utility")


def labelled_table(cells: pd.DataFrame, advice: Advice) -> pd.DataFrame:
    """`cells`, then the recommended waveform, the Pareto set and that waveform's objectives."""
    names = np.array(advice.waveforms, dtype=object)
    # Each set as a bit mask, so that only the distinct ones are spelled out.
    masks = advice.pareto @ (np.uint64(1) << np.arange(len(names), dtype=np.uint64))
    _, first, inverse = np.unique(masks, return_index=True, return_inverse=True)
    sets = np.array(["|".join(names[members]) for members in advice.pareto[first]], dtype=object)
    added: dict[str, Any] = {"waveform": names[advice.choice], "pareto_set": sets[inverse]}
    if advice.objectives is not None:
        chosen = advice.objectives[np.arange(len(cells)), advice.choice]
        added |= zip(_SCORE_COLUMNS, (*chosen.T, chosen.sum(axis=1)), strict=True)
    if advice.extrapolated is not None:
        added["extrapolated"] = advice.extrapolated

    renamed = {}
    for name in filter(cells.columns.__contains__, added):
        renamed[name] = name
        while renamed[name] in cells.columns:
            renamed[name] = f"input_{renamed[name]}"
    if renamed:
        listed = ", ".join(renamed.values())
        warnings.warn(f"columns named like the added ones are kept as {listed}", stacklevel=2)
    return cells.rename(columns=renamed).assign(**added)


def advice_text(advice: Advice) -> str:
    """The answer for the first scenario, with every waveform's objectives."""
    names = np.array(advice.waveforms)
    lines = [
        f"Recommended waveform: {names[advice.choice[0]]}",
        f"Pareto set: {', '.join(names[advice.pareto[0]])}",
        "",
    ]
    if advice.objectives is None:
        lines.append("This model is a classifier: it predicts no objectives.")
    else:
        objectives = pd.DataFrame(advice.objectives[0], names, OBJECTIVES)
        objectives["utility"] = objectives.sum(axis=1)
        lines.append(objectives.to_string(float_format="{:.4f}".format))
    return "\n".join(lines)
