"""Digests of data and of source code, by which a kept result is known to be current."""

import hashlib
from pathlib import Path

PACKAGE = Path(__file__).parent
_SOURCE_SUFFIXES = (".py", ".toml", ".json", ".csv", ".npz")


def digest(*parts: str | bytes) -> str:
    """16 hexadecimal digits that change with any part, and with where one part ends."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return whole.hexdigest()[:16]


def file_digest(path: Path) -> str:
    """The file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_digest(*paths: Path, suffixes: tuple[str, ...] = _SOURCE_SUFFIXES) -> str:
    """Of these files, and of the code and tables at any depth in these directories.

    It ignores where they are and their line endings, so that two machines' copies agree.
    """
    parts: list[str | bytes] = []
    for path in paths:
        inside = (each for each in path.rglob("*") if each.suffix in suffixes and each.is_file())
        for file in sorted(inside, key=Path.as_posix) if path.is_dir() else [path]:
            parts += file.relative_to(path).as_posix(), file.read_bytes().replace(b"\r\n", b"\n")
    return digest(*parts)


_SIMULATOR = ("cell", "config", "numerics", "objectives", "phy", "services", "simulation")
# Both are taken on import, so they describe the code that runs even if its files change later.
#: Everything that an outcome is computed by.
SIMULATOR_SOURCE = source_digest(
    *(PACKAGE / name for name in (*_SIMULATOR, "metrics.py", "scenario.py", "scene.py"))
)
PACKAGE_SOURCE = source_digest(PACKAGE)
