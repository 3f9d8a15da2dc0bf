"""One owner for every output: a run locks it, lists what it writes, and removes nothing else.

While an output is claimed, each file that `files.atomic_path` writes in it enters its `Ledger`.
"""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from isac_gym.config.toml_file import RUN_OPENING
from isac_gym.digests import digest
from isac_gym.files import RUN_FILE, StrPath, before_writing, check_writable, write_text
from isac_gym.jobs.ledger import Ledger, unused_path
from isac_gym.jobs.shards import SHARD_FILES

_LOCK_FILE = ".isac-gym.lock"


@dataclass(frozen=True)
class Output:
    """A results directory that one run has claimed."""

    ledger: Ledger
    names: Sequence[str]
    record: str
    identity: str
    overwrite: bool

    def begin(self) -> None:
        """Clear away what this run cannot resume from, and write its run.toml."""
        ledger = self.ledger
        if ledger.run != self.identity or (self.overwrite and ledger.finished):
            # A shard's name says all that it depends on, so it can never go stale.
            ledger.remove("*", spare=f"*{SHARD_FILES}")
        for name in _not_ours(ledger, self.names):
            ledger.set_aside(name)
        ledger.note(run=self.identity, finished=False)
        write_text(ledger.directory / RUN_FILE, self.record, overwrite=True)


@contextmanager
def claim_directory(
    path: StrPath, names: Sequence[str], record: str, overwrite: bool, identity: str | None = None
) -> Iterator[Output]:
    """Claim a directory for the run that `record` describes. Nothing changes before `begin()`.

    `names` are the files that the run is sure to write, so that a clash is refused before any work.
    Runs of one `identity` (by default, of one record) resume each other; another needs `overwrite`.
    """
    directory, identity = Path(path), digest(identity or record)
    with _owned(directory, directory) as ledger:
        run_file = directory / RUN_FILE
        if ledger.run is None and not _is_saved_run(run_file):
            for name in _not_ours(ledger, [*names, RUN_FILE]):
                raise _not_made_by_us(directory / name)
        else:
            # A directory from before there were lists has only its run.toml to go by.
            last = ledger.run or digest(run_file.read_bytes().replace(b"\r\n", b"\n"))
            if last != identity and not overwrite:
                raise FileExistsError(
                    f"{directory} holds results of a run with other settings or versions; "
                    "choose another --out, or pass --overwrite"
                )
        yield Output(ledger, names, record, identity, overwrite)
        ledger.note(run=identity, finished=True)
        ledger.compact()


@contextmanager
def claim_file(path: StrPath, record: str | None, overwrite: bool) -> Iterator[Path]:
    """Claim a result that is one file, and yield `<path>.shards`, the directory for its shards.

    When the block has written the file, `record` goes to `<path>.run.toml` and the shards go.
    """
    if Path(path).is_dir():
        raise ValueError(f"{path} is a directory; name a file")
    check_writable(path, overwrite)
    beside = Path(f"{path}.{RUN_FILE}")
    if record and os.path.lexists(beside) and not _is_saved_run(beside):
        raise _not_made_by_us(beside)
    # Resolved, so that two names of one file meet at one lock.
    with _owned(Path(f"{Path(path).resolve()}.shards"), path) as ledger:
        check_writable(path, overwrite)
        yield ledger.directory
        outdated = _is_saved_run(beside) and beside.read_text("utf-8", "replace") != record
        if outdated and not (record and overwrite):
            kept = beside.rename(unused_path(Path(f"{beside}.kept")))
            warnings.warn(f"{beside} was of another run, and is now {kept}", stacklevel=3)
        if record:
            write_text(beside, record, overwrite=True)
        ledger.remove("*")
        ledger.compact()


@contextmanager
def _owned(directory: Path, result: StrPath) -> Iterator[Ledger]:
    """The system frees the lock of a killed run, so none is ever left to remove by hand."""
    lock = directory / _LOCK_FILE
    with ExitStack() as stack:
        if not directory.exists() or directory != result:
            stack.callback(_if_possible, directory.rmdir)  # Only an empty one goes.
        directory.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(FileLock(lock, timeout=0))
        except Timeout:
            stack.pop_all()
            raise FileExistsError(
                f"another run is writing to {result}; wait for it, or choose another --out"
            ) from None
        stack.callback(_if_possible, lock.unlink)
        ledger = Ledger(directory)
        stack.callback(before_writing.reset, before_writing.set(ledger.enter))
        yield ledger


def _if_possible(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()


def _not_ours(ledger: Ledger, names: Sequence[str]) -> list[str]:
    present = (name for name in names if os.path.lexists(ledger.directory / name))
    return [name for name in present if not ledger.owns(name)]


def _is_saved_run(path: Path) -> bool:
    return path.is_file() and RUN_OPENING.encode() in path.read_bytes()


def _not_made_by_us(path: Path) -> FileExistsError:
    return FileExistsError(
        f"{path} was not made by isac-gym, so it is never replaced; choose another --out"
    )
