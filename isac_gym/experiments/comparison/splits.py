"""The episodes of a comparison, simulated once for all agents."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.evaluation.control_episodes import episode_set
from isac_gym.evaluation.episode_set import EpisodeSet
from isac_gym.evaluation.reserved import (
    control_validation_episodes,
    held_out_episodes,
    reserved_seed,
)
from isac_gym.evaluation.wrapped_scores import behind
from isac_gym.evaluation.wrapping import Wrapper
from isac_gym.experiments.comparison.plan import Plan
from isac_gym.experiments.datasets import episode_dataset, scenario_dataset, simulate_scenarios
from isac_gym.scenario import LIMITS
from isac_gym.simulation import episode_seeds
from isac_gym.simulation.outcome import Recording
from isac_gym.tables.trace import Trace

VALIDATION_EPISODES = 30
MIN_TRACE_ROWS = 20
#: A trace's episodes are shortened until it has this many held out, for the bootstrap's sake.
_TRACE_EPISODES = 10


@dataclass(frozen=True)
class Splits:
    #: By training seed.
    training: dict[int, EpisodeSet]
    #: Only where something is tuned: for the baselines of the switching and control envs.
    validation: EpisodeSet | None
    held_out: EpisodeSet
    #: A trace has none, and nor has the control env.
    shifted: EpisodeSet | None

    @cached_property
    def bare(self) -> "Splits":
        """Scored as behind the wrappers, and played without them."""
        training = {seed: replace(each, wrappers=()) for seed, each in self.training.items()}
        others = self.validation, self.shifted
        validation, shifted = (each and replace(each, wrappers=()) for each in others)
        return Splits(training, validation, replace(self.held_out, wrappers=()), shifted)

    def behind(self, wrappers: tuple[Wrapper, ...]) -> "Splits":
        validation, shifted = (
            None if each is None else behind(each, wrappers, planned=False)
            for each in (self.validation, self.shifted)
        )
        training = {seed: replace(each, wrappers=wrappers) for seed, each in self.training.items()}
        return Splits(training, validation, behind(self.held_out, wrappers), shifted)


def shifted_config(config: Config) -> Config:
    """Speeds up to 1.5 times, and delay spreads up to 3 times, the highest seen in training."""
    speed, delay = config.ranges.speed_mps[1], config.ranges.delay_spread_s[1]
    beyond = {"speed_mps": (speed, max(1.5 * speed, 1.0)), "delay_spread_s": (delay, 3 * delay)}
    return config.replace(
        ranges={name: (low, min(high, LIMITS[name][1])) for name, (low, high) in beyond.items()}
    )


def sampled_splits(plan: Plan, tested: Config | None = None, **where: Any) -> Splits:
    """Each seed trains on the episodes that the live env plays from `reset(seed=seed)`.

    With `tested`, that is the config of the held-out episodes, and there are no shifted ones.
    """
    if plan.is_control:
        return _control_splits(plan, tested or plan.config, where)

    def record(episodes: int, seed: int, config: Config = plan.config) -> EpisodeSet:
        return EpisodeSet(episode_dataset(episodes, seed, config, **where), plan.switch_cost)

    needed = -(-plan.steps // plan.config.episode_steps)
    tuning = min(VALIDATION_EPISODES, plan.episodes), reserved_seed(plan.seed, "validation")
    held_out = held_out_episodes(plan.episodes, plan.seed, tested or plan.config, **where)
    shift = reserved_seed(plan.seed, "shift"), shifted_config(plan.config)
    return Splits(
        {seed: record(needed, seed) for seed in plan.training_seeds},
        record(*tuning) if plan.candidates else None,
        EpisodeSet(held_out, plan.switch_cost),
        None if tested else record(plan.episodes, *shift),
    )


def _control_splits(plan: Plan, tested: Config, where: dict[str, Any]) -> Splits:
    """The seeds share one training recording, in which each draws its own order and traffic."""

    count = min(-(-plan.steps // plan.config.episode_steps), plan.training_episodes)
    affordable = max(plan.steps // len(plan.config.waveforms), 1)
    labels = scenario_dataset(
        min(affordable, count * plan.config.episode_steps),
        reserved_seed(plan.seed, "labels"),
        plan.config.replace(control=None),
        **where,
    )
    recordings = (
        episode_dataset(count, reserved_seed(plan.seed, "training"), plan.config, **where),
        control_validation_episodes(plan.episodes, plan.seed, plan.config, **where),
        held_out_episodes(plan.episodes, plan.seed, tested, **where),
    )
    training: Any
    training, validation, held_out = (episode_set(each, plan.switch_cost) for each in recordings)
    training = replace(training, fresh=True, labels=labels)
    return Splits(dict.fromkeys(plan.training_seeds, training), validation, held_out, None)


def trace_parts(trace: Trace, validation: bool) -> list[NDArray[Any]]:
    """Cut in time: the last 30% is held out, and the 15% before it validates, if that is needed."""
    rows = np.asarray(trace)
    if len(rows) < MIN_TRACE_ROWS:
        raise ValueError(f"a trace needs {MIN_TRACE_ROWS} rows to be split; got {len(rows)}")
    return np.split(rows, [len(rows) * (55 if validation else 70) // 100, len(rows) * 70 // 100])


def trace_splits(plan: Plan, parts: list[NDArray[Any]], **where: Any) -> Splits:
    """Episodes are runs of consecutive rows. Training passes over its own with new fading."""
    training, validation, held_out = parts
    length = int(np.clip(len(held_out) // _TRACE_EPISODES, 1, plan.config.episode_steps))

    def record(rows: NDArray[Any], picked: NDArray[np.intp], seed: int) -> EpisodeSet:
        chosen = rows[picked[:, None] * length + np.arange(length)]
        seeds = episode_seeds(seed, len(picked) * length)
        steps = simulate_scenarios(np.concatenate(chosen), seeds, plan.config, **where)
        scenarios = steps.scenarios[:, 0].reshape(len(picked), length, -1)
        closed = np.concatenate([scenarios, scenarios[:, -1:]], axis=1)
        metrics = steps.metrics.reshape(len(picked), length, *steps.metrics.shape[2:])
        return EpisodeSet(
            Recording(plan.config, seeds[::length], closed, metrics), plan.switch_cost
        )

    def spread_over(rows: NDArray[Any], most: int, purpose: str) -> EpisodeSet:
        count = len(rows) // length
        picked = np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
        return record(rows, picked, reserved_seed(plan.seed, purpose))

    def passes(seed: int) -> EpisodeSet:
        order = np.random.default_rng(seed).permutation(len(training) // length)
        return record(training, np.resize(order, -(-plan.steps // length)), seed)

    return Splits(
        {seed: passes(seed) for seed in plan.training_seeds},
        spread_over(validation, VALIDATION_EPISODES, "validation") if plan.candidates else None,
        spread_over(held_out, plan.episodes, "held-out"),
        None,
    )
