"""Users' tables of scenarios. docs/scenarios.md lists the accepted forms."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from isac_gym.checks import check_number
from isac_gym.files import StrPath
from isac_gym.scenario import FIELDS, HIGHEST, InvalidScenario, check_scenarios
from isac_gym.tables import limits
from isac_gym.tables.columns import PERCENT, find_columns
from isac_gym.tables.delimited import read_delimited
from isac_gym.tables.numerals import UnreadableNumber, plain_numerals
from isac_gym.tables.workbook import read_workbook

PARQUET_SUFFIXES = (".parquet", ".pq")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_TEXT = "string[pyarrow]"
#: What to say of files that hold tables in a form that we do not read.
_OTHER_FORMATS = {
    ".mat": "a MATLAB file is not read; save the table with writetable(T, 'cells.csv')",
    **dict.fromkeys(
        (".npy", ".npz"),
        "a NumPy file names no columns; save it as CSV with a header, or pass the array as trace=",
    ),
    **dict.fromkeys(
        (".xls", ".xlsb", ".ods", ".numbers"),
        "this kind of workbook is not read; save it as .xlsx or CSV",
    ),
}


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


def read_cells(path: Path, fields: tuple[str, ...]) -> tuple[pd.DataFrame, bool]:
    """The table whose header names `fields`, and whether its form suggests a decimal point."""
    limits.check_size(path.stat().st_size, limits.MAX_BYTES, "bytes")
    suffix = path.suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise ValueError(_OTHER_FORMATS[suffix])
    if suffix in PARQUET_SUFFIXES:
        return _read_parquet(path), True
    if suffix in _WORKBOOK_SUFFIXES:
        return read_workbook(path, fields), False
    cells, delimiter = read_delimited(path, fields)
    return cells, delimiter == ","


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        with pq.ParquetFile(path) as file:
            limits.check_size(file.metadata.num_rows, limits.MAX_ROWS, "rows")
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            limits.check_size(sum(g.total_byte_size for g in groups), limits.MAX_BYTES, "bytes")
            cells = file.read().to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"truncated, or not a Parquet file ({error})") from None
    return cells.set_axis(cells.index + 1)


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
    """The eight columns, read together, since each shows how the others write their numbers."""
    columns = [cells[field].astype(_TEXT) for field in FIELDS]
    for share, scale in zip(columns[:3], scales, strict=False):
        percent = share.str.fullmatch("[0-9., \u00a0]+% *", na=False)
        exponent = "" if scale == PERCENT else "e-2"
        share[percent] = share[percent].str.rstrip("% \u00a0") + exponent
    exact = np.concatenate([stored_as_numbers(cells[field]) for field in FIELDS])
    small = np.repeat(HIGHEST / scales < 1000, len(cells))
    try:
        text = plain_numerals(pd.concat(columns, ignore_index=True), point_is_decimal, exact, small)
    except UnreadableNumber as error:
        position, cause = error.args
        column, row = divmod(position, len(cells))
        raise ValueError(f"row {cells.index[row]}, column {FIELDS[column]}: {cause}") from None
    return [text.iloc[start : start + len(cells)] for start in range(0, len(text), len(cells))]


def stored_as_numbers(column: pd.Series) -> NDArray[np.bool_]:
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        return np.array([not isinstance(cell, str) for cell in column])
    return np.full(len(column), not pd.api.types.is_string_dtype(column.dtype))


def _converted(numerals: pd.Series, scale: float) -> pd.Series:
    # Rounding to 15 digits makes 80 ns the very number that "8e-08" is.
    values = numerals.astype("float64[pyarrow]").to_numpy(np.float64) * scale
    return pd.Series([f"{value:.15g}" for value in values.tolist()], dtype=_TEXT)
