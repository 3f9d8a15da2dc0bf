"""An agent on disk: one .npz of plain arrays and a JSON header. Reading it runs no code."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from isac_gym.files import atomic_path, parse_versioned_json

FILE_NAME = "agent.npz"
FORMAT_VERSION = 1
_HEADER_TYPES = {
    "agent": str,
    "seed": int,
    "steps": int,
    "observation_size": int,
    "waveforms": list,
    "options": dict,
    "config": dict,
    "generator": dict,
}
Arrays = dict[str, NDArray[Any]]


def write_agent(path: Path, header: Mapping[str, Any], arrays: Arrays, overwrite: bool) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **header})
    with atomic_path(path, overwrite) as draft:
        np.savez_compressed(draft, allow_pickle=False, header=text, **arrays)


def read_agent(path: Path) -> tuple[dict[str, Any], Arrays]:
    with path.open("rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            text = arrays.pop("header").item()
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
            raise ValueError(f"{path} is damaged, or not a saved agent: {error}") from None
    return parse_versioned_json(path, text, FORMAT_VERSION, _HEADER_TYPES), arrays


def restore_arrays(path: Path, stored: Arrays, live: Arrays) -> None:
    """Copy what was read into the arrays of a new agent."""
    for name, target in live.items():
        source = stored.get(name)
        fits = source is not None and (source.shape, source.dtype) == (target.shape, target.dtype)
        if not fits or not np.isfinite(stored[name]).all():
            raise ValueError(f"{path} is damaged: {name!r} is missing, misshapen or not finite")
        target[...] = source
