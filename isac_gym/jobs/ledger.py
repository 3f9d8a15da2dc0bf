"""The list of the files that runs wrote in one directory. Only these may be removed."""

import json
import os
import warnings
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path
from typing import Any

from isac_gym.digests import file_digest
from isac_gym.files import check_format_version, write_text

LIST_FILE = ".isac-gym-files.jsonl"
FORMAT_VERSION = 1


class Ledger:
    """A file is entered, with its digest, before it takes its place, so a kill loses no entry.

    A file that is not entered, or has changed since, is the user's.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        #: The identity of the last run here, if any, and whether it came to its end.
        self.run: str | None = None
        self.finished = False
        self._digests: dict[str, set[str]] = {}
        self._path = directory / LIST_FILE
        self._aside: Path | None = None
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            try:
                entry = dict(json.loads(line))
            except (TypeError, ValueError):
                continue  # A line that a kill cut short claims nothing.
            check_format_version(self._path, entry.get("format_version"), FORMAT_VERSION)
            self._take(entry)

    def owns(self, name: str) -> bool:
        path = self.directory / name
        is_plain = name in self._digests and path.is_file() and not path.is_symlink()
        return is_plain and file_digest(path) in self._digests[name]

    def note(self, **entry: Any) -> None:
        self._take(entry)
        with self._path.open("a", encoding="utf-8") as file:
            file.write(_line(entry))

    def enter(self, path: Path, draft: Path) -> None:
        """List the `draft` that is about to become `path`, if that is in this directory."""
        if not (path := path.absolute()).is_relative_to(self.directory.absolute()):
            return
        name, content = path.relative_to(self.directory.absolute()).as_posix(), file_digest(draft)
        if stays_inside(name) and name != LIST_FILE:
            is_same = path.is_file() and file_digest(path) == content
            if os.path.lexists(path) and not is_same and not self.owns(name):
                self.set_aside(name)
            self.note(file=name, sha256=content)

    def set_aside(self, name: str) -> None:
        """Free a name that a run needs, and keep the user's file that has it."""
        if self._aside is None:
            self._aside = unused_path(self.directory / "kept")
            warnings.warn(
                f"files in {self.directory} that this run would replace were edited, or are on no "
                f"list of what isac-gym wrote; they are moved to {self._aside}",
                stacklevel=2,
            )
        (self._aside / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).rename(self._aside / name)

    def remove(self, *patterns: str, spare: str = "") -> None:
        """Remove our unchanged files that match a pattern, and the folders that this empties."""
        for name in list(self._digests):
            if any(fnmatchcase(name, each) for each in patterns) and not fnmatchcase(name, spare):
                if self.owns(name):
                    (self.directory / name).unlink()
                    with suppress(OSError):
                        for folder in Path(name).parents[:-1]:
                            (self.directory / folder).rmdir()
                del self._digests[name]

    def compact(self) -> None:
        """Drop the entries of removed files, and the list itself if no file is left."""
        entries: list[dict[str, Any]] = [
            {"file": name, "sha256": each}
            for name, digests in self._digests.items()
            for each in sorted(digests)
        ]
        if entries:
            entries.append({"run": self.run, "finished": self.finished})
            write_text(self._path, "".join(map(_line, entries)), overwrite=True)
        else:
            self._path.unlink(missing_ok=True)

    def _take(self, entry: dict[str, Any]) -> None:
        if "run" in entry:
            self.run, self.finished = entry["run"], bool(entry.get("finished"))
        elif stays_inside(name := str(entry.get("file"))):
            self._digests.setdefault(name, set()).add(str(entry.get("sha256")))


def unused_path(path: Path) -> Path:
    """`<path>-1`, or the next such name that is free."""
    numbered = (Path(f"{path}-{number}") for number in count(1))
    return next(each for each in numbered if not os.path.lexists(each))


def stays_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts


def _line(entry: dict[str, Any]) -> str:
    # The line break comes first, so that an entry never continues one that was cut short.
    return "\n" + json.dumps({"format_version": FORMAT_VERSION, **entry})
