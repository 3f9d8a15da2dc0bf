"""Trying actions on a recorded episode, from any state and without an env."""

import numpy as np
from numpy.typing import ArrayLike

from isac_gym.checks import check_count, check_seed
from isac_gym.envs.control.description import ControlDescription
from isac_gym.scene import Records
from isac_gym.services import station
from isac_gym.services.state import State, new_state


class Rehearsal:
    """One episode of a description's recording. It pays exactly what the replay pays.

    A `State` is all that changes, so `state.copy()` saves a position.
    """

    def __init__(self, description: ControlDescription, episode: int) -> None:
        if (recording := description.recording) is None:
            raise ValueError("a rehearsal needs the description of a replay")
        index = check_count("episode", episode, 0, len(recording.seeds) - 1)
        self._config, self._seed = description.config, recording.seeds[index]
        self.terms, self.episode = description.terms, recording.episode(index)

    def start(self, traffic_seed: int | None = None) -> State:
        """The state at step 0, with the episode's own traffic unless another seed is given."""
        seed = np.uint64(check_seed(self._seed if traffic_seed is None else traffic_seed))
        state = new_state(self.terms, self._config.num_users, len(self._config.waveforms))
        station.begin(self.terms, state, 0, seed, self.episode.scenarios[0], self.episode.users[0])
        return state

    def play(self, state: State, actions: ArrayLike) -> Records:
        """Take these flat actions, changing `state`. Returns a record of `info` for each.

        If any is refused, none is taken.
        """
        given = np.array(actions, ndmin=1)
        if given.ndim > 1 or (given.size and given.dtype.kind not in "iu"):
            raise ValueError(f"actions must be a sequence of flat indices; got {actions!r}")
        return station.play(self.terms, state, self.episode, given.astype(np.int64, copy=False))
