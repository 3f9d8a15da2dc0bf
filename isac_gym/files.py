"""Stored files: written whole or not at all, never over someone's work, and with a version."""

import csv
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    import pandas as pd

StrPath = str | os.PathLike[str]
#: In a results directory, the file that says which run made it.
RUN_FILE = "run.toml"
#: Told `(path, draft)` just before a draft takes its place. The owner of an output listens.
before_writing: ContextVar[Callable[[Path, Path], None]] = ContextVar("before_writing")

# Explicit character classes keep pandas on Arrow's regex engine, which is far faster.
_FORMULA = "[ \t\r\n]*[-=+@](.|\n)"
_NUMBER = " *[+-]([0-9.,]+([eE][+-]?[0-9]+)?%?|inf) *"


def check_writable(path: StrPath, overwrite: bool = False) -> Path:
    """Refuse to replace what is at `path`, unless asked. Call it before long work."""
    path = Path(path)
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise ValueError(f"{path} is not a regular file; choose another path")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists; choose another path, or pass --overwrite")
    return path


@contextmanager
def atomic_path(path: StrPath, overwrite: bool = False) -> Iterator[Path]:
    """Yield an unused path with the same suffix; the file written there then becomes `path`.

    After an error or a kill, `path` is never half written.
    """
    target = check_writable(path, overwrite).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".unfinished-", dir=target.parent) as scratch:
            draft = Path(scratch, "unfinished" + target.suffix)
            yield draft
            # A full disk may show only when the data is flushed.
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            check_writable(path, overwrite)
            if tell := before_writing.get(None):
                tell(Path(path), draft)
            draft.replace(Path(path).resolve())
    except OSError as error:
        if error.errno is None or ".unfinished-" not in str(error.filename or ".unfinished-"):
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error


def write_text(path: StrPath, text: str, overwrite: bool = False) -> None:
    with atomic_path(path, overwrite) as draft:
        draft.write_text(text, encoding="utf-8")


def check_format_version(path: StrPath, found: Any, supported: int) -> None:
    """Refuse a stored file whose format version is missing, or newer than this release's."""
    if type(found) is not int or found < 1:
        raise ValueError(f"{path} has no format version: it is damaged, or not an isac-gym file")
    if found > supported:
        raise ValueError(
            f"{path} has format version {found}, and this release reads up to {supported}; "
            "upgrade isac-gym"
        )


def parse_versioned_json(
    path: StrPath, content: str | bytes, supported: int, types: Mapping[str, Any]
) -> dict[str, Any]:
    """The JSON object in `content`, with its format version and the `types` of its keys checked."""
    try:
        stored = dict(json.loads(content))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    check_format_version(path, stored.get("format_version"), supported)
    for key, kind in types.items():
        if key not in stored or not isinstance(stored[key], kind):
            raise ValueError(f"{path} is damaged: it has no valid {key!r}")
    return stored


def csv_text(values: "pd.Series") -> "pd.Series":
    """Put an apostrophe before each text that a spreadsheet would run as a formula."""
    text = values.astype("string[pyarrow]")
    formula = text.str.match(_FORMULA, na=False) & ~text.str.fullmatch(_NUMBER, na=False)
    return text.mask(formula, "'" + text)


def write_csv(frame: "pd.DataFrame", target: StrPath | TextIO, overwrite: bool = False) -> None:
    """Write a table, without its index, to a stream or atomically to a path. Text stays text."""
    if isinstance(target, str | os.PathLike):
        with (
            atomic_path(target, overwrite) as draft,
            draft.open("w", encoding="utf-8", newline="") as stream,
        ):
            return write_csv(frame, stream)
    safe = frame.copy(deep=False)
    texts = [header := csv_text(frame.columns.to_series())]
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            texts.append(csv_text(frame.iloc[:, position]))
            safe.isetitem(position, texts[-1])
    # Python before 3.13 leaves a lone carriage return unquoted, which would start a new row.
    has_return = any(text.str.contains("\r", regex=False).any() for text in texts)
    quoting = csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL
    safe.to_csv(target, index=False, header=list(header), lineterminator="\n", quoting=quoting)
