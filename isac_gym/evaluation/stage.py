"""Where a policy is evaluated: recorded episodes, behind copies of any env's wrappers."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.action import Action
from isac_gym.envs.rules import WaveformRules
from isac_gym.evaluation.episode_set import EpisodeSet
from isac_gym.evaluation.layers import is_sb3
from isac_gym.evaluation.rewrapping import first_of, repeated, rewrap


class _Tap(gym.Wrapper[Any, Any, Any, Any]):
    """Lies under all wrappers. It holds them to one episode, and notes what they really play."""

    def __init__(self, env: gym.Env[Any, Any], forced: Any) -> None:
        super().__init__(env)
        self._forced = forced
        self._rules = WaveformRules(env.get_wrapper_attr("description"))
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
        action = action if self._forced is None else self._forced
        result = self.env.step(action)
        if isinstance(action, Action):
            action = self._rules.action(action).waveform
        self.actions.append(np.array(action))
        return result


class Stage:
    """Shows one observation at a time, whether `layers` make a single env or a vector of them.

    With `forced`, that action reaches the cell whatever the wrappers pass down.
    """

    def __init__(
        self, episodes: EpisodeSet, layers: Sequence[Any] = (), forced: Any = None
    ) -> None:
        self.episodes = episodes
        changes = {"reward": layers[-1].description.reward} if layers else {}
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
