"""Delimited text, as people and spreadsheets save it, to a table of text cells."""

import csv
import io
import lzma
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd
from bs4 import UnicodeDammit
from pandas.io.common import get_handle

from isac_gym.tables import limits
from isac_gym.tables.columns import MAX_TITLE_ROWS, fields_named, no_header
from isac_gym.tables.numerals import TEXT

DELIMITERS = ",;\t|"
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip"}
_CHUNK_BYTES = 2**24
# Python strings take several times the memory of Arrow's, so few are alive at once.
_BATCH_ROWS = 10_000


def read_delimited(path: Path, fields: tuple[str, ...]) -> tuple[pd.DataFrame, str]:
    """The cells, indexed by the row numbers that a spreadsheet shows, and the delimiter.

    The header is the row that names the most fields. Blank rows are left out.
    The table's `attrs["encoding"]` says how its bytes were read.
    """
    content, encoding = _as_utf8(_unpacked(path))
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    head = list(islice(lines, MAX_TITLE_ROWS + 1))
    start, delimiter = _find_header(head, fields)
    rows = _numbered_rows(chain(head[start:], lines), delimiter, start + 1)
    table = _table(rows)
    table.attrs["encoding"] = encoding
    return table, delimiter


def _unpacked(path: Path) -> bytes:
    """The file's content. Reading stops as soon as it passes a limit."""
    compression = _COMPRESSIONS.get(path.suffix.lower())
    content, feeds, returns = io.BytesIO(), 0, 0
    with path.open("rb") as file:
        try:
            with get_handle(file, "rb", compression=compression, is_text=False) as unpacked:
                while chunk := unpacked.handle.read(_CHUNK_BYTES):
                    content.write(chunk)
                    feeds, returns = feeds + chunk.count(b"\n"), returns + chunk.count(b"\r")
                    limits.check_size(content.tell(), limits.MAX_BYTES, "bytes")
                    limits.check_size(max(feeds, returns) - 1, limits.MAX_ROWS, "rows")
        except (BadZipFile, EOFError, OSError, RuntimeError, lzma.LZMAError, zlib.error) as error:
            raise ValueError(f"damaged, or not a {path.suffix} file ({error})") from None
    return content.getvalue()


def _as_utf8(content: bytes) -> tuple[bytes, str | None]:
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    return (decoded.unicode_markup or "").encode(), decoded.original_encoding


def _find_header(head: list[str], fields: tuple[str, ...]) -> tuple[int, str]:
    matches = {
        (start, delimiter): fields_named(line.split(delimiter), fields)
        for start, line in enumerate(head)
        for delimiter in DELIMITERS
    }
    if any("\0" in line for line in head[:1]):
        raise ValueError("binary, or UTF-16 without a byte-order mark; save it as CSV or .xlsx")
    if not any(matches.values()):
        raise no_header(fields)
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
        batches.append(pd.DataFrame(list(batch.values()), list(batch), dtype=TEXT))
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
