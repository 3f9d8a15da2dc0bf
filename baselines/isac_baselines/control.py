"""The control env's references: sleep, random actions, and the best fixed action."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.evaluation.pacing import Paced
from isac_gym.evaluation.tuning import Rows, TunedPolicy


class Sleep(TunedPolicy):
    family = "fixed"
    predicts_batches = True

    def choose(self, rows: Rows) -> NDArray[np.intp]:
        return np.zeros(len(rows), np.intp)


class Random(TunedPolicy):
    """Uniform over the flat actions. It draws from the observation, so that a run repeats."""

    family = "fixed"
    predicts_batches = True

    def choose(self, rows: Rows) -> NDArray[np.intp]:
        count = len(self._form.actions)
        seeds = ([self.seed, zlib.crc32(row.tobytes())] for row in rows)
        return np.array([np.random.default_rng(seed).integers(count) for seed in seeds])


class BestFixed(Paced):
    """One action, and the pace at which the supply best pays for it."""

    family = "fixed"
    predicts_batches = True

    def _choices(self) -> Mapping[str, Sequence[Any]]:
        self._labels = [self._form.label(action) for action in self._form.actions]
        return {"action": self._labels[1:], "pace": super()._choices()["pace"]}

    def _sent(self, rows: Rows) -> int:
        return self._labels.index(self.settings["action"])
