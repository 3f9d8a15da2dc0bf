"""What a task is, and reading one from a file."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from isac_gym.checks import check_choice, check_count, check_flag, settle
from isac_gym.config import Config
from isac_gym.config.config import known_keys
from isac_gym.envs.wrappers import check_weights
from isac_gym.experiments.comparison.plan import COST_BLIND, HYSTERESIS, ORACLE, Plan

#: Settings to change, or a function from a config to another.
Change = Mapping[str, Any] | Callable[[Config], Config]
#: The best choices for the plain utility, whatever the task's preferences or limits are.
BLIND_ORACLE = "blind-oracle"
_SIZES = ("steps", "episodes", "training_episodes")
_PLAN_FIELDS = (*_SIZES, "switch_cost", "base_agents", "constraints", "wrappers")
_MAX_PREFERENCES = 1000


@dataclass(frozen=True)
class Reference:
    """If the task's difficulty is real, the agent `ahead` scores more than the agent `behind`."""

    ahead: str
    behind: str
    #: Fields of the task that are changed for `ahead` alone, to take the difficulty away.
    eased: Mapping[str, Any] = field(default_factory=dict)
    #: Follows the name of `ahead` in the report, as in "with the full budget".
    how: str = ""

    @property
    def entered(self) -> list[str]:
        """Those that the task itself must train. The other names are rows that it has anyway."""
        names = [self.behind] if self.eased else [self.ahead, self.behind]
        return [n for n in names if n not in (ORACLE, BLIND_ORACLE, COST_BLIND, HYSTERESIS)]


@dataclass(frozen=True, kw_only=True)
class Task:
    """One question for every agent. docs/suite.md describes the fields."""

    name: str
    #: Completes "Use this agent when ...".
    when: str
    #: What the task tests, and how, for the report.
    tests: str = ""
    #: Fields of the suite's `Plan` to replace, or a function from that plan to them.
    plan: Mapping[str, Any] | Callable[[Plan], Mapping[str, Any]] = field(default_factory=dict)
    #: Applies to all the task's episodes; `change` then applies to the scored ones alone.
    config: Change = field(default_factory=dict)
    change: Change = field(default_factory=dict)
    #: Whether agents go on learning in the scored episodes, and are scored on what they play.
    online: bool = False
    #: Weightings of J. If there are any, one trained agent is asked to serve each.
    preferences: Sequence[Sequence[float]] = ()
    #: They join the suite's agents in this task alone.
    agents: Sequence[Any] = ()
    reference: Reference | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and re.fullmatch("[a-z0-9][a-z0-9-]{0,39}", self.name)):
            raise ValueError(
                f"a task's name must be up to 40 small letters, digits and -; got {self.name!r}"
            )
        _require(str, when=self.when, tests=self.tests)
        _require(list | tuple, preferences=self.preferences, agents=self.agents)
        _require(Reference | None, reference=self.reference)
        check_flag("online", self.online)
        check_count("the number of preferences", len(self.preferences), 0, _MAX_PREFERENCES)
        settle(self, preferences=[check_weights(w).tolist() for w in self.preferences])

    def planned(self, suite: Plan) -> Plan:
        """The suite's plan as this task changes it."""
        given = self.plan(suite) if callable(self.plan) else self.plan
        _require(Mapping, plan=given)
        fields = {check_choice("a key of plan", key, _PLAN_FIELDS): given[key] for key in given}
        if self.preferences and (self.online or fields.keys() - {*_SIZES}):
            raise ValueError("a task with preferences cannot be online, and may plan only sizes")
        joining = [*self.agents, *(self.reference.entered if self.reference else ())]
        config = _changed("config", suite.config, self.config)
        if config.control is not None and (self.online or self.preferences):
            raise ValueError("a task on the control env can neither be online nor have preferences")
        return replace(suite, agents=[*suite.agents, *joining], config=config, **fields)

    def tested(self, plan: Plan) -> Config:
        """The config of the scored episodes."""
        config = _changed("change", plan.config, self.change)
        if (config.waveforms, config.episode_steps) != (
            plan.config.waveforms,
            plan.config.episode_steps,
        ):
            raise ValueError("a task's change must keep the waveforms and the episodes' length")
        return config

    def eased(self) -> "Task | None":
        """The task on which the reference's leading agent runs, if that is not this one."""
        if self.reference is None or not self.reference.eased:
            return None
        changes = known_keys("a key of eased", self.reference.eased, self)
        return replace(replace(self, **changes), agents=(), reference=None)


def read_task(path: Path) -> Task:
    """The keys of the TOML file are the fields of `Task`. It may name only installed agents."""
    try:
        given = known_keys("a key of a task", tomllib.loads(path.read_text("utf-8-sig")), Task)
        if (reference := given.get("reference")) is not None:
            _require(Mapping, reference=reference)
            reference = known_keys("a key of reference", reference, Reference)
            _require(str, ahead=reference.get("ahead"), behind=reference.get("behind"))
            given["reference"] = Reference(**reference)
            _require(Mapping, eased=given["reference"].eased)
        task = Task(**{"name": path.stem, "when": None, **given})
        named = [task.agents, task.plan, reference and {**reference, "how": ""}]
        if code := next((text for text in _texts(named) if ":" in text), None):
            raise ValueError(f"a file may name only installed agents; pass {code!r} to --agents")
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return task


def _texts(value: Any) -> list[str]:
    if isinstance(value, Mapping | list | tuple):
        parts = value.values() if isinstance(value, Mapping) else value
        return [text for part in parts for text in _texts(part)]
    return [value] if isinstance(value, str) else []


def _require(kind: Any, **fields: Any) -> None:
    for name, value in fields.items():
        if not isinstance(value, kind):
            wanted = {str: "text", Mapping: "a table", list | tuple: "a list"}
            raise ValueError(f"{name} must be {wanted.get(kind, 'a Reference')}; got {value!r}")


def _changed(name: str, config: Config, change: Change) -> Config:
    if callable(change):
        return change(config)
    _require(Mapping, **{name: change})
    return config.replace(**change)
