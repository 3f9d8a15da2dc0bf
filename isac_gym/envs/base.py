"""Gymnasium's single-env interface, around any rules and any radio."""

import sys
from copy import deepcopy
from dataclasses import replace
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from isac_gym.envs.arguments import (
    check_reset_seed,
    is_entry_point,
    require_reset,
    time_limit_given_to,
)
from isac_gym.envs.declared import Declared
from isac_gym.envs.description import Description
from isac_gym.envs.radio import Observation, Options, Radio
from isac_gym.envs.rules import Info, Rules
from isac_gym.simulation.outcome import Outcome
from isac_gym.viz.render import RENDER_FPS, RENDER_MODES, Renderer


class RadioEnv(Declared, gym.Env[Observation, Any]):
    """The radio supplies the intervals, and the rules say what is earned and observed in them."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        description: Description,
        rules: Rules,
        radio: Radio,
        render_mode: str | None = None,
    ) -> None:
        self._declare(description)
        self._rules, self._radio = rules, radio
        self.observation_space, self.action_space = rules.observation_space, rules.action_space
        self._vector_reward = description.reward == "vector"
        self._started = False
        self._spec: EnvSpec | None = None
        if description.recording is not None:
            self.metadata, render_mode = {"render_modes": []}, None
        self._renderer = None if render_mode is None else Renderer(render_mode)
        self.render_mode = render_mode
        #: What a picture shows of the last step.
        self._played: tuple[Any, Info] = None, {}

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """`gym.make` sets this: the env takes on its time limit, and the spec holds the horizon."""
        if spec is not None and is_entry_point(type(self), spec):
            if (limit := time_limit_given_to(sys._getframe(1), spec)) is not None:
                self._description = replace(self.description, max_episode_steps=limit)
                self._radio.episode_steps = limit
                spec.kwargs.pop("episode_steps", None)
            spec = replace(spec, max_episode_steps=self.description.episode_steps)
        self._spec = spec

    def reset(
        self, *, seed: int | None = None, options: Options | None = None
    ) -> tuple[Observation, Info]:
        options = self._radio.checked_options(options or {})
        super().reset(seed=check_reset_seed(seed))
        self._radio.start(self.np_random, seed is not None, options)
        self._started = True
        self._state = self._rules.first_state(self._radio)
        self._played = None, {}
        if self.render_mode == "human":
            self.render()
        info = self._rules.first_info() | {"scenario": self._radio.scenario.copy()}
        return self._rules.observe(self._state, self._radio), info

    def step(self, action: Any) -> tuple[Observation, Any, bool, bool, Info]:
        if not self._started:  # Not `require_reset`, which would add a call to each replayed step.
            raise gym.error.ResetNeeded("call reset() before step()")
        rules, radio = self._rules, self._radio
        action = rules.action(action)
        objectives, info, self._state = rules.transition(self._state, action, radio)
        info["scenario"] = radio.scenario.copy()
        if self.render_mode is not None:
            self._played = action, deepcopy(info)
            if self.render_mode == "human":
                self.render()
        sensing, communication, joint = objectives.tolist()
        reward = objectives.copy() if self._vector_reward else sensing + communication + joint
        truncated = radio.steps >= radio.episode_steps
        return rules.observe(self._state, radio), reward, False, truncated, info

    def outcome(self) -> Outcome:
        """What `step` would pay for every action in the coming interval. Changes nothing."""
        require_reset(self._started, "outcome")
        return self._rules.outcome(self._state, self._radio)

    def render(self) -> Any:
        if self.render_mode is None:
            gym.logger.warn(f"render() needs a live env with a render_mode of {RENDER_MODES}")
            return None
        require_reset(self._started, "render")
        if self._renderer is None or self._renderer.mode != self.render_mode.lower():
            self.close()
            self._renderer = Renderer(self.render_mode)
        return self._renderer.render(self._rules.view(self._state, self._radio, *self._played))

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
