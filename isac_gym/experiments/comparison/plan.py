"""What a comparison is asked to do."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib

from isac_gym.checks import check_count, check_number, settle
from isac_gym.config import Config
from isac_gym.config.config import CUSTOM_PREFIX
from isac_gym.config.serial import any_env_config
from isac_gym.envs.switching import check_switch_cost
from isac_gym.evaluation.agent_sources import AgentSource, find_agent, shipped_agents
from isac_gym.evaluation.episode_set import description_of
from isac_gym.evaluation.training import DEFAULT_STEPS, MAX_SEED, MAX_STEPS
from isac_gym.evaluation.wrapping import Wrapper, check_wrappers, constraining, spelling
from isac_gym.tables.columns import parse_constants
from isac_gym.tables.scenarios import read_scenarios
from isac_gym.tables.trace import Trace, load_trace

ORACLE, COST_BLIND, HYSTERESIS = "oracle", "cost-blind", "hysteresis"
#: Those that can plan, and so are the default on the switching env.
PLANNING_AGENTS = ("ppo", "a2c", "dqn", "preference-dqn")
#: It joins the default agents only where there are constraints.
LAGRANGIAN = "lagrangian"
#: The default candidates for its baselines. Each estimates every waveform's utility.
BASE_AGENTS = ("linucb", "linear-ts", "squarecb", "neural-linear", "score-selector")
#: The control env's references, which are always entered, and its rule.
CONTROL_REFERENCES = ("sleep", "random", "best-fixed")
BEST_FIXED, RULE = CONTROL_REFERENCES[-1], "drift-plus-penalty"
#: These are never among the default agents of the waveform envs.
CONTROL_ONLY = (*CONTROL_REFERENCES, RULE, "factored-q", "sac", "recurrent-ppo")
CONTROL_AGENTS = (
    *(RULE, "mlp", "score-selector", "linucb"),
    *("factored-q", "factored-q(gamma=0)", "dqn", "dqn(gamma=0)", "ppo"),
)
_MORE_CONTROL_AGENTS = (
    *("random-forest", "gradient-boosting", "ppo(gamma=0)"),
    *("epsilon-greedy", "linear-ts", "squarecb", "neural-linear", "pareto-ucb"),
    *("a2c", "a2c(gamma=0)", "sac", "sac(gamma=0)"),
)
_SIZES = {"steps": 7000, "seeds": 3, "episodes": 50}
#: Planning takes more calls to learn.
_SWITCHING_SIZES = _SIZES | {"steps": DEFAULT_STEPS}
_CONTROL_SIZES = {"steps": 50_000, "seeds": 3, "episodes": 30, "training_episodes": 50}
#: An interval of the control env takes ten times the memory, and each job needs all of them.
_CONTROL_INTERVAL_SIZE = 100
MAX_SEEDS = 100
MAX_TIME_LIMIT_S = 10**6
MAX_EPISODES = 10_000
#: All the episodes are held in memory, at about 1 kB an interval.
MAX_INTERVALS = 2 * 10**7
#: 70,000 calls buy the paper's training set: 14,000 labels of five waveforms.
_CHECKPOINTS = (700, 2000, 7000, 20_000, 70_000, 200_000, 700_000, 2_000_000)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The fields are the options of `isac-gym compare`. An agent may also be given as a class.

    One agent needs no list, and `config` may be a mapping of settings or a TOML path. With
    `config=isac_gym.control_config()`, the env is the control env.
    """

    agents: Sequence[Any] = ()
    #: None takes the env's default.
    steps: Any = None
    seeds: Any = None
    episodes: Any = None
    #: On the control env, the most episodes that are recorded for training.
    training_episodes: Any = None
    seed: int = 0
    config: Config = field(default_factory=Config)
    #: None on the base env.
    switch_cost: float | None = None
    base_agents: Sequence[Any] = ()
    #: A file, or anything else that an env takes as its trace, such as a list of `Cell`s.
    trace: Any = None
    #: "FIELD=VALUE" for each column that the trace's file lacks, as typed after `--set`.
    constants: Sequence[str] = ()
    curves: bool = True
    #: The seconds that each agent may take for each seed.
    time_limit: float | None = None
    #: Callables from an env to an env, innermost first. Agents train and are tested behind them.
    wrappers: Sequence[Wrapper] = ()
    #: Such as "outage<=0.05". Each is a `Constrain` around the wrappers.
    constraints: Sequence[str] = ()

    def __post_init__(self) -> None:
        settle(self, config=any_env_config(self.config))
        sizes = _SIZES if self.switch_cost is None else _SWITCHING_SIZES
        sizes = _CONTROL_SIZES if self.is_control else sizes
        settle(self, **{name: size for name, size in sizes.items() if getattr(self, name) is None})
        settle(
            self,
            agents=_listed(self.agents),
            base_agents=_listed(self.base_agents),
            constants=_listed(self.constants),
            wrappers=check_wrappers(self.wrappers),
            constraints=_listed(self.constraints),
            steps=check_count("steps", self.steps, 1, MAX_STEPS),
            seeds=check_count("seeds", self.seeds, 1, MAX_SEEDS),
            episodes=check_count("episodes", self.episodes, 2, MAX_EPISODES),
            seed=check_count("seed", self.seed, 0, MAX_SEED - self.seeds),
            trace=_trace(self.trace),
        )
        if parse_constants(self.constants) and not isinstance(self.trace, Path):
            raise ValueError("--set supplies a column of the --trace file, and there is none")
        if self.time_limit is not None:
            limit = check_number("time_limit", self.time_limit, 1e-3, MAX_TIME_LIMIT_S, "s")
            settle(self, time_limit=limit)
        length = self.config.episode_steps
        intervals, most = self.seeds * max(self.steps, length), MAX_INTERVALS
        if self.is_control:
            recorded = check_count("training_episodes", self.training_episodes, 1, MAX_EPISODES)
            settle(self, training_episodes=recorded)
            intervals, most = recorded * length, MAX_INTERVALS // _CONTROL_INTERVAL_SIZE
        elif self.training_episodes is not None:
            raise ValueError("training episodes are set on the control env only")
        intervals += 2 * self.episodes * length
        check_count("the number of intervals to simulate", intervals, 1, most)
        if self.is_control:
            if self.base_agents or self.trace is not None:
                raise ValueError("the control env takes neither base agents nor a trace")
            cost = description_of(self.config, self.switch_cost).switch_cost
            settle(self, switch_cost=cost, agents=self.agents or CONTROL_AGENTS)
        elif self.switch_cost is None:
            if self.base_agents:
                raise ValueError("base agents are for the switching env's baselines only")
            left_out = CONTROL_ONLY if self.constraints else (*CONTROL_ONLY, LAGRANGIAN)
            usual = [name for name in shipped_agents() if name not in left_out]
            settle(self, agents=self.agents or usual)
        else:
            settle(
                self,
                switch_cost=check_switch_cost(self.switch_cost),
                agents=self.agents or PLANNING_AGENTS,
                base_agents=self.base_agents or BASE_AGENTS,
            )
        _ = self.entrants, self.candidates, self.all_wrappers  # Refuse a slip before any work.

    @property
    def is_control(self) -> bool:
        return self.config.control is not None

    @property
    def all_wrappers(self) -> tuple[Wrapper, ...]:
        return *self.wrappers, *constraining(self.constraints)

    @property
    def training_seeds(self) -> range:
        return range(self.seed, self.seed + self.seeds)

    @property
    def budgets(self) -> list[int]:
        """The points of the learning curves, in simulator calls."""
        earlier = [calls for calls in _CHECKPOINTS if self.curves and calls < self.steps]
        if self.is_control:  # Its learners are slow, and have learnt little before this.
            earlier = [calls for calls in earlier if 7000 <= calls <= self.steps / 3]
        return [*earlier, self.steps]

    @cached_property
    def fixed_agents(self) -> list[AgentSource]:
        """The references, which on the control env are `CONTROL_REFERENCES`."""
        if self.is_control:
            return [find_agent(name) for name in CONTROL_REFERENCES]
        fixed = find_agent("fixed")
        return [
            replace(fixed, name=f"fixed-{name}", options={"action": action})
            for action, name in enumerate(self.config.waveform_names)
        ]

    @cached_property
    def entrants(self) -> list[AgentSource]:
        """The agents asked for, then the fixed ones. The oracle needs no training."""
        fixed, oracle, always = find_agent("fixed"), find_agent(ORACLE), self.fixed_agents
        asked: dict[Any, tuple[str, AgentSource]] = {}
        for agent in self.agents:
            if (source := find_agent(agent)) not in (fixed, oracle, *always):
                asked.setdefault(
                    (source.target, source.name if source.options else ""),
                    (_spelling(agent), source),
                )
        names = [source.name for source in (*always, *(source for _, source in asked.values()))]
        uses = Counter(name.casefold() for name in (ORACLE, COST_BLIND, HYSTERESIS, *names))
        entrants = [
            replace(source, name=typed) if uses[source.name.casefold()] > 1 else source
            for typed, source in asked.values()
        ] + always
        final = Counter([ORACLE, COST_BLIND, HYSTERESIS, *(source.name for source in entrants)])
        for name, count in final.items():
            if count > 1 or not name.isprintable():
                raise ValueError(f"agents need distinct, printable names; got {name!r}")
        return entrants

    @property
    def asked(self) -> list[AgentSource]:
        return [source for source in self.entrants if source not in self.fixed_agents]

    @cached_property
    def candidates(self) -> list[AgentSource]:
        return [find_agent(agent) for agent in self.base_agents]

    def trace_rows(self) -> Trace:
        if isinstance(self.trace, Path):
            return read_scenarios(self.trace, parse_constants(self.constants))
        return self.trace

    def options(self) -> dict[str, Any]:
        """What run.toml needs, besides the config and seed, to repeat the run."""
        plain = ("steps", "seeds", "episodes", "switch_cost", "trace", "curves", "time_limit")
        options = {
            "agents": [_spelling(agent) for agent in self.agents],
            "base_agents": [_spelling(agent) for agent in self.base_agents] or None,
            "constants": list(self.constants) or None,
            "constraints": list(self.constraints) or None,
            "wrappers": [spelling(wrapper) for wrapper in self.wrappers] or None,
            "training_episodes": self.training_episodes,
            **{name: getattr(self, name) for name in plain},
        }
        if not isinstance(self.trace, Path | None):
            options["trace"] = CUSTOM_PREFIX + joblib.hash([*map(joblib.hash, self.trace)])
        return options


def full_settings(config: Config) -> dict[str, Any]:
    """What `--full` sets."""
    if config.control is None:
        return {"steps": 70_000, "seeds": 5, "episodes": 100}
    recurrent = ("recurrent-ppo", "recurrent-ppo(gamma=0)") if find_spec("sb3_contrib") else ()
    agents = (*CONTROL_AGENTS, *_MORE_CONTROL_AGENTS, *recurrent)
    return {"agents": agents, "seeds": 5, "episodes": 100, "training_episodes": 150}


def _trace(trace: Any) -> Any:
    if not isinstance(trace, str | os.PathLike):
        return None if trace is None else load_trace(trace)
    if str(trace).startswith(CUSTOM_PREFIX):
        raise ValueError("this run's trace was given from Python, so only its script can repeat it")
    return Path(trace)  # It is saved with its digest, so that an edited trace is another run.


def _listed(agents: Any) -> Any:
    return (agents,) if isinstance(agents, str | type) else agents


def _spelling(agent: Any) -> str:
    return agent if isinstance(agent, str) else f"{agent.__module__}:{agent.__qualname__}"
