"""Living within the control env's energy supply, for a policy that only chooses what to send."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from isac_gym.evaluation.playing import takes_batches
from isac_gym.evaluation.tuning import Rows, Score, TunedPolicy
from isac_gym.files import StrPath


class Paced(TunedPolicy):
    """Sends at one power and share, and sleeps so as to live within the energy supply.

    It wakes once it has slept `rest` intervals and the store holds the share `reserve`. With no
    `rest` it then stays awake until the store is empty, which gives bursts.
    """

    def _choices(self) -> Mapping[str, Sequence[Any]]:
        self._paces = {
            f"rest {rest}, reserve {reserve}": (rest, reserve)
            for rest, reserve in (*product([0], (0, 0.1, 0.2, 0.4)), (1, 0), (2, 0), (3, 0))
        }
        return {"level": self._levels, "pace": list(self._paces)}

    def _sent(self, rows: Rows) -> Any:
        """The flat action while it is awake."""
        raise NotImplementedError

    def choose(self, rows: Rows) -> NDArray[np.intp]:
        rest, reserve = self._paces[self.settings["pace"]]
        store, quarters = self._part(rows, "energy")
        asleep = np.rint(4 * quarters)
        awake = (asleep >= rest) & ((asleep == 0) | (store >= reserve))
        return np.where(awake, self._sent(rows), 0)


class PacedSelector(Paced):
    """A `selector`, trained on the waveform env of the same cell, picks the waveform from z."""

    def __init__(self, env: gym.Env[Any, Any], seed: int = 0, *, selector: Any) -> None:
        super().__init__(env, seed)
        self.selector, self.predicts_batches = selector, True
        if not takes_batches(selector):
            raise ValueError('an agent whose action_form is "waveform" needs predicts_batches')
        #: While tuning, since every trial meets the same scenarios.
        self._picked: dict[bytes, Any] | None = None

    def tune(self, score: Score) -> str:
        self._picked = {}
        try:
            return super().tune(score)
        finally:
            self._picked = None

    def _sent(self, rows: Rows) -> Any:
        z, picked = rows[:, self._parts["scenario"]], {} if self._picked is None else self._picked
        if (key := z.tobytes()) not in picked:
            picked[key] = np.asarray(self.selector.predict(z.copy(), deterministic=True)[0])
        return self._flat(picked[key], self.settings["level"])

    def save(self, directory: StrPath) -> None:
        self.selector.save(directory)
        super().save(directory)
