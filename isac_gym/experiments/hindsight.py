"""The best that any policy could have done on the switching env, knowing the whole episode."""

import numpy as np
from numpy.typing import NDArray

from isac_gym.envs.switching import check_switch_cost
from isac_gym.evaluation.best_sequence import best_sequence
from isac_gym.simulation.outcome import Recording


def hindsight_optimum(
    recording: Recording, switch_cost: float
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The optimal actions of each episode and the reward of each step, both (E, T)."""
    return best_sequence(recording.objectives.sum(axis=-1), check_switch_cost(switch_cost))
