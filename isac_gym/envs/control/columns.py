"""A control recording as a table, and back.

An episode of T steps has T + 1 rows. What belongs to each user or action is a list in its row. The
last row holds only where the cell ends up, so its lists for actions are empty.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.scenario import FIELDS, check_scenarios
from isac_gym.services.kalman import ECHO
from isac_gym.services.scoring import TRUTH
from isac_gym.simulation.control import ControlRecording, flat_actions


def to_columns(recording: ControlRecording, first_episode: int = 0) -> dict[str, Any]:
    episodes, rows, users = recording.users.shape
    played = np.tile(np.arange(rows) < rows - 1, episodes)
    echoes = np.pad(recording.echo_counts.sum(axis=2), [(0, 0), (0, 1)]).ravel()

    def lists(values: NDArray[Any], lengths: NDArray[Any]) -> pa.Array:
        return pa.LargeListArray.from_arrays(np.append(0, lengths.cumsum()), values.ravel())

    by_action = {
        name: getattr(recording, name) for name in ("transmit_w", "rates_bps", "echo_counts")
    }
    return {
        "episode": np.arange(first_episode, first_episode + episodes).repeat(rows),
        "step": np.tile(np.arange(rows), episodes),
        "seed": recording.seeds.repeat(rows),
        **dict(zip(FIELDS, recording.scenarios.reshape(-1, len(FIELDS)).T.copy(), strict=True)),
        **{
            f"user_{name}": lists(recording.users[name], np.full(len(played), users))
            for name in TRUTH.names or ()
        },
        **{name: lists(values, played * values[0, 0].size) for name, values in by_action.items()},
        **{f"echo_{name}": lists(recording.echoes[name], echoes) for name in ECHO.names or ()},
    }


def from_table(table: pa.Table, config: Config) -> tuple[NDArray[Any], ...]:
    """The arrays of a `ControlRecording`, in order."""
    if config.control is None:
        raise ValueError("its config lacks the control settings")
    rows = config.episode_steps + 1
    episodes, users = len(table) // rows, config.num_users

    def read(name: str, kind: Any, *shape: int, least: float = -np.inf) -> NDArray[Any]:
        if name not in table.column_names:
            raise ValueError(f"the column {name} is missing")
        column = table[name].combine_chunks()
        column = column.flatten() if hasattr(column, "flatten") else column
        values = np.array(column.to_tensor(), kind)  # The direct `to_numpy` would import pandas.
        if values.size != np.prod(shape) or not (np.isfinite(values) & (values >= least)).all():
            raise ValueError(f"the column {name} has too few values, too many, or impossible ones")
        return values.reshape(shape)

    def records(prefix: str, kind: np.dtype[Any], *shape: int) -> NDArray[Any]:
        out = np.empty(shape, kind)
        for name in kind.names or ():
            out[name] = read(f"{prefix}_{name}", kind[name], *shape)
        return out

    step, seeds = read("step", np.int64, episodes, rows), read("seed", np.uint64, episodes, rows)
    if not episodes or (step != np.arange(rows)).any() or (seeds != seeds[:, :1]).any():
        raise ValueError(f"its rows are not whole episodes of {rows - 1} steps, in order")
    scenarios = np.stack([read(name, np.float64, episodes, rows) for name in FIELDS], axis=-1)
    check_scenarios(scenarios.reshape(-1, len(FIELDS)))
    by_action = episodes, rows - 1, len(flat_actions(config)) - 1
    counts = read("echo_counts", np.int32, *by_action, least=0)
    return (
        seeds[:, 0].copy(),
        scenarios,
        records("user", TRUTH, episodes, rows, users),
        read("transmit_w", np.float32, *by_action, least=0),
        read("rates_bps", np.float32, *by_action, users, least=0),
        counts,
        records("echo", ECHO, counts.sum()),
    )
