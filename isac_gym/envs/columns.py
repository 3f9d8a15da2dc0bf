"""A recording as flat, named columns with one row a step, and back."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.metrics import OBJECTIVES
from isac_gym.scenario import FIELDS
from isac_gym.simulation.outcome import Recording

Columns = dict[str, NDArray[Any]]

_NEXT_FIELDS = tuple(f"next_{name}" for name in FIELDS)
_J = tuple(f"j_{name}" for name in OBJECTIVES)


def to_columns(recording: Recording, first_episode: int = 0) -> Columns:
    """Episodes also get `next_<field>`, z after the step. Independent scenarios do not move."""
    config = recording.config
    episodes, steps = recording.metrics.shape[:2]
    before, after = recording.scenarios[:, :-1], recording.scenarios[:, 1:]

    def named(names: Sequence[str], values: NDArray[Any]) -> Columns:
        return dict(zip(names, values.reshape(episodes * steps, -1).T.copy(), strict=True))

    return {
        "episode": np.arange(first_episode, first_episode + episodes).repeat(steps),
        "step": np.tile(np.arange(steps), episodes),
        "seed": np.asarray(recording.seeds, np.uint64).repeat(steps),
        **named(FIELDS, before),
        **named(_by_waveform(["pareto"], config), recording.pareto),
        **named(_by_waveform(_J, config), recording.objectives),
        **named(_by_waveform(config.metric_names, config), recording.metrics),
        **({} if steps == 1 and np.array_equal(before, after) else named(_NEXT_FIELDS, after)),
    }


def from_columns(
    read: Callable[[str], NDArray[Any]], present: Sequence[str], config: Config, steps: int
) -> tuple[NDArray[np.uint64], NDArray[np.float64], NDArray[np.float64]]:
    """A recording's seeds, scenarios and metrics. `read` gives one of the `present` columns."""
    metric_columns = _by_waveform(config.metric_names, config)
    closing_columns = _NEXT_FIELDS if steps > 1 or _NEXT_FIELDS[0] in present else FIELDS
    _require(present, ("step", "seed", *FIELDS, *closing_columns, *metric_columns))
    step, seed = read("step"), read("seed")
    episodes = len(step) // steps
    if not (
        episodes
        and np.array_equal(step, np.tile(np.arange(steps), episodes))
        and np.array_equal(seed, seed[::steps].repeat(steps))
    ):
        raise ValueError(f"its rows are not whole episodes of {steps} steps, in order")

    def stacked(names: Sequence[str]) -> NDArray[np.float64]:
        return _stacked(read, names, len(step)).reshape(episodes, steps, -1)

    scenarios = np.concatenate([stacked(FIELDS), stacked(closing_columns)[:, -1:]], axis=1)
    metrics = stacked(metric_columns).reshape(episodes, steps, len(config.waveforms), -1)
    return seed[::steps].astype(np.uint64), scenarios, metrics


def read_objectives(
    read: Callable[[str], NDArray[Any]], present: Sequence[str], recording: Recording
) -> NDArray[np.float64]:
    """J as the columns of this recording's file hold it, (E, T, K, 3)."""
    names = _by_waveform(_J, recording.config)
    episodes, steps, waveforms, _ = recording.metrics.shape
    _require(present, names)
    return _stacked(read, names, episodes * steps).reshape(episodes, steps, waveforms, len(_J))


def _require(present: Sequence[str], needed: Sequence[str]) -> None:
    if missing := [name for name in needed if name not in present]:
        raise ValueError(f"the column {missing[0]} is missing")


def _stacked(
    read: Callable[[str], NDArray[Any]], names: Sequence[str], rows: int
) -> NDArray[np.float64]:
    values = np.empty((rows, len(names)))
    for position, name in enumerate(names):
        values[:, position] = column = read(name)
        if not np.isfinite(column).all():
            raise ValueError(f"the column {name} holds a value that is not finite")
    return values


def _by_waveform(quantities: Sequence[str], config: Config) -> list[str]:
    return [f"{name}_{waveform}" for waveform in config.waveform_names for name in quantities]
