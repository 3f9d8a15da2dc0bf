"""Scoring a policy behind wrappers, which may change its episodes' length and their reward."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from isac_gym.evaluation.episode_set import EpisodeSet
from isac_gym.evaluation.generators import global_generators_kept
from isac_gym.evaluation.playing import Played, Showing, play_on
from isac_gym.evaluation.stage import Stage
from isac_gym.evaluation.statistics import Floats


def wrapped_scores(
    policy: Any, episodes: EpisodeSet, layers: Sequence[Any], showing: Showing
) -> dict[str, Floats]:
    """Each measure's mean over each episode, (E,), with `utility` the reward as wrapped.

    Regret needs what every other waveform would have paid. That is the recording's utility or,
    failing that, what the wrappers pay when each waveform is played throughout. Either counts only
    if it predicts the rewards of the policy and of random actions too.
    """

    def run(chooser: Any, forced: int | None = None) -> list[Played]:
        with global_generators_kept():
            stage = Stage(episodes, layers, forced)
            chooser = _probe(stage, forced) if chooser is None else chooser
            return list(play_on(stage, chooser, showing))

    def paid_throughout() -> EpisodeSet:
        table = np.full(episodes.utilities.shape, np.nan)
        for action in range(len(episodes.recording.config.waveforms)):
            for episode, each in enumerate(run(None, action)):
                if len(each.rewards) == len(each.actions):
                    table[episode, : len(each.rewards), action] = each.rewards
        return replace(episodes, rewards=table)

    played, random = run(policy), run(None)
    for candidate in (lambda: episodes, paid_throughout):
        known = candidate()
        if _predicts(known, played) and _predicts(known, random):
            return _scores(known, played)
    warnings.warn(
        "regret is NaN: the wrappers' reward depends on more than each step's waveform, so the "
        "best reward is unknown. Compare `utility`, which is their reward",
        stacklevel=3,
    )
    unknown = np.full(len(played), np.nan)
    return _scores(episodes, played) | {
        "utility": _paid(played),
        "regret": unknown,
        "absolute_regret": unknown,
    }


def _probe(stage: Stage, action: int | None) -> Any:
    """A policy that plays `action` if the wrappers take it as it is, and otherwise at random."""
    space = deepcopy(stage.action_space)
    space.seed(0)
    steady = action is not None and space == stage.bare.action_space
    return SimpleNamespace(predict=lambda *_, **__: (action if steady else space.sample(), None))


def _paid(played: list[Played]) -> Floats:
    return np.array([sum(each.rewards) / len(each.actions) for each in played])


def _predicts(episodes: EpisodeSet, played: list[Played]) -> bool:
    scores = _scores(episodes, played)
    # SB3 rounds rewards to float32.
    same = np.allclose(scores["utility"], _paid(played), rtol=1e-6, atol=1e-7)
    return same and not np.isnan(scores["absolute_regret"]).any()


def _scores(episodes: EpisodeSet, played: list[Played]) -> dict[str, Floats]:
    lengths = np.array([len(each.actions) for each in played])
    scores: dict[str, Floats] = {}
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        actions = np.array([played[row].actions for row in rows], np.intp)
        for name, values in episodes.part(rows, length).score(actions).items():
            scores.setdefault(name, np.empty(len(played)))[rows] = values
    return scores
