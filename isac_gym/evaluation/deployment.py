"""Scoring an agent on the actions that it plays while it goes on learning."""

from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.envs.rules import WaveformRules
from isac_gym.evaluation.episode_set import Actions, EpisodeSet
from isac_gym.evaluation.metering import BudgetSpent
from isac_gym.evaluation.training import Trained, learn_within_budget
from isac_gym.evaluation.wrapped_scores import actions_of
from isac_gym.simulation.outcome import Outcome


class Deployment(gym.Wrapper[Any, Any, Any, Any]):
    """The training env until training is over, and from the next reset the `episodes`, once.

    The description stays that of training, so nothing but the rewards tells what has changed.
    """

    def __init__(self, env: gym.Env[Any, Any], episodes: EpisodeSet, training_steps: int) -> None:
        super().__init__(env)
        self.description = env.get_wrapper_attr("description")
        self.episodes = episodes
        #: Counted here too, because SB3 resets at its last step, before `learn` returns.
        self.training_steps_left = training_steps
        #: The action at each (episode, step) of `episodes`.
        self.played: dict[tuple[int, int], int] = {}
        self._rules = WaveformRules(self.description)
        self._episode, self._step = -1, 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if self.training_steps_left > 0:
            return self.env.reset(seed=seed, options=options)
        self._episode, self._step = self._episode + 1, 0
        if self._episode >= len(self.episodes.observations):
            raise BudgetSpent
        if self._episode == 0:
            self.env = self.episodes.env()
        return self.env.reset(options={"episode": self._episode})

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.training_steps_left -= 1
        if self._episode >= 0:
            self.played[self._episode, self._step] = int(self._rules.action(action).waveform)
            self._step += 1
        return result

    def outcome(self) -> Outcome:
        """A station in service plays one waveform an interval, so asking for all ends learning."""
        if self.training_steps_left <= 0:
            raise BudgetSpent
        return self.env.get_wrapper_attr("outcome")()


def played_while_learning(trained: Trained, deployment: Deployment) -> Actions:
    """(E, T), exploration included. What `learn` leaves out is decided by the agent as trained."""
    actions = np.array(actions_of(trained, deployment.episodes))
    deployment.training_steps_left = 0
    # Training may have stopped within an episode, whose rest comes first.
    trained.env.budget = trained.env.calls + actions.size + actions.shape[1] - 1
    learn_within_budget(trained.agent, trained.env)
    for place, action in deployment.played.items():
        actions[place] = action
    return actions
