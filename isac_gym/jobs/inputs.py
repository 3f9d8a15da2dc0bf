"""Finding out which files a user's code rests on, by watching what its process reads."""

import os
import re
import site
import sys
import sysconfig
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from isac_gym.digests import PACKAGE, digest, file_digest

_LIBRARIES = [*site.getsitepackages(), site.getusersitepackages()]
#: Libraries and isac-gym have digests of their own, and the rest describe the machine.
_NOT_WATCHED = tuple(
    f"{Path(folder).absolute()}{os.sep}"
    for folder in (*_LIBRARIES, sysconfig.get_path("stdlib"), str(PACKAGE), "/proc", "/sys")
)


def is_users_file(file: str) -> bool:
    return not file.startswith(_NOT_WATCHED)


def watch_inputs() -> Callable[[], dict[str, str]]:
    """Watch for the rest of this process's life. The function returned gives the digest, as first
    read, of each module or data file that the process has used and has not itself written.
    """
    environment = dict(os.environ)  # Before the user's code can change it.
    digests: dict[str, str] = {}
    seen: set[str] = set()

    def note(name: Any, is_read: bool = True) -> None:
        if not isinstance(name, str | bytes | os.PathLike):
            return
        with suppress(OSError, ValueError):
            file = str(Path(os.fsdecode(name)).absolute())
            file = source_from_cache(file) if file.endswith(".pyc") else file
            if file not in seen and is_users_file(file):
                seen.add(file)  # First, since taking the digest opens the file too.
                if is_read:
                    digests[file] = _state(Path(file), environment)

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            note(arguments[0], is_read=not arguments[2] & (os.O_WRONLY | os.O_CREAT))
        elif event == "ctypes.dlopen":
            note(arguments[0])

    def inputs() -> dict[str, str]:
        for module in list(sys.modules.values()):
            note(getattr(module, "__dict__", {}).get("__file__"))
        return {file: state for file, state in digests.items() if state and Path(file).is_file()}

    inputs()
    sys.addaudithook(hook)
    return inputs


def changed_inputs(inputs: Mapping[str, str]) -> list[str]:
    """What has changed, as a message would name it."""
    changed = (file for file, state in inputs.items() if _state(Path(file), os.environ) != state)
    hint = " (or an environment variable that it names)"
    return [file + hint if file.endswith(".py") else file for file in changed]


def libraries_digest() -> str:
    """It changes when any package is installed, removed or installed again with other files."""
    records = (each for folder in _LIBRARIES for each in Path(folder).glob("*.dist-info/RECORD"))
    return digest(*map(file_digest, sorted(records)))


def _state(path: Path, environment: Mapping[str, str]) -> str:
    """Of a file and, if it is Python, of each environment variable that it names in quotes.

    Empty for what is not a readable file.
    """
    with suppress(OSError):
        if path.is_file():
            source = path.read_text("utf-8", "replace") if path.suffix == ".py" else ""
            named = environment.keys() & set(re.findall(r"""['"](\w+)(?=['"])""", source))
            return digest(file_digest(path), repr({key: environment[key] for key in sorted(named)}))
    return ""
