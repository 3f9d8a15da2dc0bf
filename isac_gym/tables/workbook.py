"""Excel workbooks to tables of cells, and back."""

import datetime
import math
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl
import pandas as pd
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

from isac_gym.tables import limits
from isac_gym.tables.columns import MAX_TITLE_ROWS, fields_named, no_header

_SHEET_ROWS = 2**20
_CELL_CHARACTERS = 32_767
_TIMES = (datetime.date, datetime.time, datetime.timedelta)


def read_workbook(path: Path, fields: tuple[str, ...]) -> pd.DataFrame:
    """The cells below the header, of the types they were saved in, indexed by row number."""
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles, which we never read.
        try:
            unpacked_bytes = sum(member.file_size for member in ZipFile(file).infolist())
            limits.check_size(unpacked_bytes, limits.MAX_BYTES, "bytes")
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                return _table(*_find_header(book.worksheets, fields))
        except (ValueError, MemoryError):
            raise
        except Exception as error:  # A wrong file can fail anywhere in zipfile, XML or openpyxl.
            raise ValueError(
                f"damaged, locked with a password, or not an .xlsx workbook ({error})"
            ) from None


def _rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    """Every row with its number, and without its trailing empty cells."""
    sheet.reset_dimensions()  # Some programs state a size that leaves rows out.
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        limits.check_size(number, _SHEET_ROWS, "rows in a sheet")
        cells = [None if isinstance(cell, str) and not cell.strip() else cell for cell in row]
        while cells and cells[-1] is None:
            cells.pop()
        yield number, cells


def _find_header(sheets: list[Any], fields: tuple[str, ...]) -> tuple[Any, int]:
    """The one visible sheet that holds scenarios, and the number of its header's row."""
    named = {
        sheet: [fields_named(row, fields) for _, row in islice(_rows(sheet), MAX_TITLE_ROWS + 1)]
        or [0]
        for sheet in sheets
        if sheet.sheet_state == "visible"
    }
    most = max(map(max, named.values()), default=0)
    if not most:
        raise no_header(fields)
    # A sheet with a misspelt column is still a rival; a page of notes is not.
    sheet, *rivals = (sheet for sheet, counts in named.items() if max(counts) > most / 2)
    if rivals:
        titles = ", ".join(repr(each.title) for each in (sheet, *rivals))
        raise ValueError(f"the sheets {titles} all hold scenarios; hide all but one")
    return sheet, named[sheet].index(most) + 1


def _table(sheet: Any, header_number: int) -> pd.DataFrame:
    numbered = islice(_rows(sheet), header_number - 1, None)
    _, header = next(numbered)
    rows, width = {}, len(header)
    for number, row in numbered:
        if row and row != header:
            rows[number], width = row, max(width, len(row))
            limits.check_size(len(rows) * width, limits.MAX_CELLS, "cells")
    table = pd.DataFrame(list(rows.values()), list(rows), dtype=object)
    table = table.reindex(columns=range(width))
    names = ["" if name is None else str(name) for name in header] + [""] * (width - len(header))
    used = table.notna().any().to_numpy() | [bool(name) for name in names]
    return table.set_axis(names, axis=1).loc[:, used]


def check_fits_workbook(table: pd.DataFrame) -> None:
    """Refuse what a workbook would lose. Call it before long work."""
    advice = "write .csv or .parquet instead"
    if len(table) >= _SHEET_ROWS:
        raise ValueError(f"a workbook holds {_SHEET_ROWS - 1:,} rows below its header; {advice}")
    for name, cells in table.items():
        for row, cell in (("1", name), *cells.dropna().items()):
            if len(text := str(cell)) > _CELL_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(text):
                raise ValueError(
                    f"row {row}, column {name!r}: a workbook cannot hold control characters, or "
                    f"more than {_CELL_CHARACTERS:,} characters in a cell; {advice}"
                )


def write_workbook(table: pd.DataFrame, path: Path) -> None:
    """Write a table without its index. Text stays text, even `=1+1` and `#N/A`."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("scenarios")
    sheet.append([_cell(sheet, name) for name in table.columns])
    for row in table.astype(object).where(table.notna(), None).itertuples(index=False, name=None):
        sheet.append([_cell(sheet, value) for value in row])
    book.save(path)


def _cell(sheet: Any, value: Any) -> Any:
    # Excel keeps 15 digits and no time zone, so a longer id or a zoned time goes in as text.
    if (
        value is None
        or (isinstance(value, int) and abs(value) < 10**15)
        or (isinstance(value, float) and math.isfinite(value))
        or (isinstance(value, _TIMES) and getattr(value, "tzinfo", None) is None)
    ):
        return value
    cell = WriteOnlyCell(sheet, str(value))
    cell.data_type = "s"
    return cell
