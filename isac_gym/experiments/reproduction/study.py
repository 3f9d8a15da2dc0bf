"""What a reproduction has simulated and trained."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isac_gym.experiments.reproduction.plan import Plan
from isac_gym.experiments.selectors import Selector
from isac_gym.simulation.outcome import Recording


@dataclass(frozen=True, eq=False)
class Study:
    plan: Plan
    dataset: Recording
    #: J of each test scenario's fresh simulations, (n, repeats, K, 3).
    repeats: NDArray[np.float64]
    selectors: dict[str, Selector]


def split_of(dataset: Recording, plan: Plan, split: str) -> Recording:
    rows = plan.splits == split
    arrays = dataset.seeds[rows], dataset.scenarios[rows], dataset.metrics[rows]
    return Recording(dataset.config, *arrays)
