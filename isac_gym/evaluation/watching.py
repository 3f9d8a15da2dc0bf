"""Following a shipped agent while it learns, through its log and its callback."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from isac_gym.evaluation.training_log import LOG_FILE, TrainingLog
from isac_gym.files import StrPath
from isac_gym.jobs.ledger import unused_path

#: Called as `callback(agent, info)` after each step. Returning False ends `learn`.
Callback = Callable[[Any, dict[str, Any]], Any]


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
