"""Recorded episodes as a test: the env that plays them, and the score of any actions on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.envs.control.description import ControlDescription
from isac_gym.envs.description import Description
from isac_gym.envs.switching import (
    DEFAULT_SWITCH_COST,
    NO_WAVEFORM,
    is_switch,
    paid_share,
    with_waveform,
)
from isac_gym.evaluation.best_sequence import best_sequence
from isac_gym.evaluation.measures import chosen, feasible, pareto_regret, share_lost, top1_inclusion
from isac_gym.evaluation.statistics import Floats
from isac_gym.evaluation.wrapping import Wrapper, wrap
from isac_gym.metrics import OBJECTIVES
from isac_gym.objectives import pareto_mask
from isac_gym.simulation.outcome import Recording

Actions = NDArray[np.intp]
#: Where every waveform breaks a limit, this much of the utility makes the oracle take the best.
_TIE_BREAK = 1e-13


def description_of(config: Config, switch_cost: float | None) -> Description:
    """A config with control settings means the control env, and a cost alone the switching env."""
    if config.control is None:
        return Description(config=config, switch_cost=switch_cost)
    cost = DEFAULT_SWITCH_COST if switch_cost is None else switch_cost
    return ControlDescription(config=config, switch_cost=cost, action_form="flat")


def _in_use(actions: Actions) -> Actions:
    return np.pad(actions[:, :-1], ((0, 0), (1, 0)), constant_values=NO_WAVEFORM)


@dataclass(frozen=True, eq=False)
class EpisodeSet:
    """A recording, on the base env or, with a `switch_cost`, on the switching env."""

    recording: Recording
    switch_cost: float | None = None
    #: What each waveform pays before any switch cost, (E, T, K), if that is not the sum of J.
    rewards: Floats | None = None
    #: How many limits each waveform breaks, (E, T, K), if there are any.
    costs: Floats | None = None
    #: What an agent trains and is tested behind.
    wrappers: tuple[Wrapper, ...] = ()

    @property
    def observations(self) -> NDArray[np.float32]:
        """z before each step, as observed: (E, T, 8)."""
        return self.recording.observations[:, :-1]

    @cached_property
    def utilities(self) -> Floats:
        return self.recording.objectives.sum(axis=-1) if self.rewards is None else self.rewards

    @cached_property
    def feasible_utilities(self) -> Floats:
        return self.utilities if self.costs is None else feasible(self.utilities, self.costs)

    def wrapped_env(self) -> gym.Env[Any, Any]:
        return wrap(self.env(), self.wrappers)

    @property
    def arrays(self) -> list[Any]:
        """All that play and scores depend on, besides the settings. Some may be None."""
        own = self.recording
        return [own.scenarios, own.metrics, own.scores, self.rewards, self.costs]

    @property
    def description(self) -> Description:
        own = self.recording
        return Description(config=own.config, recording=own, switch_cost=self.switch_cost)

    def env(self, **changes: Any) -> gym.Env[Any, Any]:
        return self.description.make(**changes)

    def in_form(self, form: str) -> "EpisodeSet":
        """For agents that act in this form. The waveform envs have only one."""
        return self

    def play_in_batches(self, decide: Callable[[Any], Any]) -> Actions:
        """The actions, (E, T), of a function from observations (n, d) to n actions."""
        count = len(self.recording.config.waveforms)

        def checked(observations: Any) -> Actions:
            actions = np.asarray(decide(observations))
            valid = actions.dtype.kind in "iu" and np.isin(actions, range(count)).all()
            if not valid or actions.shape != (len(observations),):
                raise ValueError(
                    f"a batch of {len(observations)} observations needs as many actions, each an "
                    f"integer from 0 to {count - 1}; got {actions!r}"
                )
            return actions.astype(np.intp)

        observations = self.observations
        if self.switch_cost is None:
            return checked(np.concatenate(observations)).reshape(observations.shape[:2])
        steps = [np.full(len(observations), NO_WAVEFORM)]
        for batch in observations.swapaxes(0, 1):
            steps.append(checked(with_waveform(batch, steps[-1], count)))
        return np.column_stack(steps[1:])

    def part(self, episodes: Any, steps: int) -> "EpisodeSet":
        """The first `steps` of the episodes at this index."""
        whole = self.recording

        def cut(owner: Any, *names: str) -> dict[str, Any]:
            tables = {name: getattr(owner, name, None) for name in names}
            return {k: table[episodes, :steps] for k, table in tables.items() if table is not None}

        recording = replace(
            whole,
            seeds=whole.seeds[episodes],
            scenarios=whole.scenarios[episodes, : steps + 1],
            **cut(whole, "metrics", "stored_objectives"),
        )
        return replace(self, recording=recording, **cut(self, "rewards", "costs"))

    @cached_property
    def optimum(self) -> tuple[Actions, Floats]:
        """The best actions in hindsight and their rewards, both (E, T), within any limits."""
        worth = self.feasible_utilities
        if self.costs is None:
            return best_sequence(worth, self.switch_cost or 0.0)
        actions, _ = best_sequence(worth + _TIE_BREAK * self.utilities, self.switch_cost or 0.0)
        share = paid_share(_in_use(actions), actions, self.switch_cost or 0.0)
        return actions, share * chosen(worth, actions)

    def score(self, actions: Actions) -> dict[str, Floats]:
        """Each measure's mean over each episode: actions (E, T) -> {measure: (E,)}."""
        config = self.recording.config
        in_use = _in_use(actions)
        share = paid_share(
            in_use[..., None], np.arange(len(config.waveforms)), self.switch_cost or 0.0
        )
        objectives = self.recording.objectives * share[..., None]
        earned = chosen(objectives, actions)
        utility = chosen(self.feasible_utilities * share, actions)
        outage = self.recording.metrics[..., config.metric_names.index("outage")]
        best = self.optimum[1]
        if self.switch_cost is None:
            lost = share_lost(best, utility)
        else:
            # The best plan gives up reward in some steps, so only whole episodes compare.
            lost = share_lost(best.sum(axis=1), utility.sum(axis=1))[:, None]
        # Before the switch cost, which would put nearly any waveform in use into the set.
        pareto = pareto_mask(self.recording.objectives, config.epsilon)
        limited = {}
        if self.costs is not None:
            broken = chosen(self.costs, actions) > 0
            limited = {"violation_rate": broken, "feasible_utility": utility}
        steps = {
            "utility": chosen(self.utilities * share, actions),
            **limited,
            "regret": lost,
            "outage": chosen(outage, actions),
            "top1_inclusion": top1_inclusion(pareto, actions),
            "absolute_regret": best - utility,
            "pareto_regret": pareto_regret(objectives, actions),
            **dict(zip(OBJECTIVES, np.moveaxis(earned, -1, 0), strict=True)),
            "switch_rate": is_switch(in_use, actions),
        }
        # Rounded, so that the order of a sum leaves the optimum no regret of 1e-17.
        return {name: values.mean(axis=1).round(12) + 0.0 for name, values in steps.items()}
