"""Letting a policy choose its actions on recorded episodes."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from time import perf_counter
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.evaluation.episode_set import Actions, EpisodeSet
from isac_gym.evaluation.generators import global_generators_kept
from isac_gym.evaluation.measures import feasible
from isac_gym.evaluation.stage import Stage
from isac_gym.evaluation.statistics import Floats

#: Makes the policy's own env describe the env being played, for a policy that consults it.
Showing = Callable[[gym.Env[Any, Any]], AbstractContextManager[Any]]
_TIMED_DECISIONS = 25


@dataclass
class Played:
    """One episode."""

    #: The actions that reached the cell, one an interval.
    actions: list[Any]
    #: What the outermost wrapper paid for each decision, and how long each took.
    rewards: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    #: The limits that each decision broke. Empty where there are none.
    costs: list[float] = field(default_factory=list)


def play_on(stage: Stage, policy: Any, showing: Showing = nullcontext) -> Iterator[Played]:
    """Each episode in turn, one observation at a time, carrying the policy's state."""
    masked = stage.member.has_wrapper_attr("action_masks") and (
        "action_masks" in inspect.signature(policy.predict).parameters
    )
    for episode in range(len(stage.episodes.observations)):
        with showing(stage.bare):
            observation, state, ended = stage.reset(episode), None, False
            played = Played(stage.actions)
            while not ended:
                given = {"state": state, "episode_start": np.array([not played.rewards])}
                if masked:
                    given["action_masks"] = stage.member.get_wrapper_attr("action_masks")()
                start = perf_counter()
                action, state = _predict(policy, observation, **given)
                played.seconds.append(perf_counter() - start)
                observation, reward, ended = stage.step(action)
                played.rewards.append(reward)
                if stage.cost is not None:
                    played.costs.append(stage.cost)
        yield played


def play_behind(
    policy: Any,
    episodes: EpisodeSet,
    layers: Sequence[Any],
    showing: Showing = nullcontext,
    forced: int | Actions | None = None,
) -> list[Played]:
    """Every episode, behind copies of `layers`. With no policy, it plays `forced` or at random."""
    with global_generators_kept():
        stage = Stage(episodes, layers, forced)
        if policy is None:
            policy = choosing(lambda _: stage.sample() if forced is None else stage.as_forced())
        return list(play_on(stage, policy, showing))


def choosing(choose: Callable[[Any], Any]) -> Any:
    """The policy that a function from an observation to an action is."""
    return SimpleNamespace(predict=lambda observation, **_: (choose(observation), None))


def actions_in(played: Iterable[Played]) -> Actions:
    """(E, T), for episodes of one length."""
    return np.array([each.actions for each in played], np.intp)


def paid_in(played: list[Played]) -> dict[str, Floats]:
    """The measures that come straight from the wrappers."""
    paid = {"utility": [sum(each.rewards) / len(each.actions) for each in played]}
    if played[0].costs:
        paid["violation_rate"] = [np.greater(each.costs, 0).mean() for each in played]
        paid["feasible_utility"] = [
            feasible(each.rewards, each.costs).sum() / len(each.actions) for each in played
        ]
    return {name: np.array(values) for name, values in paid.items()}


def takes_batches(policy: Any) -> bool:
    # Inheriting the claim is not enough: a subclass, or a patched `predict`, may add memory.
    own = {**vars(type(policy)), **getattr(policy, "__dict__", {})}
    patched = "predict" in getattr(policy, "__dict__", ())
    return "predicts_batches" in own and policy.predicts_batches and not patched


def play(policy: Any, episodes: EpisodeSet, showing: Showing) -> Actions:
    """The policy's deterministic actions without wrappers, (E, T)."""
    if takes_batches(policy):
        # A batch has no current interval, and the training env is closed to it as well.
        with showing(episodes.env()):
            return episodes.play_in_batches(lambda rows: _predict(policy, rows.copy())[0])
    return play_in_order(policy, episodes, showing)


def play_in_order(policy: Any, episodes: EpisodeSet, showing: Showing) -> Actions:
    return actions_in(play_on(Stage(episodes), policy, showing))


def decision_latency_s(
    policy: Any, episodes: EpisodeSet, showing: Showing, layers: Sequence[Any] = ()
) -> float:
    """The median time to decide on one observation."""
    first = episodes.part(slice(_TIMED_DECISIONS), _TIMED_DECISIONS)
    seconds: list[float] = []
    for played in play_on(Stage(first, layers), policy, showing):
        seconds += played.seconds
        if len(seconds) >= _TIMED_DECISIONS:
            break
    return float(np.median(seconds))


def _predict(policy: Any, observation: Any, **memory: Any) -> tuple[Any, Any]:
    answer = policy.predict(observation, deterministic=True, **memory)
    if not isinstance(answer, tuple) or len(answer) != 2:
        raise ValueError(f"predict must return (action, state); got {answer!r}")
    return answer
