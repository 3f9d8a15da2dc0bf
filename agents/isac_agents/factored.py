"""Q-learning whose actions share what they have in common."""

from copy import deepcopy
from dataclasses import astuple
from itertools import combinations

import torch
from torch import Tensor, nn

from isac_agents.base import Actions, StepLearner, Transition
from isac_agents.features import Floats
from isac_agents.memory import Memory
from isac_agents.networks import annealed_rate, as_tensor, descend, seeded_from, weights_of
from isac_agents.storage import Arrays
from isac_gym.action import SLEEP, Action
from isac_gym.envs.description import Description

#: The weight in Q of a term that 0, 1, 2 or all 3 parts of an action select. Finer terms are
#: smaller, so an action is thought to be like its neighbours until the data says otherwise.
_TERM_SIZES = (0.15, 0.025, 0.015, 0.008)
_VALUE_SIZE = 0.3
#: Returns are summed along stretches of this many steps.
_STRETCH = 16
#: Inputs are standardised by these first steps, and no input is taken to vary by less than this.
_CALIBRATION_STEPS, _LEAST_SPREAD = 4096, 0.1


def _terms(actions: tuple[Action, ...]) -> Tensor:
    """(terms, K): a row for each waveform, power and share, each pair of them, and each action."""
    rows = []
    for count, size in enumerate(_TERM_SIZES):
        for parts in combinations(range(3), count):
            keys = [tuple(astuple(action)[part] for part in parts) for action in actions]
            rows += [[size * (each == key) for each in keys] for key in dict.fromkeys(keys)]
    return torch.tensor(rows)


def _switches(description: Description, inputs: int) -> Tensor:
    """(inputs, K): an observation times this is 1 for each action that changes the waveform."""
    switches = torch.zeros(inputs, len(description.actions))
    in_use = description.parts.get("waveform_in_use")
    if in_use is not None and in_use.stop == inputs:
        for row, name in enumerate(description.config.waveform_names, in_use.start):
            changes = [each != SLEEP and each.waveform != name for each in description.actions]
            switches[row] = torch.tensor(changes)
    return switches


class _Q(nn.Module):
    """(n, inputs) -> (n, K). Q is the state's value, plus the terms that are the action's own.

    z hardly moves within an episode, so a network can tell a recording's episodes apart by it. That
    helps the value, which takes the noise out of the returns, but a choice fitted so does badly in
    new cells. The terms therefore have their own network, which sees z scaled down.
    """

    def __init__(
        self, inputs: int, width: int, scenario_scale: float, description: Description
    ) -> None:
        super().__init__()
        self.terms, self.switches = _terms(description.actions), _switches(description, inputs)
        self.centre, self.spread = nn.Buffer(torch.zeros(inputs)), nn.Buffer(torch.ones(inputs))
        self.scales = torch.ones(inputs)
        self.scales[description.parts["scenario"]] = scenario_scale
        self.value = nn.Sequential(
            nn.Linear(inputs, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, 1),
        )
        self.body = nn.Sequential(
            *(nn.Linear(inputs, width), nn.LayerNorm(width), nn.SiLU()),
            *(nn.Linear(width, width), nn.LayerNorm(width), nn.SiLU()),
        )
        self.head = nn.Linear(width, len(self.terms) + 1, bias=False)
        nn.init.zeros_(self.head.weight)

    def forward(self, observations: Tensor) -> Tensor:
        inputs = (observations - self.centre) / self.spread
        terms = self.head(self.body(self.scales * inputs))
        switching = _TERM_SIZES[1] * terms[..., -1:] * (observations @ self.switches)
        return _VALUE_SIZE * self.value(inputs) + terms[..., :-1] @ self.terms + switching


class FactoredQ(StepLearner):
    """Every `n_steps` steps, it fits Q to the lambda-returns of stretches drawn from its memory.

    A running average of the weights gives those returns, and acts.
    """

    name = "factored-q"
    family = "rl"
    predicts_batches = True
    reads_demand = False

    def _build(self) -> None:
        options = self.options
        with seeded_from(self._rng):
            self._q = _Q(
                self.observation_size, options["width"], options["scenario_scale"], self.description
            )
        self._average = deepcopy(self._q).requires_grad_(False)
        self._optimizer = torch.optim.AdamW(
            self._q.parameters(), weight_decay=options["weight_decay"], fused=True
        )
        self._memory = Memory(options["memory"], self.observation_size)

    def _exploit(self, observations: Floats) -> Actions:
        return self._average(as_tensor(observations)).numpy().argmax(axis=1)

    def _explore(self, observations: Floats) -> Actions:
        values = self._average(as_tensor(observations)).numpy()
        noise = self.options["temperature"] * self._rng.gumbel(size=values.shape)
        return (values + noise).argmax(axis=1)

    def _observe(self, step: Transition) -> None:
        self._memory.add(step)
        if self.num_timesteps % self.options["n_steps"]:
            return
        if self.num_timesteps <= max(_CALIBRATION_STEPS, self.options["n_steps"]):
            seen = self._memory.columns.observation[: len(self._memory)]
            for network in (self._q, self._average):
                network.centre[:] = as_tensor(seen.mean(axis=0))
                network.spread[:] = as_tensor(seen.std(axis=0) + _LEAST_SPREAD)
        self._fit()

    def _fit(self) -> None:
        options = self.options
        count = options["gradient_steps"] * options["batch_size"]
        steps = self._memory.stretches(count // _STRETCH + 1, _STRETCH, self._rng)
        returns = self._returns(steps).flatten()
        observations, actions = steps.observation.flatten(0, 1), steps.action.reshape(-1, 1)
        order = torch.from_numpy(self._rng.permutation(len(returns))[:count])
        weights, averages = list(self._q.parameters()), list(self._average.parameters())
        for rows in order.split(options["batch_size"]):
            played = self._q(observations[rows]).gather(1, actions[rows])[:, 0]
            descend(self._optimizer, (played - returns[rows]).square().mean(), annealed_rate(self))
            for average, weight in zip(averages, weights, strict=True):
                average.lerp_(weight.detach(), options["tau"])

    def _returns(self, steps: Transition) -> Tensor:
        """Q plus the discounted sum of later TD errors (Harutyunyan et al., arXiv 1602.04951).

        Each error is against the best next action, so exploring does not drag the returns down.
        """
        gamma, decay = self.options["gamma"], self.options["gamma"] * self.options["gae_lambda"]
        # Taking the mean from every reward changes no choice, and leaves Q near 0.
        mean = float(self._memory.columns.reward[: len(self._memory)].mean())
        if gamma == 0:
            return steps.reward - mean
        played = self._average(steps.observation).gather(2, steps.action[..., None])[..., 0]
        # An episode that was only cut short still has a future.
        future = self._average(steps.next_observation).amax(dim=2)
        future[steps.terminated] = -mean / (1 - gamma)
        errors = steps.reward - mean + gamma * future - played
        for now in reversed(range(errors.shape[1] - 1)):
            errors[:, now] += decay * ~steps.ended[:, now] * errors[:, now + 1]
        return played + errors

    def _arrays(self) -> Arrays:
        return weights_of(nn.ModuleDict({"q": self._q, "average": self._average}))
