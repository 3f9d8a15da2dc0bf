"""A drift-plus-penalty rule for the control env, after Neely's Lyapunov optimisation."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_baselines.observing import observed_scenarios
from isac_gym.evaluation.tuning import Rows, TunedPolicy

#: Where tuning starts, from a search on development episodes. A user whose bits are due now
#: weighs 1. The price is that of a data interval when the store is empty.
WEIGHTS = {
    "price": 0.26,
    "due next": 1.3,
    "due later": 0.08,
    "nearly confirmed": 5.0,
    "fading": 2.3,
    "untracked": 0.1,
    "radar price": 0.8,
    "echoes of data": 0.2,
}
#: The Lyapunov function of the store's deficit is an exponential with this rate.
_STEEPNESS = 7.0
_FACTORS = (1, 0.25, 0.5, 2, 4)


class DriftPlusPenalty(TunedPolicy):
    """Each interval it sends data, sweeps the radar or sleeps, whichever weighs most.

    The backlogs are the users waiting for bits, by deadline, and the tracks that need a detection.
    Each mode earns the backlog that it serves, less its energy at a price that grows with the
    store's deficit, which is the virtual queue of the energy constraint.
    """

    family = "rule"
    predicts_batches = True

    def _choices(self) -> Mapping[str, Sequence[Any]]:
        levels, names = self._levels, self.description.config.waveform_names

        def from_one(first: str) -> list[str]:
            return sorted(names, key=lambda name: name != first)

        return {
            "data waveform": from_one("sc"),
            "data level": levels,
            "radar waveform": from_one("fmcw"),
            "radar level": levels[::-1],
            **{name: [weight * each for each in _FACTORS] for name, weight in WEIGHTS.items()},
        }

    def choose(self, rows: Rows) -> NDArray[np.intp]:
        weight = self.settings
        now, soon, later = self._part(rows, "queues")[3:6]
        new, nearly, accurate, within, vague, fading = self._part(rows, "tracks")
        store, _ = self._part(rows, "energy")
        sensing, _, joint = observed_scenarios(rows)[:, :3].T
        confirmed = accurate + within + vague
        untracked = (sensing + joint - confirmed).clip(0)
        doubtful = untracked + new + within + vague

        packets = now + weight["due next"] * soon + weight["due later"] * later
        tracks = (
            weight["nearly confirmed"] * nearly
            + weight["fading"] * fading
            + weight["untracked"] * doubtful
        )
        price = weight["price"] * np.exp(-_STEEPNESS * store)
        data = packets + weight["echoes of data"] * tracks - price
        radar = tracks - weight["radar price"] * price
        modes = np.array([0, self._action("data"), self._action("radar")])
        return modes[np.argmax([np.zeros(len(rows)), data, radar], axis=0)]

    def _action(self, mode: str) -> int:
        waveform = self.description.config.waveform_names.index(self.settings[f"{mode} waveform"])
        return self._flat(waveform, self.settings[f"{mode} level"])
