"""Policies to measure learners against: one waveform, the demand mix alone, and the oracle."""

from abc import ABC, abstractmethod
from itertools import combinations_with_replacement
from typing import Any, Self

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_baselines.labelling import Labeller
from isac_baselines.observing import env_config, observed_scenarios
from isac_gym.checks import check_count
from isac_gym.evaluation.statistics import Floats
from isac_gym.evaluation.views import env_weights
from isac_gym.evaluation.watching import Callback, Watch
from isac_gym.files import StrPath

# The proportions sum to 1, so these span the lower degrees too.
_CUBIC_TERMS = np.array(list(combinations_with_replacement(range(3), 3)))
_RIDGE = 1e-3


class ScenarioPolicy(ABC):
    """An agent whose choice depends on z alone."""

    action_form = "waveform"

    @abstractmethod
    def choose(self, scenarios: Floats) -> NDArray[np.intp]:
        """(n, 8) -> (n,)."""

    def learn(self, total_timesteps: int, callback: Callback | None = None) -> Self:
        """There is nothing to learn, unless a subclass says otherwise."""
        return self

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[NDArray[np.intp], None]:
        actions = self.choose(observed_scenarios(observation))
        return actions.reshape(np.shape(observation)[:-1]), None


class Fixed(ScenarioPolicy):
    """Always the same waveform."""

    family = "fixed"
    predicts_batches = True

    def __init__(self, env: gym.Env, seed: int = 0, action: int = 0) -> None:
        self.env = env
        self.action = check_count("action", action, 0, len(env_config(env).waveforms) - 1)

    def choose(self, scenarios: Floats) -> NDArray[np.intp]:
        return np.full(len(scenarios), self.action)


class Oracle(ScenarioPolicy):
    """Simulates every waveform in the coming interval, noise included, and takes the best.

    It can act only in the env it was built with. It does not look ahead to switching costs.
    """

    family = "oracle"

    def __init__(self, env: gym.Env, seed: int = 0) -> None:
        self.env = env

    def choose(self, scenarios: Floats) -> NDArray[np.intp]:
        outcome = self.env.get_wrapper_attr("outcome")()
        seen_objectives = outcome.scores * scenarios[0, :3]
        if len(scenarios) > 1 or not np.allclose(seen_objectives, outcome.objectives, atol=1e-6):
            raise ValueError("the oracle needs the current observation of the env it was built on")
        return np.array([(outcome.objectives * env_weights(self.env)).sum(axis=-1).argmax()])


class DemandRule(ScenarioPolicy):
    """The best waveform for the demand mix, blind to the channel.

    Each waveform's utility is fitted as a cubic in the three proportions, from the same labels
    that a supervised selector gets. What a learner gains over it comes from the channel.
    """

    family = "rule"
    predicts_batches = True

    def __init__(
        self,
        env: gym.Env,
        seed: int = 0,
        *,
        tensorboard_log: StrPath | None = None,
        callback: Callback | None = None,
    ) -> None:
        self.env = env
        self._labeller = Labeller(env, seed, Watch("demand-rule", tensorboard_log, callback))
        self._weights = env_weights(env)
        self._coefficients: NDArray[Any] = np.zeros(
            (len(_CUBIC_TERMS), len(env_config(env).waveforms))
        )

    def learn(self, total_timesteps: int, callback: Callback | None = None) -> Self:
        self._labeller.spend(total_timesteps, self, callback)
        scenarios = self._labeller.scenarios
        utilities = self._labeller.scores * scenarios[:, None, :3] @ self._weights
        terms = _cubic_terms(scenarios)
        gram = terms.T @ terms + _RIDGE * np.eye(len(_CUBIC_TERMS))
        self._coefficients = np.linalg.solve(gram, terms.T @ utilities)
        return self

    def choose(self, scenarios: Floats) -> NDArray[np.intp]:
        return (_cubic_terms(scenarios) @ self._coefficients).argmax(axis=1)


def _cubic_terms(scenarios: Floats) -> Floats:
    return scenarios[:, _CUBIC_TERMS].prod(axis=-1)
