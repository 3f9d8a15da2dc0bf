"""The best sequence of waveforms when a change costs, by dynamic programming."""

import numpy as np
from numpy.typing import NDArray

from isac_gym.envs.switching import NO_WAVEFORM, paid_share


def best_sequence(
    utilities: NDArray[np.float64], switch_cost: float
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """From each waveform's utility, (E, T, K), the best actions and their rewards, both (E, T).

    It works backwards in time, with the waveform in use as the state.
    """
    episodes, steps, count = utilities.shape
    waveforms = np.arange(count)
    # The last state is the one before the first step.
    states = np.append(waveforms, NO_WAVEFORM)
    share = paid_share(states[:, None], waveforms, switch_cost)

    best_action = np.empty((episodes, steps, count + 1), np.intp)
    to_go = np.zeros((episodes, count + 1))
    for step in reversed(range(steps)):
        returns = share * utilities[:, step, None] + to_go[:, None, :count]
        best_action[:, step], to_go = returns.argmax(axis=-1), returns.max(axis=-1)

    actions, rewards = np.empty((episodes, steps), np.intp), np.empty((episodes, steps))
    episode, in_use = np.arange(episodes), np.full(episodes, count)
    for step in range(steps):
        actions[:, step] = action = best_action[episode, step, in_use]
        rewards[:, step] = share[in_use, action] * utilities[episode, step, action]
        in_use = action
    return actions, rewards
