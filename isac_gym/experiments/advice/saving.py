"""A labelled table as a file, in the format that its name promises."""

from pathlib import Path

import pandas as pd

from isac_gym.files import write_csv
from isac_gym.scenario import FIELDS
from isac_gym.tables.formats import PARQUET_SUFFIXES
from isac_gym.tables.workbook import check_fits_workbook, write_workbook

_CSV_SUFFIXES = (".csv", ".txt", "")
_WORKBOOK_SUFFIX = ".xlsx"


def check_suffix(out: Path) -> None:
    formats = "--out must name a .csv, .xlsx or .parquet file"
    if out.is_dir():
        raise ValueError(f"{out} is a directory; {formats}")
    if out.suffix.lower() not in (*_CSV_SUFFIXES, _WORKBOOK_SUFFIX, *PARQUET_SUFFIXES):
        raise ValueError(f"cannot write {out.suffix}; {formats}")


def check_fits(cells: pd.DataFrame, out: Path) -> None:
    """Refuse, before the long work, a table that the format of `out` cannot hold."""
    if out.suffix.lower() == _WORKBOOK_SUFFIX:
        check_fits_workbook(cells)
    elif out.suffix.lower() in PARQUET_SUFFIXES and cells.columns.has_duplicates:
        name = cells.columns[cells.columns.duplicated()][0]
        raise ValueError(f"Parquet cannot hold two columns named {name!r}; write .csv or .xlsx")


def save_table(table: pd.DataFrame, path: Path, suffix: str) -> None:
    if suffix.lower() in _CSV_SUFFIXES:
        return write_csv(table, path)
    table = table.astype(dict.fromkeys(FIELDS, float))
    if suffix.lower() == _WORKBOOK_SUFFIX:
        return write_workbook(table, path)
    # A workbook's column may mix numbers and text, and a Parquet column may not.
    mixed = [name for name, cells in table.items() if _is_mixed(cells)]
    table.astype(dict.fromkeys(mixed, "string")).to_parquet(path, index=False)


def _is_mixed(cells: pd.Series) -> bool:
    types = set(map(type, cells.dropna())) if cells.dtype == object else set()
    return len(types) > 1 and types != {int, float}
