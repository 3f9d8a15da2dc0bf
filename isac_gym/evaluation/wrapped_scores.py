"""Scoring a policy behind wrappers, which may change its episodes' length and their reward."""

import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from isac_gym.evaluation.control_episodes import ControlEpisodes, with_regret
from isac_gym.evaluation.episode_set import Actions, EpisodeSet
from isac_gym.evaluation.forms import action_form_of
from isac_gym.evaluation.layers import layers_of
from isac_gym.evaluation.playing import (
    Played,
    Showing,
    actions_in,
    choosing,
    paid_in,
    play,
    play_behind,
    takes_batches,
)
from isac_gym.evaluation.statistics import Floats
from isac_gym.evaluation.training import Trained
from isac_gym.evaluation.wrapping import Wrapper

_NO_ORACLE = (
    "a comparison needs an oracle, so its wrappers must keep the episodes' length, and their "
    "reward and cost may depend only on each step and its waveform; isac_gym.evaluate scores "
    "behind any wrapper"
)


def wrapped_scores(
    policy: Any, episodes: EpisodeSet, layers: Sequence[Any], showing: Showing
) -> dict[str, Floats]:
    """Each measure's mean over each episode, (E,), with `utility` the reward as wrapped."""
    played = play_behind(policy, episodes, layers, showing)
    if isinstance(episodes, ControlEpisodes):
        return with_regret(_scores(episodes, played) | paid_in(played), episodes.planned(layers)[1])
    if (known := _with_tables(episodes, layers, showing, played)) is not None:
        return _scores(known, played)
    warnings.warn(
        "regret is NaN: the wrappers' reward or cost depends on more than each step's waveform, "
        "so the best reward is unknown. Compare `utility`, which is their reward",
        stacklevel=3,
    )
    unknown = np.full(len(played), np.nan)
    return (
        _scores(episodes, played)
        | paid_in(played)
        | {"regret": unknown, "absolute_regret": unknown}
    )


def behind(episodes: EpisodeSet, wrappers: Sequence[Wrapper], planned: bool = True) -> EpisodeSet:
    """The episodes with these wrappers, and with what they pay and charge for each waveform.

    Control episodes get their hindsight plan instead, unless they are not to be `planned`.
    """
    if isinstance(episodes, ControlEpisodes):
        judged = replace(episodes, wrappers=tuple(wrappers), judges=tuple(wrappers))
        return replace(judged, plan=judged.planned(judged.judging)) if planned else judged
    if not wrappers:
        return episodes
    episodes = replace(episodes, wrappers=tuple(wrappers))
    layers = layers_of(episodes.wrapped_env())
    played = play_behind(None, episodes, layers)
    known = _with_tables(episodes, layers, nullcontext, played)
    if known is None or not _is_whole(episodes, played):
        raise ValueError(_NO_ORACLE)
    return known


def actions_of(trained: Trained, episodes: EpisodeSet) -> Actions:
    """The actions that an agent plays, (E, T), in episodes `behind` its training's wrappers."""
    policy, showing = trained.agent, trained.env.showing
    episodes = episodes.in_form(action_form_of(trained.wrapped.unwrapped))
    if not episodes.wrappers:
        return play(policy, episodes, showing)
    layers = layers_of(trained.wrapped)
    is_foreseen = not isinstance(episodes, ControlEpisodes) and takes_batches(policy)
    if is_foreseen and len(trained.env.observation_space.shape or ()) == 1:
        with showing(episodes.env()):
            policy = _Prepared(policy, np.concatenate(observations_of(episodes, layers)))
    played = play_behind(policy, episodes, layers, showing)
    if not _is_whole(episodes, played) or not _predicts(episodes, played):
        raise ValueError(_NO_ORACLE)
    return actions_in(played)


def observations_of(episodes: EpisodeSet, layers: Sequence[Any]) -> Any:
    """What the wrappers show while one action is played throughout: (E, T, ...)."""
    seen: list[Any] = []

    def note(observation: Any) -> int:
        seen.append(np.array(observation))
        return 0

    play_behind(choosing(note), episodes, layers)
    return np.reshape(seen, (*episodes.observations.shape[:2], *seen[0].shape))


def reaching(actions: Actions, episodes: EpisodeSet, layers: Sequence[Any]) -> Actions:
    """The waveforms that reach the cell when these actions, (E, T), are given to the wrappers."""
    script = iter(actions.ravel())
    return actions_in(play_behind(choosing(lambda _: next(script)), episodes, layers))


class _Prepared:
    """Decides the likely observations in one batch, which is far faster for a forest or network."""

    def __init__(self, policy: Any, observations: Any) -> None:
        self._policy = policy
        actions, _ = policy.predict(observations.copy(), deterministic=True)
        self._decided = dict(zip((row.tobytes() for row in observations), actions, strict=True))

    def predict(self, observation: Any, **arguments: Any) -> tuple[Any, Any]:
        action = self._decided.get(np.asarray(observation).tobytes())
        return self._policy.predict(observation, **arguments) if action is None else (action, None)


def _with_tables(
    episodes: EpisodeSet, layers: Sequence[Any], showing: Showing, played: list[Played]
) -> EpisodeSet | None:
    """The episodes with each waveform's reward and cost, which regret needs. None if unknown.

    That is the recording's utility or, failing that, what the wrappers give when each waveform is
    played throughout. Either counts only if it predicts `played`, and random actions too.
    """
    random = play_behind(None, episodes, layers, showing)
    if _predicts(episodes, played) and _predicts(episodes, random):
        return episodes
    rewards, costs = np.full((2, *episodes.utilities.shape), np.nan)
    for action in range(rewards.shape[-1]):
        for episode, each in enumerate(play_behind(None, episodes, layers, showing, action)):
            if len(each.rewards) == len(each.actions):
                rewards[episode, : len(each.rewards), action] = each.rewards
                costs[episode, : len(each.costs), action] = each.costs
    known = replace(episodes, rewards=rewards, costs=costs if played[0].costs else None)
    return known if _predicts(known, played) and _predicts(known, random) else None


def _is_whole(episodes: EpisodeSet, played: list[Played]) -> bool:
    return all(len(each.actions) == episodes.observations.shape[1] for each in played)


def _predicts(episodes: EpisodeSet, played: list[Played]) -> bool:
    """Whether the actions alone give what the wrappers paid."""
    if isinstance(episodes, ControlEpisodes):
        scores = episodes.measures(actions_in(played), episodes.judging)
    else:
        scores = _scores(episodes, played)
    # SB3 rounds rewards to float32.
    same = all(
        name in scores and np.allclose(scores[name], values, rtol=1e-6, atol=1e-7)
        for name, values in paid_in(played).items()
    )
    return same and not np.isnan(scores.get("absolute_regret", 0.0)).any()


def _scores(episodes: EpisodeSet, played: list[Played]) -> dict[str, Floats]:
    lengths = np.array([len(each.actions) for each in played])
    scores: dict[str, Floats] = {}
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        actions = actions_in([played[row] for row in rows])
        part = episodes.part(rows, length)
        measure = part.measures if isinstance(part, ControlEpisodes) else part.score
        for name, values in measure(actions).items():
            scores.setdefault(name, np.empty(len(played)))[rows] = values
    return scores
