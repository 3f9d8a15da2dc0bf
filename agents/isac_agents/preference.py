"""One agent for every weighting of the three objectives."""

from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from isac_agents.base import Actions, StepLearner, Transition
from isac_agents.features import Floats
from isac_agents.memory import Memory
from isac_agents.networks import (
    MID_SCORE,
    REWARD_SCALE,
    ArmNetwork,
    annealed_rate,
    as_tensor,
    demand_tensor,
    descend,
    played_error,
    seeded_from,
    weights_of,
)
from isac_agents.storage import Arrays
from isac_gym.envs.wrappers import check_weights
from isac_gym.metrics import OBJECTIVES
from isac_gym.scenario import FIELDS

_Z = len(FIELDS)


def _shares(weights: Floats) -> Tensor:
    return as_tensor(weights[None] / weights.sum())


class _VectorQ(nn.Module):
    """Q(z, waveform in use, waveform chosen; preference) = J now + the future of the choice."""

    def __init__(self, width: int, arms: int, in_use: slice | None) -> None:
        super().__init__()
        self._in_use = in_use
        self.scores = ArmNetwork(_Z, width, arms)
        self.future = ArmNetwork(_Z + len(OBJECTIVES), width, arms)
        #: The share of each objective that a switch loses. It is learnt, like all else.
        self.switching_cost = nn.Parameter(torch.zeros(len(OBJECTIVES)))

    def objectives(self, observations: Tensor, in_use: Tensor | None = None) -> Tensor:
        """J of each choice, (n, K, 3); or (n, K, K, 3) for `in_use`, (K, K), of one-hot rows."""
        staying = demand_tensor(observations) * (MID_SCORE + self.scores(observations[:, :_Z]))
        if in_use is not None:
            staying = staying[:, None]
        elif self._in_use is None:
            return staying
        else:
            in_use = observations[:, self._in_use]
        switched = in_use.sum(dim=1, keepdim=True) - in_use
        return staying * (1 - switched[..., None] * self.switching_cost)

    def continuation(self, observations: Tensor, preferences: Tensor) -> Tensor:
        """What leaving each waveform in use is worth from the next step on, (n, K, 3)."""
        conditions = (len(OBJECTIVES) * preferences - 1).expand(len(observations), -1)
        return self.future(torch.cat((observations[:, :_Z], conditions), dim=1))


class PreferenceDQN(StepLearner):
    """Q-learning on the vector J, conditioned on a preference that `predict` may change freely.

    A choice decides the next waveform in use and nothing else, so every step teaches the future
    value of all K choices. That value is learnt relative to their mean, which no choice changes.
    """

    name = "preference-dqn"
    family = "rl"
    predicts_batches = True

    def _build(self) -> None:
        if self.config.control is not None:
            raise ValueError(
                f"{self.name} assumes that a choice decides only the next waveform in use, which "
                "is not so in ISACControl-v0; use factored-q under PreferenceReward"
            )
        in_use = self.description.parts.get("waveform_in_use")
        with seeded_from(self._rng):
            self._q = _VectorQ(self.options["width"], self.arms, in_use)
        self._optimizer = torch.optim.Adam(self._q.parameters(), fused=True)
        self._memory = Memory(self.options["memory"], self.observation_size)
        self._usual = _shares(self._preference)
        self._plans = self.description.sequential and self.options["gamma"] > 0

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        preference: ArrayLike | None = None,
    ) -> tuple[Any, None]:
        """`preference` weighs (sensing, communication, joint); by default, as the env does."""
        weights = self._preference if preference is None else preference
        choose = self._exploit if deterministic else self._explore
        preferring = partial(choose, preference=_shares(check_weights(weights, "preference")))
        return self._apply(preferring, observation), None

    @torch.no_grad()
    def _exploit(self, observations: Floats, preference: Tensor | None = None) -> Actions:
        inputs = as_tensor(observations)
        preference = self._usual if preference is None else preference
        values = self._q.objectives(inputs)
        if self._plans:
            values += self._q.continuation(inputs, preference)
        return (values @ preference[0]).numpy().argmax(axis=1)

    def _explore(self, observations: Floats, preference: Tensor | None = None) -> Actions:
        best = self._exploit(observations, preference)
        return self._sometimes_random(best, self.options["epsilon"])

    def _observe(self, step: Transition) -> None:
        self._memory.add(step)
        if self.num_timesteps % self.options["train_freq"] == 0:
            rows = self._rng.integers(len(self._memory), size=self.options["batch_size"])
            batch = self._memory.tensors(rows)
            loss = played_error(self._q.objectives(batch.observation), batch)
            if self._plans:
                loss = loss + self._bellman_error(batch)
            descend(self._optimizer, loss, annealed_rate(self))

    def _bellman_error(self, batch: Transition) -> Tensor:
        count = len(batch.action)
        preferences = as_tensor(self._rng.dirichlet(np.ones(len(OBJECTIVES)), count))
        preferences[: count // 2] = self._usual  # The default deserves the most practice.
        with torch.no_grad():
            values = self._q.objectives(batch.next_observation, torch.eye(self.arms))
            values += self._q.continuation(batch.next_observation, preferences)[:, None]
            best = torch.einsum("nuao,no->nua", values, preferences).argmax(dim=2)
            reached = values.take_along_dim(best[..., None, None], dim=2)[:, :, 0]
            targets = self.options["gamma"] * (reached - reached.mean(dim=1, keepdim=True))
        errors = self._q.continuation(batch.observation, preferences) - targets
        return (REWARD_SCALE * errors).square().mean()

    def _arrays(self) -> Arrays:
        return weights_of(self._q)
