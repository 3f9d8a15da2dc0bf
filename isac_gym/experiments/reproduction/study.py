"""What a reproduction has simulated and trained."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isac_gym.experiments.reproduction.sizes import Sizes
from isac_gym.experiments.selectors import Selector
from isac_gym.simulation.outcome import Recording


@dataclass(frozen=True, eq=False)
class Study:
    sizes: Sizes
    dataset: Recording
    #: J of each test scenario's fresh simulations, (n, repeats, K, 3).
    repeats: NDArray[np.float64]
    selectors: dict[str, Selector]


def split_of(dataset: Recording, sizes: Sizes, split: str) -> Recording:
    rows = sizes.splits == split
    arrays = dataset.seeds[rows], dataset.scenarios[rows], dataset.metrics[rows]
    return Recording(dataset.config, *arrays)
