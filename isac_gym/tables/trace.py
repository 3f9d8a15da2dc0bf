"""A user's trace, in any of its forms, as the rows that an environment steps through."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.cell import Cell
from isac_gym.scenario import InvalidScenario, as_scenario, check_scenarios

Trace = NDArray[np.float64] | tuple[Cell, ...]


def load_trace(trace: Any) -> Trace:
    """Validated scenarios, (n, 8), or a tuple of `Cell`s. n is at least 1.

    `trace` is a table's path, a pandas DataFrame, an (n, 8) array, or a sequence of
    `Scenario`s, mappings, rows of eight values or `Cell`s.
    """
    if isinstance(trace, str | os.PathLike) or hasattr(trace, "columns"):
        from isac_gym.tables.scenarios import read_scenarios  # It loads pandas.

        return read_scenarios(trace)
    if isinstance(trace, np.ndarray) and trace.size:
        if trace.dtype.names is None:
            return check_scenarios(trace)
        trace = [dict(zip(trace.dtype.names, row, strict=True)) for row in trace.reshape(-1)]
    rows = () if isinstance(trace, Mapping) or not isinstance(trace, Iterable) else tuple(trace)
    if not rows:
        raise ValueError(
            "trace must be a table's path, a DataFrame, or a sequence of at least one "
            f"scenario or Cell; got {trace!r:.80}"
        )
    cells = sum(isinstance(row, Cell) for row in rows)
    if cells == len(rows):
        return rows
    if cells:
        raise ValueError("trace must hold only Cells or only scenarios, not both")
    scenarios = []
    for position, row in enumerate(rows):
        try:
            scenarios.append(np.asarray(as_scenario(row)))
        except ValueError as error:
            raise InvalidScenario(position, str(error)) from None
    return np.array(scenarios)
