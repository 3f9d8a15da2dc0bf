"""Gymnasium's vector interface, around any rules and any batch of radios."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from isac_gym.checks import check_count, check_length
from isac_gym.envs.arguments import check_reset_seed, require_reset
from isac_gym.envs.declared import Declared, fixed
from isac_gym.envs.description import Description
from isac_gym.envs.radio import Mask, Options, Radios
from isac_gym.envs.rules import Info, Rules
from isac_gym.simulation.outcome import Outcome

MAX_ENVS = 16_384


def check_num_envs(num_envs: Any) -> int:
    return check_count("num_envs", num_envs, 1, MAX_ENVS)


class RadioVectorEnv(Declared, VectorEnv[Any, Any, Any]):
    """Behaves as `SyncVectorEnv` does over the single environment, with next-step autoreset.

    A vector reward is float32, as in MO-Gymnasium's; `info["vector_reward"]` keeps full precision.
    """

    autoreset_mode = AutoresetMode.NEXT_STEP
    metadata = {"autoreset_mode": autoreset_mode, "render_modes": []}  # noqa: RUF012
    threads = fixed("_radios.threads")

    def __init__(self, description: Description, rules: Rules, radios: Radios) -> None:
        self._declare(description)
        self._rules, self._radios = rules, radios
        self.num_envs = len(radios.steps)
        self.single_observation_space = rules.observation_space
        self.single_action_space = rules.action_space
        self.observation_space = batch_space(rules.observation_space, self.num_envs)
        self.action_space = batch_space(rules.action_space, self.num_envs)
        self._members = [_Member(self, index) for index in range(self.num_envs)]
        self._state = rules.blank_states(self.num_envs)
        self._first_info = rules.first_info()
        self._mask_names = [f"_{name}" for name in (*self._first_info, "scenario")]
        self._started = False
        self._spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            spec = replace(spec, max_episode_steps=self.description.episode_steps)
        self._spec = spec

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Options | None = None
    ) -> tuple[Any, Info]:
        options = dict(options or {})
        chosen = np.array(options.pop("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans; got {chosen!r}")
        if not (self._started or chosen.all()):
            raise gym.error.ResetNeeded("reset every environment once before using reset_mask")
        options, seeds = self._radios.checked_options(options), self._seeds(seed)
        seeded = [index for index, own in enumerate(seeds) if own is not None and chosen[index]]
        for index in seeded:
            gym.Env.reset(self._members[index], seed=seeds[index])
        info = {
            name: np.zeros((self.num_envs, *np.shape(value)), np.result_type(value))
            for name, value in self._first_info.items()
        }
        self._start(chosen, info, seeded, options)
        self._started = True
        info["scenario"] = np.where(chosen[:, None], self._radios.scenario, 0.0)
        info.update((name, chosen.copy()) for name in self._mask_names)
        return self._rules.observe(self._state, self._radios), info

    def _seeds(self, seed: Any) -> list[int | None]:
        if np.ndim(seed):
            return [check_reset_seed(own) for own in check_length("seed", seed, self.num_envs)]
        first = check_reset_seed(seed)
        return [] if first is None else [first + index for index in range(self.num_envs)]

    def _start(self, chosen: Mask, info: Info, seeded: list[int], options: Options) -> None:
        """Begin the chosen envs' episodes, and give their rows of `info` the first values."""
        self._radios.start(chosen, lambda index: self._members[index].np_random, seeded, options)
        self._rules.restart(self._state, chosen, self._radios)
        for name, value in self._first_info.items():
            info[name][chosen] = value

    def step(self, actions: Any) -> tuple[Any, Any, Mask, Mask, Info]:
        require_reset(self._started, "step")
        rules, radios, count = self._rules, self._radios, self.num_envs
        action = rules.actions(actions, count)
        restarting = radios.steps >= radios.episode_steps
        objectives, info, self._state = rules.transition(self._state, action, radios)
        if restarting.any():
            objectives[restarting] = 0
            self._start(restarting, info, [], {})
        info["scenario"] = radios.scenario.copy()
        masks = np.ones((len(self._mask_names), count), np.bool_)
        info.update(zip(self._mask_names, masks, strict=True))
        if self._description.reward == "vector":
            rewards: Any = objectives.astype(np.float32)
        else:
            rewards = objectives[:, 0] + objectives[:, 1] + objectives[:, 2]
        terminated, truncated = np.zeros(count, np.bool_), radios.steps >= radios.episode_steps
        return rules.observe(self._state, radios), rewards, terminated, truncated, info

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each env's attribute, or what its method returns: `call("outcome")`, for example."""
        found = (getattr(member, name) for member in self._members)
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """A list or tuple has a value for each env. Anything else is given to them all."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        check_length("values", values, self.num_envs)
        for member, value in zip(self._members, values, strict=True):
            setattr(member, name, value)

    @property  # type: ignore[misc]
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        return self.get_attr("np_random")

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.get_attr("np_random_seed")

    def _outcome(self, index: int) -> Outcome:
        require_reset(self._started, "outcome")
        return self._rules.outcome(self._state, self._radios, index)


class _Member(Declared, gym.Env[Any, Any]):
    """One env of the batch, as `call`, `get_attr` and `set_attr` meet it. It owns its generator."""

    observation_space = fixed("_envs.single_observation_space")
    action_space = fixed("_envs.single_action_space")
    reward_space = fixed("_envs.reward_space")
    reward_dim = fixed("_envs.reward_dim")
    render_mode = fixed("_envs.render_mode")
    spec = fixed("_envs.spec")

    def __init__(self, envs: RadioVectorEnv, index: int) -> None:
        self._envs, self._index, self._description = envs, index, envs.description

    def outcome(self) -> Outcome:
        return self._envs._outcome(self._index)

    def render(self) -> None:
        gym.logger.warn("a native vector env has no render_mode, so render() draws nothing")

    def reset(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ValueError("call reset() and step() on the vector env itself")

    step = reset
