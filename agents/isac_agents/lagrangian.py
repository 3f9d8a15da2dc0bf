"""Any shipped agent, taught to keep to the limits of a `Constrain` wrapper."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import gymnasium as gym
import numpy as np

from isac_agents.base import Learner
from isac_gym.checks import check_choice, check_number
from isac_gym.envs.limits import count_broken
from isac_gym.evaluation.agent_sources import AgentSource, find_agent, shipped_agents
from isac_gym.evaluation.views import env_limits
from isac_gym.evaluation.watching import Callback, Watch
from isac_gym.files import StrPath, parse_versioned_json, write_text
from isac_gym.objectives import pareto_mask
from isac_gym.simulation.outcome import Outcome

FILE_NAME = "lagrangian.json"
FORMAT_VERSION = 1
#: At the highest multiplier, breaking a limit costs as much as a step can earn.
_DEFAULTS = {"agent": "linucb", "max_cost": 0.0, "multiplier_rate": 0.02, "max_multiplier": 1.0}
#: A penalty is paid or not by chance, so it is far noisier than J, for which these were tuned.
_INNER_DEFAULTS = {"linucb": {"ridge": 30.0, "alpha": 0.3}}


class _Penalised(gym.Wrapper[Any, Any, Any, Any]):
    """Takes multiplier x cost from the reward, from J and from labels, and moves the multiplier."""

    def __init__(self, env: gym.Env[Any, Any], owner: "Lagrangian") -> None:
        super().__init__(env)
        self._owner, self._limits = owner, env_limits(env)
        self.calls, self._is_labelled = 0, False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observation, info = self.env.reset(seed=seed, options=options)
        self._demand = info["scenario"][:3]
        return observation, info

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if "cost" not in info:
            raise ValueError(
                "lagrangian needs info['cost']: pass --constrain 'outage<=0.05', or wrap the env "
                "in isac_gym.envs.wrappers.Constrain"
            )
        self.calls += not self._is_labelled
        self._is_labelled = False
        penalty = self._owner.multiplier * info["cost"]
        self._owner._observe(self.calls, reward, info)
        # The demand shares sum to 1, so this lowers each of the three scores by the penalty.
        objectives = info["vector_reward"] - penalty * self._demand
        self._demand = info["scenario"][:3]
        reward = float(np.asarray(reward).sum() - penalty)
        return observation, reward, terminated, truncated, info | {"vector_reward": objectives}

    def outcome(self) -> Outcome:
        true = self.env.get_wrapper_attr("outcome")()
        if not self._limits:
            raise ValueError("lagrangian needs a Constrain wrapper to price an agent's labels")
        self.calls += 0 if self._is_labelled else len(true.waveforms)
        self._is_labelled = True
        reported = true.metrics | {"vector_reward": true.objectives}
        costs = sum(count_broken(limits, reported) for limits in self._limits)
        penalty = self._owner.multiplier * np.reshape(costs, (-1, 1))
        objectives = true.objectives - penalty * self._demand
        pareto = pareto_mask(objectives, self.get_wrapper_attr("description").config.epsilon)
        return replace(true, scores=true.scores - penalty, objectives=objectives, pareto=pareto)


class Lagrangian:
    """`agent` learns the reward less `multiplier` x cost, while the multiplier does dual ascent.

    Each step adds `multiplier_rate` x (cost - `max_cost`) to it, within 0 and `max_multiplier`.
    Every other option goes to `agent`.
    """

    name = "lagrangian"
    predicts_batches = True

    def __init__(
        self,
        env: gym.Env[Any, Any],
        seed: int = 0,
        *,
        tensorboard_log: StrPath | None = None,
        callback: Callback | None = None,
        **options: Any,
    ) -> None:
        self.options, source = _split(options)
        self.env, self.multiplier = env, 0.0
        self._penalised = _Penalised(env, self)
        inner = source.load()
        is_control = env.get_wrapper_attr("description").config.control is not None
        if is_control and not issubclass(inner, Learner):
            raise ValueError(
                f"{source.name} does not learn from the rewards of ISACControl-v0, so a penalty "
                "cannot teach it; its tuning heeds the limits without lagrangian"
            )
        self.agent = inner(self._penalised, seed=seed, **source.options)
        self.family = self.agent.family
        self.predicts_batches = getattr(self.agent, "predicts_batches", False)
        self._watch = Watch(self.name, tensorboard_log, callback)

    @classmethod
    def check_options(cls, options: Mapping[str, Any]) -> None:
        _split(options)

    def learn(self, total_timesteps: int, callback: Callback | None = None) -> Self:
        self._watch.begin(callback)
        going_on = None if self._watch.callback is None else lambda *_: not self._watch.stopped
        self.agent.learn(total_timesteps, going_on)
        self._watch.end()
        return self

    def _observe(self, calls: int, reward: Any, info: dict[str, Any]) -> None:
        change = self.options["multiplier_rate"] * (info["cost"] - self.options["max_cost"])
        self.multiplier = min(max(self.multiplier + change, 0.0), self.options["max_multiplier"])
        self._watch.step(self, calls, reward, info)

    def predict(self, observation: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        return self.agent.predict(observation, *args, **kwargs)

    @property
    def save(self) -> Callable[..., None]:
        """`save(directory, overwrite=False)`, which exists only if the inner agent has it."""
        save_inner = self.agent.save

        def save(directory: StrPath, overwrite: bool = False) -> None:
            save_inner(directory, overwrite)
            state = {"options": self.options, "multiplier": self.multiplier}
            text = json.dumps({"format_version": FORMAT_VERSION, **state})
            write_text(Path(directory, FILE_NAME), text, overwrite)

        return save

    @classmethod
    def load(cls, directory: StrPath, env: gym.Env[Any, Any]) -> Self:
        path, types = Path(directory, FILE_NAME), {"options": dict, "multiplier": float}
        stored = parse_versioned_json(path, path.read_bytes(), FORMAT_VERSION, types)
        new = cls(env, **{name: stored["options"].get(name) for name in _DEFAULTS})
        new.multiplier = check_number("multiplier", stored["multiplier"], 0, 1e6)
        new.agent = type(new.agent).load(directory, new._penalised)
        return new


def _split(given: Mapping[str, Any]) -> tuple[dict[str, Any], AgentSource]:
    """Its own options, and the inner agent with the rest. Only a shipped one may be named."""
    rest = {**_DEFAULTS, **given}
    others = [name for name in shipped_agents() if name != Lagrangian.name]
    own: dict[str, Any] = {"agent": check_choice("agent", rest.pop("agent"), others)}
    for name in ("max_cost", "multiplier_rate", "max_multiplier"):
        own[name] = check_number(name, rest.pop(name), 0, 100)
    source = replace(find_agent(own["agent"]), options=_INNER_DEFAULTS.get(own["agent"], {}) | rest)
    source.check_options(source.load())
    return own, source
