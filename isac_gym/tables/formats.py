"""A file of any format that we read, as a table of cells."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from isac_gym.tables import limits
from isac_gym.tables.delimited import read_delimited
from isac_gym.tables.workbook import read_workbook

PARQUET_SUFFIXES = (".parquet", ".pq")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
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
