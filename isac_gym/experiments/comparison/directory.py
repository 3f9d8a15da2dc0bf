"""Where a comparison or a suite writes, and resumes from."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from isac_gym.files import RUN_FILE, StrPath
from isac_gym.jobs.ledger import Ledger
from isac_gym.jobs.outputs import claim_directory
from isac_gym.viz.report import REPORT


@contextmanager
def results_directory(
    out: StrPath | None,
    usual: str,
    names: Sequence[str],
    record: str,
    overwrite: bool,
    identity: str,
) -> Iterator[Ledger]:
    """Claim `out`, or else a directory named like `usual`, and begin the run in it."""
    if out is None:
        out = usual if overwrite else _default_directory(record, usual)
    with claim_directory(out, names, record, overwrite, identity) as output:
        output.begin()
        print(f"Writing to {Path(out)}. If interrupted, the same command resumes.", file=sys.stderr)
        yield output.ledger


def _default_directory(record: str, first: str) -> Path:
    """Where this very run was interrupted, or else the first unused of `first`, `first`-2, ..."""

    def suits(directory: Path) -> bool:
        run_file = directory / RUN_FILE
        same = run_file.is_file() and run_file.read_text(encoding="utf-8") == record
        # The report is written last, so a directory that has it holds a finished run.
        return not directory.exists() or (same and not (directory / REPORT).exists())

    names = (first if number == 1 else f"{first}-{number}" for number in count(1))
    return next(filter(suits, map(Path, names)))
