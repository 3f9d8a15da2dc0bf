"""A TensorBoard log that grows while an agent trains, with the same tags for every family."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from time import time
from typing import Any

import numpy as np

from isac_gym.metrics import OBJECTIVES

LOG_FILE = "events.out.tfevents.0"
#: Each point is the mean over this many simulator calls.
CALLS_PER_POINT = 100
_WRITER = "isac-gym training log"


class TrainingLog:
    """It holds no file open, so an agent that has one can still be copied."""

    def __init__(self, path: Path) -> None:
        from tensorboard.compat.proto.event_pb2 import SourceMetadata

        self.path, self._calls, self._written = path, 0, 0
        self._steps: list[dict[str, float]] = []
        path.parent.mkdir(parents=True, exist_ok=True)
        self._append(file_version="brain.Event:2", source_metadata=SourceMetadata(writer=_WRITER))

    def step(self, calls: int, reward: Any, info: Mapping[str, Any]) -> None:
        """Note one step, after which `calls` have been spent."""
        step = dict(zip(OBJECTIVES, info.get("vector_reward", ()), strict=False))
        step["utility"] = reward if isinstance(reward, float) else np.sum(reward)
        if "outage" in info:
            step["outage"] = info["outage"]
        if "cost" in info:
            step["violation_rate"] = info["cost"] > 0
        self._steps.append(step)
        self._calls = calls
        if calls - self._written >= CALLS_PER_POINT:
            self.flush()

    def flush(self) -> None:
        steps, self._steps, self._written = self._steps, [], self._calls
        if steps:
            measures = {name: [each.get(name, np.nan) for each in steps] for name in steps[0]}
            self.write("train", self._calls, measures)

    def write(self, group: str, calls: int, measures: Mapping[str, Any]) -> None:
        """The mean of each measure, as `<group>/<measure>`."""
        from tensorboard.compat.proto.summary_pb2 import Summary

        values = [
            Summary.Value(tag=f"{group}/{name}", simple_value=np.mean(each))
            for name, each in measures.items()
        ]
        self._append(step=calls, summary=Summary(value=values))

    def _append(self, **fields: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        with self.path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time(), **fields).SerializeToString())


def remove_log(path: Path) -> None:
    """Remove the file if it is one of these logs, which a killed run has had no time to list."""
    if path.is_file() and not path.is_symlink() and _WRITER.encode() in path.read_bytes()[:100]:
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()  # Only an empty one goes.
