"""One base station's interval, from what its radio did to what its users got."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.cell.state import SENSING
from isac_gym.numerics.jit import inline, kernel, stage
from isac_gym.numerics.random import Key, split, uniform
from isac_gym.scenario import BANDWIDTH, SNR
from isac_gym.scene import Record, Records
from isac_gym.services import energy, queues, tracks
from isac_gym.services.observation import observe
from isac_gym.services.scoring import score
from isac_gym.services.state import NO_WAVEFORM, OBSERVED, REPORT, State
from isac_gym.services.terms import Terms

#: The share of the store that is full when an episode starts.
FIRST_CHARGE = 0.5
_FIXED_OBSERVATIONS = sum(OBSERVED.values())
#: Traffic branches from the episode's seed where no step of the cell does.
_TRAFFIC_BRANCH = -2
Scenario = NDArray[np.float64]


class Sent(NamedTuple):
    """What the radio made of one action in one interval."""

    #: An index, or NO_WAVEFORM for sleep.
    waveform: int
    #: What the amplifier and the processing draw.
    transmit_w: float
    #: Each user's, while it has the channel. 0 for one in outage or with no link.
    rates_bps: NDArray[np.float32]
    #: ECHO records, strongest first.
    echoes: Records


class Episode(NamedTuple):
    """What the radio made of each of the A flat actions after sleep, in each of T intervals."""

    #: z (T + 1, 8), and TRUTH (T + 1, users).
    scenarios: NDArray[np.float64]
    users: Records
    #: Of each action, (A,).
    waveforms: NDArray[np.int64]
    #: (T, A) and (T, A, users).
    transmit_w: NDArray[np.float32]
    rates_bps: NDArray[np.float32]
    #: Where each action's echoes begin and end, (T, A, 2).
    spans: NDArray[np.int64]
    echoes: Records


@kernel
def begin(terms: Terms, state: State, cell: int, seed: Key, z: Scenario, users: Records) -> None:
    """Start an episode: no track, no user yet served, a half-full store, and the first bursts."""
    _check(state, cell, z, users)
    station, key = state.stations[cell], split(seed, _TRAFFIC_BRANCH)
    load = terms.lowest_load + (terms.highest_load - terms.lowest_load) * uniform(key, 0)
    station["traffic_key"], station["offered_bps"] = split(key, 1), load * _capacity_bps(z)
    station["step"] = station["asleep"] = station["tracks"] = 0
    station["stored_j"], station["waveform"] = FIRST_CHARGE * terms.store_j, NO_WAVEFORM
    for user in range(len(users)):
        state.calls[cell, user]["wants_data"] = state.calls[cell, user]["in_time"] = False
        state.verdicts[cell, user]["served"] = False
        for due in range(state.backlog.shape[1]):
            state.backlog[cell, due, user] = 0.0
    _arrive(terms, state, cell, z, users)


@kernel
def step(
    terms: Terms,
    state: State,
    cell: int,
    sent: Sent,
    users: Records,
    next_z: Scenario,
    next_users: Records,
    reports: Records,
) -> None:
    """Play one interval, add its REPORT to the zeros of `reports[cell]`, and reach the next."""
    _step(terms, state, cell, sent, users, next_z, next_users, reports[cell])


@kernel
def play(terms: Terms, state: State, episode: Episode, actions: NDArray[np.int64]) -> Records:
    """Take these flat actions from wherever the first cell stands. Returns a REPORT for each."""
    if state.stations[0]["step"] + len(actions) > len(episode.spans):
        raise ValueError("the actions run past the episode's end")
    for action in actions:
        if not 0 <= action <= len(episode.waveforms):
            raise ValueError("an action is not of the flat space")
    reports = np.zeros(len(actions), REPORT)
    for index in range(len(actions)):
        now, action = state.stations[0]["step"], actions[index]
        own = max(action - 1, 0)
        sent = Sent(
            episode.waveforms[own] if action else NO_WAVEFORM,
            np.float64(episode.transmit_w[now, own]),
            episode.rates_bps[now, own],
            episode.echoes[episode.spans[now, own, 0] : episode.spans[now, own, 1]],
        )
        z, users = episode.scenarios[now + 1], episode.users
        _step(terms, state, 0, sent, users[now], z, users[now + 1], reports[index])
    return reports


@inline
def _check(state: State, cell: int, z: Scenario, users: Records) -> None:
    if not 0 <= cell < len(state.stations) or len(users) != state.calls.shape[1] or len(z) != 8:
        raise ValueError("the cell must be one of this state's, with as many users")
    for user in range(len(users)):
        if not 0 <= users[user]["service"] <= 2:
            raise ValueError("a user's service must be 0, 1 or 2")


@inline
def _step(
    terms: Terms,
    state: State,
    cell: int,
    sent: Sent,
    users: Records,
    next_z: Scenario,
    next_users: Records,
    report: Record,
) -> None:
    _check(state, cell, next_z, next_users)
    waveforms = state.known.shape[1] - _FIXED_OBSERVATIONS
    if not len(users) == len(sent.rates_bps) == state.calls.shape[1] or sent.waveform >= waveforms:
        raise ValueError("the interval must have this state's users, and one of its waveforms")
    _serve(terms, state, cell, sent, users, report)
    _arrive(terms, state, cell, next_z, next_users)


@inline
def _capacity_bps(z: Scenario) -> float:
    return z[BANDWIDTH] * math.log2(1 + 10 ** (z[SNR] / 10))


@stage
def _serve(
    terms: Terms, state: State, cell: int, sent: Sent, users: Records, report: Record
) -> None:
    station, backlog, calls = state.stations[cell], state.backlog[cell], state.calls[cell]
    table, wanted = state.tracks[cell], sent.waveform != NO_WAVEFORM
    report["arrived_bits"] = station["arrived_bits"]
    station["stored_j"] = energy.pay(terms, station["stored_j"], wanted, sent.transmit_w, report)
    station["asleep"] += 1
    if report["awake"]:
        report["switched"] = NO_WAVEFORM != station["waveform"] != sent.waveform
        station["waveform"], station["asleep"] = sent.waveform, 0
        blank_s = report["switched"] * terms.switch_cost * terms.interval_s
        queues.send(terms, backlog, calls, sent.rates_bps, blank_s, report)
        if blank_s < terms.interval_s:
            station["tracks"] = tracks.associate(terms, table, station["tracks"], sent.echoes)
    queues.expire(terms, backlog, calls, report)
    station["tracks"] = tracks.prune(terms, table[: station["tracks"]], report)
    score(terms, users, calls, table[: station["tracks"]], state.verdicts[cell], report)
    station["step"] += 1


@stage
def _arrive(terms: Terms, state: State, cell: int, z: Scenario, users: Records) -> None:
    """Data users share the offered traffic equally. An ended call leaves its queue to expire."""
    station, backlog, calls = state.stations[cell], state.backlog[cell], state.calls[cell]
    key, callers = split(station["traffic_key"], station["step"]), 0
    for user in range(len(users)):
        callers += users[user]["service"] != SENSING
    burst_bits = station["offered_bps"] * terms.interval_s / (max(callers, 1) * terms.bursts)
    station["arrived_bits"] = 0.0
    for user in range(len(users)):
        if users[user]["service"] == SENSING:
            calls[user]["wants_data"] = calls[user]["in_time"] = False
        else:
            station["arrived_bits"] += queues.admit(terms, backlog, calls, user, burst_bits, key)
    tracks.coast(terms, state.tracks[cell][: station["tracks"]])
    observe(terms, state, cell, _capacity_bps(z))
