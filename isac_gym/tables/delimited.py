"""Delimited text, as people and spreadsheets save it, to a table of text cells."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice

import pandas as pd

DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 100
# Python strings take several times the memory of Arrow's, so few are alive at once.
_BATCH_ROWS = 10_000


def column_key(header: str) -> str:
    """A header without case, padding and punctuation: " SNR (dB)" is `snr_db`."""
    return re.sub(r"[\W_]+", "_", header.lower()).strip("_")


def read_delimited(content: bytes, expected: Collection[str]) -> tuple[pd.DataFrame, str]:
    """The cells, indexed by the row numbers that a spreadsheet shows, and the delimiter.

    The header is the row that names most of the `expected` columns. Blank rows are left out.
    """
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")
    try:
        head = list(islice(lines, MAX_TITLE_ROWS + 1))
        start, delimiter = _find_header(head, expected)
        rows = _numbered_rows(chain(head[start:], lines), delimiter, start + 1)
        return _table(rows), delimiter
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 10]
        raise ValueError(f'not UTF-8 text (near {near!r}); save it as "CSV UTF-8"') from None


def _find_header(head: list[str], expected: Collection[str]) -> tuple[int, str]:
    matches = {
        (start, delimiter): len(set(map(column_key, line.split(delimiter))).intersection(expected))
        for start, line in enumerate(head)
        for delimiter in DELIMITERS
    }
    if not any(matches.values()):
        raise ValueError(
            f"no header in the first {MAX_TITLE_ROWS} rows; one row must name the columns "
            f"{', '.join(expected)}, separated by commas, semicolons or tabs"
        )
    return max(matches, key=matches.__getitem__)


def _numbered_rows(
    lines: Iterator[str], delimiter: str, number: int
) -> Iterator[tuple[int, list[str]]]:
    try:
        for row in csv.reader(lines, delimiter=delimiter, strict=True):
            if "".join(row).strip():
                yield number, row
            number += 1
    except csv.Error as error:
        raise ValueError(f"row {number}: {error}; check its quotation marks") from None


def _table(rows: Iterator[tuple[int, list[str]]]) -> pd.DataFrame:
    _, header = next(rows)
    named = max(position for position, name in enumerate(header, 1) if name.strip())
    # Joining files end to end repeats the header.
    rows = (numbered for numbered in rows if numbered[1] != header)
    batches, width = [], 0
    while batch := dict(islice(rows, _BATCH_ROWS)):
        for number, row in batch.items():
            # Rows may end in a delimiter only if all do: a lone one could hide shifted cells.
            if not width and len(row) >= named and not "".join(row[len(header) :]).strip():
                width = len(row)
            if len(row) != (wanted := width or len(header)):
                raise ValueError(f"row {number} {_misfit(row, wanted, header)}")
        batches.append(pd.DataFrame(list(batch.values()), list(batch), dtype="string[pyarrow]"))
    if not batches:
        return pd.DataFrame(columns=header)
    table = pd.concat(batches)
    table.columns = (header + [""] * width)[:width]
    used = [bool(name.strip()) or cells.str.strip().ne("").any() for name, cells in table.items()]
    return table.loc[:, used]


def _misfit(row: list[str], wanted: int, header: list[str]) -> str:
    count = f"has {len(row)} cell{'s' * (len(row) > 1)}, not {wanted}"
    if len(row) < len(header):
        return f"{count}: it ends at {row[-1][:40]!r}, before column {header[len(row)].strip()!r}"
    return f"{count}: a decimal comma, or a delimiter in a text, needs quotation marks"
