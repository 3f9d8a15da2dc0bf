"""The supervised selectors as agents, which pay K simulator calls for each label."""

import warnings
from copy import copy
from pathlib import Path
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_baselines.labelling import Labeller
from isac_baselines.observing import env_config, observed_scenarios
from isac_baselines.rules import ScenarioPolicy
from isac_baselines.selectors import (
    EstimatorSelector,
    GradientBoostingSelector,
    MlpSelector,
    RandomForestSelector,
    ScoreSelector,
)
from isac_gym.config.mismatch import require_same_waveforms, warn_of_other_settings
from isac_gym.config.serial import config_to_dict
from isac_gym.envs.wrappers import check_weights
from isac_gym.evaluation.statistics import Floats
from isac_gym.evaluation.views import env_weights
from isac_gym.evaluation.watching import Callback, Watch
from isac_gym.experiments.selectors import AGENT_FILE, load_selector, save_selector
from isac_gym.files import StrPath


class SupervisedAgent(ScenarioPolicy):
    """Each `learn` labels more intervals, then fits afresh on all that this object has labelled.

    It must act in any scenario, so outside its trained range it warns where a selector refuses.
    """

    family = "supervised"
    selector_class: ClassVar[type[EstimatorSelector]]

    def __init__(
        self,
        env: gym.Env,
        seed: int = 0,
        *,
        tensorboard_log: StrPath | None = None,
        callback: Callback | None = None,
    ) -> None:
        self.env = env
        self.selector = self.selector_class(env_config(env), seed)
        self._labeller = Labeller(env, seed, Watch(self.selector.name, tensorboard_log, callback))

    def learn(self, total_timesteps: int, callback: Callback | None = None) -> Self:
        if self._labeller.spend(total_timesteps, self, callback):
            self.selector.fit(self._labeller.scenarios, self._labeller.scores)
        return self

    def choose(self, scenarios: Floats) -> NDArray[np.intp]:
        if self.selector.trained_range.excludes(scenarios).any():
            warnings.warn(f"{self.selector.name} is acting outside its trained range", stacklevel=1)
        return self._recommend(scenarios)

    def _recommend(self, scenarios: Floats) -> NDArray[np.intp]:
        return self.selector.select(scenarios, extrapolate=True).choice

    def save(self, directory: StrPath, overwrite: bool = False) -> None:
        save_selector(self.selector, Path(directory, AGENT_FILE), overwrite)

    @classmethod
    def load(cls, directory: StrPath, env: gym.Env) -> Self:
        """The saved model, without its labels: `learn` would start a new one."""
        agent, stored = cls(env), load_selector(directory)
        if not isinstance(stored, cls.selector_class):
            raise ValueError(f"{directory} holds a {stored.name}, not a {agent.selector.name}")
        require_same_waveforms(directory, stored.config.waveform_names, agent.selector.config)
        warn_of_other_settings(directory, config_to_dict(stored.config), agent.selector.config)
        agent.selector.restore(stored.state())
        return agent


class MlpAgent(SupervisedAgent):
    selector_class = MlpSelector
    predicts_batches = True


class RandomForestAgent(SupervisedAgent):
    selector_class = RandomForestSelector
    predicts_batches = True


class GradientBoostingAgent(SupervisedAgent):
    selector_class = GradientBoostingSelector
    predicts_batches = True


class ScoreSelectorAgent(SupervisedAgent):
    """`weights`, the preference that it acts on, starts as the env's and may change at any time."""

    selector_class = ScoreSelector
    predicts_batches = True
    selector: ScoreSelector

    def __init__(
        self,
        env: gym.Env,
        seed: int = 0,
        *,
        tensorboard_log: StrPath | None = None,
        callback: Callback | None = None,
    ) -> None:
        super().__init__(env, seed, tensorboard_log=tensorboard_log, callback=callback)
        self.weights = env_weights(env)

    def _recommend(self, scenarios: Floats) -> NDArray[np.intp]:
        return (self.selector.objectives(scenarios) @ self.weights).argmax(axis=1)

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        preference: ArrayLike | None = None,
    ) -> tuple[NDArray[np.intp], None]:
        """A `preference` takes the place of `weights` in this decision."""
        asked = copy(self)
        if preference is not None:
            asked.weights = check_weights(preference, "preference")
        return SupervisedAgent.predict(asked, observation)

    def utilities(self, observation: ArrayLike) -> Floats:
        """Each waveform's expected reward: (K,) for one observation, (n, K) for a batch."""
        utilities = self.selector.objectives(observed_scenarios(observation)) @ self.weights
        return utilities.reshape(*np.shape(observation)[:-1], -1)
