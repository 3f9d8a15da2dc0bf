"""Users' tables of scenarios, from CSV or Parquet. docs/scenarios.md lists the accepted forms."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from isac_gym.files import StrPath
from isac_gym.scenario import FIELDS, InvalidScenario, check_scenarios
from isac_gym.tables.delimited import column_key, read_delimited
from isac_gym.tables.numerals import UnreadableNumber, plain_numerals

MAX_ROWS = 5_000_000
MAX_BYTES = 2**31
PARQUET_SUFFIXES = (".parquet", ".pq")


@dataclass(frozen=True, eq=False)
class ScenarioTable:
    #: Every column in the file's order, indexed by row number. Those of the scenario have their
    #: field's name and plain numerals; the rest are as they were.
    cells: pd.DataFrame
    #: Validated, (n, 8).
    scenarios: NDArray[np.float64]


def read_scenarios(path: StrPath) -> NDArray[np.float64]:
    """The validated scenarios of a CSV or Parquet file, (n, 8)."""
    return read_table(path).scenarios


def read_table(path: StrPath) -> ScenarioTable:
    """Read a file that has a column for each field of `Scenario`, in any order and letter case."""
    try:
        return parse_table(*_read_cells(Path(path)))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def parse_table(cells: pd.DataFrame, point_is_decimal: bool = True) -> ScenarioTable:
    """Find the scenarios in a table of numbers or text. Errors name a row by its index."""
    cells = cells.set_axis(_field_names([str(name) for name in cells.columns]), axis=1)
    if cells.empty:
        raise ValueError("no scenarios below the header")
    numerals = _numerals(cells, point_is_decimal)
    values = numerals.astype("float64[pyarrow]").to_numpy(np.float64)
    try:
        scenarios = check_scenarios(values.reshape(len(FIELDS), -1).T)
    except InvalidScenario as error:
        raise ValueError(f"row {cells.index[error.row]}: {error.cause}") from None
    for position, name in enumerate(FIELDS):
        cells[name] = numerals.array[position * len(cells) : (position + 1) * len(cells)]
    return ScenarioTable(cells, scenarios)


def _read_cells(path: Path) -> tuple[pd.DataFrame, bool]:
    """The table, and whether its form alone says that a point marks decimals."""
    _check_size(path.stat().st_size, MAX_BYTES, "bytes")
    if path.suffix.lower() in PARQUET_SUFFIXES:
        return _read_parquet(path), True
    content = path.read_bytes()
    _check_size(max(content.count(b"\n"), content.count(b"\r")) - 1, MAX_ROWS, "rows")
    cells, delimiter = read_delimited(content, FIELDS)
    return cells, delimiter == ","


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        with pq.ParquetFile(path) as file:
            _check_size(file.metadata.num_rows, MAX_ROWS, "rows")
            cells = file.read().to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"truncated, or not a Parquet file ({error})") from None
    return cells.set_axis(cells.index + 1)


def _check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(f"a table may have {limit:,} {unit}, and this has {size:,}; split it")


def _field_names(headers: list[str]) -> list[str]:
    names = [column_key(header) if column_key(header) in FIELDS else header for header in headers]
    others = {column_key(name): name for name in names if name not in FIELDS}
    faults = []
    for field in FIELDS:
        if names.count(field) > 1:
            faults.append(f"column {field} appears {names.count(field)} times")
        elif field not in names:
            nearest = get_close_matches(field, others, n=1)
            hint = f" (rename {others[nearest[0]]!r}, and check its unit?)" if nearest else ""
            faults.append(f"column {field} is missing{hint}")
    if faults:
        raise ValueError(f"in the header, {'; '.join(faults)}")
    return names


def _numerals(cells: pd.DataFrame, point_is_decimal: bool) -> pd.Series:
    """The eight columns end to end, since each shows how the others write their numbers."""
    columns = [cells[name].astype("string[pyarrow]") for name in FIELDS]
    for share in columns[:3]:
        percent = share.str.fullmatch("[0-9., \u00a0]+% *", na=False)
        share[percent] = share[percent].str.rstrip("% \u00a0") + "e-2"
    try:
        return plain_numerals(pd.concat(columns, ignore_index=True), point_is_decimal)
    except UnreadableNumber as error:
        position, cause = error.args
        column, row = divmod(position, len(cells))
        raise ValueError(f"row {cells.index[row]}, column {FIELDS[column]}: {cause}") from None
