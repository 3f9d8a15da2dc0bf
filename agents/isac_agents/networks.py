"""The torch pieces that the neural agents share."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np
import torch
from numpy.random import mtrand
from torch import Tensor, nn

from isac_agents.base import Learner, Transition
from isac_agents.features import Floats, demand
from isac_agents.storage import Arrays
from isac_gym.evaluation.generators import global_generators_kept
from isac_gym.metrics import OBJECTIVES

#: The middle of the range of a score, and of a utility.
MID_SCORE = 0.5
#: Utilities differ by hundredths, and networks learn best from differences of order 1.
REWARD_SCALE = 10.0


class ArmNetwork(nn.Module):
    """(n, inputs) -> (n, K, 3): a part common to all waveforms, plus each one's own."""

    def __init__(self, inputs: int, width: int, arms: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
        )
        self.head = nn.Linear(width, (arms + 1) * len(OBJECTIVES))

    def forward(self, inputs: Tensor) -> Tensor:
        parts = self.head(self.body(inputs)).unflatten(1, (-1, len(OBJECTIVES))) / REWARD_SCALE
        return parts[:, :1] + parts[:, 1:]


def as_tensor(values: Floats) -> Tensor:
    return torch.from_numpy(values.astype(np.float32))


def demand_tensor(observations: Tensor) -> Tensor:
    """The demand shares, shaped to multiply scores: (n, 1, 3)."""
    return as_tensor(demand(observations.numpy().astype(np.float64)))[:, None]


def played_error(objectives: Tensor, batch: Transition) -> Tensor:
    """The mean squared error of estimates of J, (n, K, 3), on the waveforms that were played."""
    played = objectives[torch.arange(len(objectives)), batch.action]
    return (REWARD_SCALE * (played - batch.objectives)).square().mean()


def descend(optimizer: torch.optim.Optimizer, loss: Tensor, learning_rate: float) -> None:
    optimizer.param_groups[0]["lr"] = learning_rate
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def annealed_rate(agent: Learner) -> float:
    """A learning rate that halves by `halving_steps`, and needs no knowledge of the budget."""
    progress = agent.num_timesteps / agent.options["halving_steps"]
    return agent.options["learning_rate"] / (1 + progress**2)


def weights_of(network: nn.Module) -> Arrays:
    """NumPy views of a network's weights."""
    return {name: tensor.numpy() for name, tensor in network.state_dict().items()}


@contextmanager
def drawing_from(rng: np.random.Generator, generator: torch.Generator) -> Iterator[None]:
    """Meanwhile, what SB3 and torch draw from the process-wide generators comes from these."""
    with global_generators_kept():
        mtrand.set_bit_generator(rng.bit_generator)
        torch.set_rng_state(generator.get_state())
        yield
        generator.set_state(torch.get_rng_state())


def torch_generator(rng: np.random.Generator) -> torch.Generator:
    return torch.Generator().manual_seed(int(rng.integers(2**63)))


def seeded_from(rng: np.random.Generator) -> AbstractContextManager[None]:
    return drawing_from(rng, torch_generator(rng))
