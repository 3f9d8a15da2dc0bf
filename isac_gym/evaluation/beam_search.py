"""A good plan for a recorded episode of the control env, by beam search in hindsight.

It knows every packet and echo to come. The plan can be achieved, and is not a bound.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from isac_gym.envs.control.description import ControlDescription
from isac_gym.envs.control.planning import Rehearsal
from isac_gym.evaluation.statistics import Floats
from isac_gym.numerics.jit import inline, kernel
from isac_gym.scene import Records
from isac_gym.services import station
from isac_gym.services.state import REPORT, State, new_state
from isac_gym.services.station import Episode
from isac_gym.services.terms import Terms

#: The plans that are kept after each step.
WIDTH = 48
#: What a plan has in hand counts for less when fewer steps than this are left to use it.
_HORIZON = 8
#: In steps of full service: the worth of serving everyone now, of a joule, of a new and of a nearly
#: confirmed track for every user, and of every user waiting.
_SERVED, _JOULE, _NEW, _NEARLY, _WAITING = 4.0, 0.3, 0.5, 2.0, -0.5
#: Plans whose stores differ by less than this share of an interval's supply are alike.
_ALIKE = 0.5
#: What each of some REPORT records pays.
Worth = Callable[[Records], Floats]


def best_plan(
    description: ControlDescription, episode: int, worth: Worth, width: int = WIDTH
) -> NDArray[np.intp]:
    """The flat action for each step of one episode of a replay."""
    rehearsal, config = Rehearsal(description, episode), description.config
    terms, steps, count = rehearsal.terms, description.episode_steps, len(description.actions)
    sizes = config.num_users, len(config.waveforms), width * count
    pools = [new_state(terms, *sizes) for _ in range(2)]
    parents, kept, earned = rehearsal.start(), np.zeros(1, np.int64), np.zeros(1)
    history = []
    for step in range(steps):
        children = pools[step % 2]
        reports = _expand(terms, parents, kept, children, rehearsal.episode)
        paid = worth(reports)
        totals = earned.repeat(count) + paid
        left = min((steps - 1 - step) / _HORIZON, 1)
        promise = totals + left * _in_hand(description, children, reports, paid)
        kept = _varied(np.argsort(-promise, kind="stable"), terms, children)[:width]
        parents, earned = children, totals[kept]
        history.append(kept)

    actions, place = np.empty(steps, np.intp), 0
    for step in reversed(range(steps)):
        place, actions[step] = divmod(int(history[step][place]), count)
    return actions


def _in_hand(
    description: ControlDescription, states: State, reports: Records, paid: Floats
) -> Floats:
    """A guess at what each state will earn, up to a constant."""
    parts, known = description.parts, states.known[: len(reports)]
    queues, tracks = (
        known[:, parts[name].start - parts["scenario"].stop :] for name in ("queues", "tracks")
    )
    return (
        _SERVED * paid
        + _JOULE * reports["stored_j"]
        + _NEW * tracks[:, 0]
        + _NEARLY * tracks[:, 1]
        + _WAITING * queues[:, 3:6].sum(axis=1)
    )


def _varied(ranked: NDArray[np.intp], terms: Terms, states: State) -> NDArray[np.int64]:
    """The best plan of each kind comes first, or the beam would fill with near copies of one."""
    stations = states.stations[: len(ranked)]
    charge = stations["stored_j"] // max(_ALIKE * terms.supply_w * terms.interval_s, 1e-9)
    kinds = (charge * (len(ranked) + 1) + stations["waveform"]) * 4 + stations["asleep"].clip(0, 3)
    first = np.zeros(len(ranked), np.bool_)
    first[np.unique(kinds[ranked], return_index=True)[1]] = True
    return np.concatenate([ranked[first], ranked[~first]]).astype(np.int64)


@kernel
def _expand(
    terms: Terms, parents: State, kept: NDArray[np.int64], children: State, episode: Episode
) -> Records:
    """Try every action from each kept parent. Child `place * actions + action` holds the result."""
    count = len(episode.waveforms) + 1
    reports, actions = np.zeros(len(kept) * count, REPORT), np.arange(count)
    for child in range(len(reports)):
        own = slice(child, child + 1)
        state = State(
            children.stations[own],
            children.backlog[own],
            children.calls[own],
            children.tracks[own],
            children.known[own],
            children.verdicts[own],
        )
        _copy(parents, kept[child // count], state)
        action = child % count
        reports[child] = station.play(terms, state, episode, actions[action : action + 1])[0]
    return reports


@inline
def _copy(source: State, cell: int, to: State) -> None:
    """All that a step reads."""
    to.stations[0] = source.stations[cell]
    for user in range(to.calls.shape[1]):
        to.calls[0, user] = source.calls[cell, user]
        for due in range(to.backlog.shape[1]):
            to.backlog[0, due, user] = source.backlog[cell, due, user]
    for track in range(source.stations[cell]["tracks"]):
        to.tracks[0, track] = source.tracks[cell, track]
