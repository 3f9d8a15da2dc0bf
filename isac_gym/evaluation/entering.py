"""Training an agent in the form of action that it asks for, and tuning it if it can be tuned."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.envs.description import Description
from isac_gym.evaluation.control_episodes import ControlEpisodes
from isac_gym.evaluation.episode_set import EpisodeSet
from isac_gym.evaluation.forms import WAVEFORM, form_of, in_form, waveform_env
from isac_gym.evaluation.measures import aim
from isac_gym.evaluation.metering import MeteredEnv
from isac_gym.evaluation.pacing import PacedSelector
from isac_gym.evaluation.training import Trained, train
from isac_gym.evaluation.training_log import TrainingLog
from isac_gym.evaluation.tuning import MAX_TRIALS
from isac_gym.evaluation.wrapped_scores import actions_of
from isac_gym.evaluation.wrapping import Wrapper, wrap
from isac_gym.simulation.outcome import Recording


@dataclass(frozen=True)
class Schooling:
    """What agents learn from."""

    description: Description
    wrappers: tuple[Wrapper, ...] = ()
    #: On the control env: gives the validation episodes, and is called only to tune an agent.
    validation: Callable[[], Any] | None = None
    #: On the control env: scenarios for an agent that chooses only waveforms. None is live.
    labels: Recording | None = None

    @classmethod
    def of(cls, training: EpisodeSet, validation: EpisodeSet | None) -> "Schooling":
        labels = training.labels if isinstance(training, ControlEpisodes) else None
        return cls(training.description, training.wrappers, lambda: validation, labels)

    def env_for(self, agent_class: Any) -> gym.Env[Any, Any]:
        return wrap(in_form(self.description, agent_class).make(), self.wrappers)

    def train(
        self,
        agent_class: Any,
        seed: int,
        budget: int,
        report: Callable[[int], Any] | None = None,
        log: TrainingLog | None = None,
        /,
        **options: Any,
    ) -> Trained:
        env, config = self.env_for(agent_class), self.description.config
        if config.control is None:
            return train(agent_class, env, seed, budget, report, log, **options)
        if form_of(agent_class) != WAVEFORM:
            return self._tuned(train(agent_class, env, seed, budget, report, log, **options))
        if self.labels is not None:
            budget = min(budget, len(self.labels.seeds) * len(config.waveforms))
        cell = waveform_env(config, self.labels)
        trained = train(agent_class, cell, seed, budget, report, log, **options)
        paced = PacedSelector(MeteredEnv(env, seed, 0), seed, selector=trained.agent)
        return self._tuned(replace(trained, agent=paced, wrapped=env))

    def _tuned(self, trained: Trained) -> Trained:
        if self.validation is None or not hasattr(trained.agent, "tune"):
            return trained
        episodes, trials, start = self.validation(), iter(range(MAX_TRIALS)), perf_counter()

        def score(policy: Any) -> float:
            if next(trials, None) is None:
                raise ValueError(f"tune may score at most {MAX_TRIALS} policies")
            actions = actions_of(replace(trained, agent=policy), episodes)
            return float(np.mean(aim(episodes.measures(actions, episodes.judging))))

        chosen = trained.agent.tune(score)
        seconds = trained.seconds + perf_counter() - start
        return replace(trained, seconds=seconds, tuned=chosen if isinstance(chosen, str) else "")
