"""A TensorBoard log that grows while an agent trains, with the same tags for every family."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from time import time
from typing import Any

import numpy as np

from isac_gym.files import StrPath
from isac_gym.jobs.ledger import unused_path
from isac_gym.metrics import OBJECTIVES

LOG_FILE = "events.out.tfevents.0"
#: Each point is the mean over this many simulator calls.
CALLS_PER_POINT = 100
_WRITER = "isac-gym training log"
#: Called as `callback(agent, info)` after each step. Returning False ends `learn`.
Callback = Callable[[Any, dict[str, Any]], Any]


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


class Watch:
    """What a shipped agent does with its `tensorboard_log` and `callback`."""

    def __init__(self, name: str, tensorboard_log: StrPath | None, callback: Any) -> None:
        self._usual = self.callback = callback
        self._log = None
        if tensorboard_log is not None:
            self._log = TrainingLog(unused_path(Path(tensorboard_log, name)) / LOG_FILE)
        self.stopped = False

    def begin(self, callback: Any) -> None:
        """A callback given to `learn` stands in for the constructor's."""
        self.callback, self.stopped = self._usual if callback is None else callback, False

    def step(self, agent: Any, calls: int, reward: Any, info: Mapping[str, Any]) -> None:
        if self._log is not None:
            self._log.step(calls, reward, info)
        if callable(self.callback):
            answer = self.callback(agent, {**info, "reward": reward, "simulator_calls": calls})
            self.stopped = answer is not None and not answer
        elif self.callback is not None:
            raise ValueError(f"callback must be a function of (agent, info); got {self.callback!r}")

    def end(self) -> None:
        self.callback = self._usual
        if self._log is not None:
            self._log.flush()
