"""Where a policy is evaluated: recorded episodes, behind copies of any env's wrappers."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.action import Action
from isac_gym.envs.control.description import ControlDescription
from isac_gym.envs.rules import WaveformRules
from isac_gym.evaluation.episode_set import EpisodeSet
from isac_gym.evaluation.forms import action_form_of
from isac_gym.evaluation.layers import is_sb3
from isac_gym.evaluation.rewrapping import first_of, repeated, rewrap


class _Tap(gym.Wrapper[Any, Any, Any, Any]):
    """Lies under all wrappers. It holds them to one episode, and notes what they really play."""

    def __init__(self, env: gym.Env[Any, Any], forced: Any) -> None:
        super().__init__(env)
        self._forced = forced
        description = env.get_wrapper_attr("description")
        self._form = description.form if isinstance(description, ControlDescription) else None
        self._rules = WaveformRules(description)
        self.episode = 0
        self.actions: list[Any] = []

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if options:
            raise ValueError(
                f"a wrapper resets with the options {list(options)}, but held-out episodes have "
                "their own start; evaluate on an env without that wrapper"
            )
        return self.env.reset(seed=seed, options={"episode": self.episode})

    def step(self, action: Any) -> Any:
        action = action if self._forced is None else self.forced_action()
        result = self.env.step(action)
        if self._form is not None:
            action = self._form.index(action)
        elif isinstance(action, Action):
            action = self._rules.action(action).waveform
        self.actions.append(np.array(action))
        return result

    def forced_action(self) -> Any:
        """The next one, as a member of the env's action space."""
        index = self._forced
        if np.ndim(index):
            index = int(index[self.episode, len(self.actions)])
        return index if self._form is None else self._form.member(index)


class Stage:
    """Shows one observation at a time, whether `layers` make a single env or a vector of them.

    With `forced`, an index or one for each step (E, T), that action reaches the cell whatever the
    wrappers pass down.
    """

    def __init__(
        self, episodes: EpisodeSet, layers: Sequence[Any] = (), forced: Any = None
    ) -> None:
        changes = {}
        if layers:
            changes["reward"] = layers[-1].description.reward
            episodes = episodes.in_form(action_form_of(layers[-1]))
        self.episodes = episodes
        #: The env under the wrappers.
        self.bare = episodes.env(**changes)
        self._tap = _Tap(self.bare, forced)
        stack: list[Any] = rewrap(list(layers), self._tap) if layers else [self._tap]
        self._top = stack[0]
        #: The last step's `info["cost"]`, if a wrapper gives one.
        self.cost: float | None = None
        #: The outermost layer that is a single env.
        self.member = next(layer for layer in stack if isinstance(layer, gym.Env))
        is_batched = isinstance(stack[0], gym.vector.VectorEnv)
        self.action_space = self._top.single_action_space if is_batched else self._top.action_space

    @property
    def actions(self) -> list[Any]:
        """Those that have reached the cell in this episode."""
        return self._tap.actions

    def as_forced(self) -> Any:
        """The forced action if the wrappers take it as it is, and otherwise a random one."""
        is_plain = self.action_space == self.bare.action_space
        return self._tap.forced_action() if is_plain else self.sample()

    def sample(self) -> Any:
        return self._seeded_space.sample()

    @cached_property
    def _seeded_space(self) -> gym.Space[Any]:
        space = deepcopy(self.action_space)
        space.seed(0)
        return space

    def reset(self, episode: int) -> Any:
        self._tap.episode, self._tap.actions = episode, []
        # Wrappers that draw noise from the env's seed draw the same for every policy.
        seed = int(self.episodes.recording.seeds[episode]) % 2**31
        if is_sb3(self._top):
            self._top.seed(seed)
            return first_of(self._top.reset())
        observation, _ = self._top.reset(seed=seed)
        return observation if self._top is self.member else first_of(observation)

    def step(self, action: Any) -> tuple[Any, float, bool]:
        """The next observation, the reward (summed, if a vector), and whether the episode ended."""
        if self._top is self.member:
            observation, reward, *ends, info = self._top.step(action)
            self.cost = info.get("cost")
        else:
            *batches, info = self._top.step(repeated(action, self._top.num_envs))
            observation, reward, *ends = map(first_of, batches)
            self.cost = info[0].get("cost") if is_sb3(self._top) else info.get("cost", [None])[0]
        return observation, float(np.asarray(reward).sum()), any(ends)
