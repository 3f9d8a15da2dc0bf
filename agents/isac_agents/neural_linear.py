"""Thompson sampling on features that a network learns."""

import numpy as np
import torch

from isac_agents.bandits import LinearThompson
from isac_agents.base import Transition
from isac_agents.features import FeatureMap, Floats, demand, linear
from isac_agents.memory import Memory
from isac_agents.networks import (
    MID_SCORE,
    ArmNetwork,
    as_tensor,
    demand_tensor,
    descend,
    played_error,
    seeded_from,
    weights_of,
)
from isac_agents.storage import Arrays

#: The network is trained at this step, then whenever the data has grown by `_GROWTH`.
_FIRST_TRAINING = 100
_GROWTH = 1.4


class NeuralLinear(LinearThompson):
    """Linear Thompson sampling on the last hidden layer of a network that predicts the scores.

    The posterior follows every step, and is rebuilt from memory when the network is trained.
    """

    name = "neural-linear"
    predicts_batches = True

    def _feature_map(self) -> FeatureMap:
        with seeded_from(self._rng):
            self._network = ArmNetwork(self.observation_size, self.options["width"], self.arms)
        self._memory = Memory(self.options["memory"], self.observation_size)
        self._next_training = np.array(_FIRST_TRAINING, dtype=np.int64)
        return self._hidden_layer

    @torch.no_grad()
    def _hidden_layer(self, observations: Floats) -> Floats:
        hidden = self._network.body(as_tensor(observations)).numpy()
        return linear(np.hstack((observations, hidden)))

    def _fit(self, rows: Floats, action: int, targets: Floats) -> None:
        super()._fit(rows, action, targets)
        self._memory.add(Transition(rows, action, 0, targets, 0, False, False))
        if self.num_timesteps >= self._next_training:
            relevance = self.options["forgetting"] ** self._memory.ages()
            self._train_network(relevance)
            self._rebuild_posterior(relevance)
            self._next_training += max(_FIRST_TRAINING // 2, int((_GROWTH - 1) * relevance.sum()))

    def _train_network(self, relevance: Floats) -> None:
        steps, rate = self.options["gradient_steps"], self.options["learning_rate"]
        shape = (steps, self.options["batch_size"])
        batches = self._rng.choice(len(relevance), shape, p=relevance / relevance.sum())
        optimizer = torch.optim.Adam(self._network.parameters(), fused=True)
        for step, batch in enumerate(map(self._memory.tensors, batches)):
            scores = MID_SCORE + self._network(batch.observation)
            loss = played_error(demand_tensor(batch.observation) * scores, batch)
            descend(optimizer, loss, rate * (1 - step / steps))

    def _rebuild_posterior(self, relevance: Floats) -> None:
        seen = Transition(*(column[: len(relevance)] for column in self._memory.columns))
        observations = seen.observation.astype(np.float64)
        features, shares = self._hidden_layer(observations), demand(observations)
        grams = np.empty_like(self.model.covariances[:, :-1])
        moments = np.empty_like(self.model.means[:, :-1])
        for output, arm in np.ndindex(moments.shape[:2]):
            played = seen.action == arm
            design = features[played] * shares[played, output, None]
            weighted = design.T * relevance[played]
            grams[output, arm] = weighted @ design
            moments[output, arm] = weighted @ seen.objectives[played, output]
        self.model.solve(grams, moments)

    def _arrays(self) -> Arrays:
        # Without its memory, a reloaded agent would lose its posterior at the next training.
        memory = self._memory.columns._asdict() | {"added": self._memory.added}
        schedule = {"next_training": self._next_training}
        return super()._arrays() | weights_of(self._network) | memory | schedule
