"""The latest steps that an agent has taken."""

import numpy as np
import torch
from numpy.typing import NDArray

from isac_agents.base import Transition
from isac_gym.metrics import OBJECTIVES


class Memory:
    """A ring of transitions. Step t, counted from 1, is in row (t - 1) % capacity."""

    def __init__(self, capacity: int, observation_size: int) -> None:
        self.capacity = capacity
        self.added = np.zeros((), dtype=np.int64)
        self.columns = Transition(
            observation=np.zeros((capacity, observation_size), np.float32),
            action=np.zeros(capacity, np.int64),
            reward=np.zeros(capacity, np.float32),
            objectives=np.zeros((capacity, len(OBJECTIVES)), np.float32),
            next_observation=np.zeros((capacity, observation_size), np.float32),
            terminated=np.zeros(capacity, np.bool_),
            ended=np.zeros(capacity, np.bool_),
        )

    def __len__(self) -> int:
        return min(int(self.added), self.capacity)

    def add(self, step: Transition) -> None:
        row = int(self.added) % self.capacity
        for column, value in zip(self.columns, step, strict=True):
            column[row] = value
        self.added += 1

    def ages(self) -> NDArray[np.int64]:
        """How many steps have followed each filled row."""
        return (self.added - 1 - np.arange(len(self))) % self.capacity

    def tensors(self, rows: NDArray[np.int64]) -> Transition:
        return Transition(*(torch.from_numpy(column[rows]) for column in self.columns))

    def stretches(self, count: int, length: int, rng: np.random.Generator) -> Transition:
        """Random runs of consecutive steps, (count, length), or shorter if memory is."""
        length = min(length, len(self))
        firsts = self.added - rng.integers(length, len(self) + 1, (count, 1))
        return self.tensors((firsts + np.arange(length)) % self.capacity)
