"""Recordings on disk: Parquet that says what made it, and CSV for export."""

import json
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import ArrayLike, NDArray

from isac_gym import simulation
from isac_gym.config.serial import config_from_dict, config_to_dict
from isac_gym.envs.columns import from_columns, read_objectives, to_columns
from isac_gym.envs.control import columns as control_columns
from isac_gym.files import StrPath, atomic_path, check_format_version
from isac_gym.objectives import Scorer
from isac_gym.simulation.control import ControlRecording
from isac_gym.simulation.outcome import Recording

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
_METADATA_KEY = b"isac_gym.recording"


@dataclass(frozen=True, eq=False)
class StoredRecording(Recording):
    """A recording from a file. It remembers what simulated it, through rescoring and saving."""

    simulator_version: int
    physics_fingerprint: str
    #: The J in a file from another simulator version, whose scoring may not be today's.
    stored_objectives: NDArray[np.float64] | None = None

    @cached_property
    def objectives(self) -> NDArray[np.float64]:
        return super().objectives if self.stored_objectives is None else self.stored_objectives

    @cached_property
    def scores(self) -> NDArray[np.float64]:
        if self.stored_objectives is None:
            return super().scores
        # J does not hold the score of a class that has no demand, so that one is today's.
        demand = self.scenarios[:, :-1, None, :3]
        todays = Scorer(self.config.replace(objective=None)).scores(self.metrics)
        return np.divide(self.stored_objectives, demand, out=todays, where=demand > 0)

    def rescored(self, **scoring: Any) -> Recording:
        rescored = Recording.rescored(replace(self, stored_objectives=None), **scoring)
        if self.stored_objectives is not None:
            warnings.warn(
                f"this recording is from simulator version {self.simulator_version}: rescoring "
                f"replaces its stored J with today's scoring (version "
                f"{simulation.SIMULATOR_VERSION}) of its metrics",
                stacklevel=2,
            )
        return rescored


@dataclass(frozen=True, eq=False)
class StoredControlRecording(ControlRecording):
    simulator_version: int
    physics_fingerprint: str


def recording_table(recording: Recording) -> "pd.DataFrame":
    """The columns that `save_recording` writes, one row a step."""
    return pa.table(to_columns(recording)).to_pandas()


def save_recording(
    recording: Recording | ControlRecording,
    path: StrPath,
    overwrite: bool = False,
    extra_columns: Mapping[str, ArrayLike] | None = None,
) -> None:
    """Write Parquet. Each of the `extra_columns` has one value a row; loading ignores them."""
    table = next(_tables([recording]))
    for name, values in (extra_columns or {}).items():
        if name in table.column_names:
            raise ValueError(f"a recording already has a column named {name}")
        table = table.append_column(name, pa.array(values))
    with atomic_path(path, overwrite) as draft, _parquet_writer(draft, table.schema) as writer:
        writer.write_table(table)


def write_recordings(
    parts: Iterable[Recording | ControlRecording], path: StrPath, overwrite: bool = False
) -> None:
    """Write the parts of one recording, holding one at a time: CSV if `path` ends in .csv."""
    tables = _tables(parts)
    first = next(tables)
    check_writable_as(path, _is_control(json.loads(first.schema.metadata[_METADATA_KEY])))
    # No cell holds text, and every header starts with our own prefix, so none is a formula.
    opener = pyarrow.csv.CSVWriter if Path(path).suffix.lower() == ".csv" else _parquet_writer
    with atomic_path(path, overwrite) as draft, opener(draft, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def check_writable_as(path: StrPath, control: bool) -> None:
    if control and Path(path).suffix.lower() == ".csv":
        raise ValueError(f"a control recording holds lists, which {path} cannot: write .parquet")


def _is_control(header: dict[str, Any]) -> bool:
    return header.get("kind") == "control"


def load_recording(path: StrPath) -> Any:
    """Read a recording's Parquet file. Its J and Pareto sets are computed from its raw metrics.

    One from another simulator version keeps the J that it was stored with, until it is `rescored`.
    A file of the control environment gives a `ControlRecording`.
    """
    with Path(path).open("rb") as stream:
        try:
            file = pq.ParquetFile(stream, page_checksum_verification=True)
            header = json.loads(file.schema_arrow.metadata[_METADATA_KEY])
            found = header["format_version"]
        except (OSError, ValueError, KeyError, TypeError):
            raise ValueError(
                f"{path} is truncated, or is not a Parquet recording from `isac-gym dataset`"
            ) from None
        check_format_version(path, found, FORMAT_VERSION)
        try:
            recording = _read(file, header)
        except (OSError, ValueError, LookupError, TypeError, ArithmeticError) as error:
            raise ValueError(f"{path} is a damaged recording: {error}") from None
    if recording.simulator_version != simulation.SIMULATOR_VERSION:
        kept = "radio" if _is_control(header) else "J"
        warnings.warn(
            f"{path} was recorded by simulator version {recording.simulator_version}, and this is "
            f"version {simulation.SIMULATOR_VERSION}: it keeps its stored {kept}, and a live env "
            "would give other outcomes",
            stacklevel=2,
        )
    return recording


def _read(file: pq.ParquetFile, header: dict[str, Any]) -> StoredRecording | StoredControlRecording:
    def read(name: str) -> Any:
        column = file.read([name], use_threads=False).column(0).combine_chunks()
        if column.null_count:
            raise ValueError(f"the column {name} has an empty cell")
        return column.to_tensor().to_numpy()  # The direct `to_numpy` would import pandas.

    config = config_from_dict(header["config"])
    origin = header["simulator_version"], header["physics_fingerprint"]
    if _is_control(header):
        radio: Any = control_columns.from_table(file.read(use_threads=False), config) + origin
        return StoredControlRecording(config, *radio)
    arrays = from_columns(read, file.schema_arrow.names, config, header["steps"])
    recording = StoredRecording(config, *arrays, *origin)
    if recording.simulator_version == simulation.SIMULATOR_VERSION:
        return recording
    stored = read_objectives(read, file.schema_arrow.names, recording)
    return replace(recording, stored_objectives=stored)


def _tables(parts: Iterable[Any]) -> Iterator[pa.Table]:
    episodes = 0
    for part in parts:
        metadata = {_METADATA_KEY: json.dumps(_header(part))}
        flatten = control_columns.to_columns if isinstance(part, ControlRecording) else to_columns
        yield pa.table(flatten(part, episodes), metadata=metadata)
        episodes += len(part.seeds)


def _header(recording: Recording | ControlRecording) -> dict[str, Any]:
    if isinstance(recording, StoredRecording | StoredControlRecording):
        version, physics = recording.simulator_version, recording.physics_fingerprint
    else:
        version = simulation.SIMULATOR_VERSION
        physics = simulation.physics_fingerprint(recording.config)
    return {
        "format_version": FORMAT_VERSION,
        "simulator_version": version,
        "physics_fingerprint": physics,
        "steps": recording.scenarios.shape[1] - 1,
        **({"kind": "control"} if isinstance(recording, ControlRecording) else {}),
        "config": config_to_dict(recording.config),
    }


def _parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        path, schema, compression="zstd", use_dictionary=False, write_page_checksum=True
    )
