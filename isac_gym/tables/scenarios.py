"""Users' tables of scenarios. docs/scenarios.md lists the accepted forms."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isac_gym.checks import check_number
from isac_gym.files import StrPath
from isac_gym.scenario import FIELDS, HIGHEST, InvalidScenario, check_scenarios
from isac_gym.tables.columns import PERCENT, find_columns
from isac_gym.tables.formats import read_cells
from isac_gym.tables.numerals import TEXT, read_together


@dataclass(frozen=True, eq=False)
class ScenarioTable:
    #: Every column in the file's order, indexed by row number. Those of the scenario have their
    #: field's name and unit, in plain numerals; the rest are as they were.
    cells: pd.DataFrame
    #: Validated, (n, 8).
    scenarios: NDArray[np.float64]


def read_scenarios(
    source: StrPath | pd.DataFrame, constants: Mapping[str, float] | None = None
) -> NDArray[np.float64]:
    """The validated scenarios, (n, 8) in SI units, of a DataFrame or a CSV, Excel or Parquet file.

    `constants` supplies the columns that the table lacks, as in `{"bandwidth_hz": 20e6}`.
    """
    return read_table(source, constants).scenarios


def read_table(
    source: StrPath | pd.DataFrame, constants: Mapping[str, float] | None = None
) -> ScenarioTable:
    """As `read_scenarios`, with the table's cells. Errors name a row by its index."""
    if isinstance(source, pd.DataFrame):
        return _parse(source, True, constants or {})
    try:
        return _parse(*read_cells(Path(source), FIELDS), constants or {})
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None


def _parse(
    cells: pd.DataFrame, point_is_decimal: bool, constants: Mapping[str, float]
) -> ScenarioTable:
    names = [str(name) for name in cells.columns]
    found = find_columns(names, constants)
    if cells.empty:
        raise ValueError("no scenarios below the header")
    cells = cells.set_axis(range(len(names)), axis=1)
    for name, value in constants.items():
        cells[len(names)] = check_number(name, value, -np.inf, np.inf)
        names.append(name)
    for field, (position, _) in found.items():
        names[position] = field
    cells = cells.set_axis(names, axis=1)

    scales = np.array([scale for _, scale in found.values()])
    numerals = _numerals(cells, scales, point_is_decimal)
    for field, scale, column in zip(FIELDS, scales, numerals, strict=True):
        cells[field] = (column if scale == 1 else _converted(column, scale)).array
    try:
        values = cells[list(FIELDS)].astype("float64[pyarrow]").to_numpy(np.float64)
        return ScenarioTable(cells, check_scenarios(values))
    except InvalidScenario as error:
        raise ValueError(f"row {cells.index[error.row]}: {error.cause}") from None


def _numerals(
    cells: pd.DataFrame, scales: NDArray[np.float64], point_is_decimal: bool
) -> list[pd.Series]:
    """The eight columns, of which the shares may be written as percentages."""
    columns = [cells[field].astype(TEXT) for field in FIELDS]
    for share, scale in zip(columns[:3], scales, strict=False):
        percent = share.str.fullmatch("[0-9., \u00a0]+% *", na=False)
        exponent = "" if scale == PERCENT else "e-2"
        share[percent] = share[percent].str.rstrip("% \u00a0") + exponent
    small = np.repeat(HIGHEST / scales < 1000, len(cells))
    return read_together([cells[field] for field in FIELDS], columns, point_is_decimal, small)


def _converted(numerals: pd.Series, scale: float) -> pd.Series:
    # Rounding to 15 digits makes 80 ns the very number that "8e-08" is.
    values = numerals.astype("float64[pyarrow]").to_numpy(np.float64) * scale
    return pd.Series([f"{value:.15g}" for value in values.tolist()], dtype=TEXT)
