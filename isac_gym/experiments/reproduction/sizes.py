"""The size of a reproduction."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isac_gym.checks import check_count

SPLITS = ("train", "validation", "test")
#: The share of the scenarios in each of the validation and test splits (section VI-B).
HELD_OUT_SHARE = 0.15
#: Everything simulated is held in memory, at about 1 kB a simulation.
MAX_SIMULATIONS = 5_000_000


@dataclass(frozen=True)
class Sizes:
    """The defaults are the full reproduction."""

    scenarios: int = 20_000
    #: Fresh simulations of each test scenario, for the noise ceiling.
    repeats: int = 40
    #: Steps along each side of the simulator's demand maps, and simulations at each point.
    map_divisions: int = 12
    map_repeats: int = 32

    def __post_init__(self) -> None:
        check_count("scenarios", self.scenarios, 20, 1_000_000)
        check_count("repeats", self.repeats, 2, 10_000)
        check_count("map_divisions", self.map_divisions, 1, 200)
        check_count("map_repeats", self.map_repeats, 1, 10_000)

    @property
    def held_out(self) -> int:
        return round(HELD_OUT_SHARE * self.scenarios)

    @property
    def splits(self) -> NDArray[np.str_]:
        """Each scenario's split. They are independent, so their order is already random."""
        return np.repeat(SPLITS, [self.scenarios - 2 * self.held_out, self.held_out, self.held_out])
