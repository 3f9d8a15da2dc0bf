"""What a base station knows of itself, as numbers of order 1. It is given no truth."""

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import inline, stage
from isac_gym.scene import Record, Records
from isac_gym.services.kalman import expected_error_m
from isac_gym.services.queues import Backlog
from isac_gym.services.state import OBSERVED, State
from isac_gym.services.terms import Terms
from isac_gym.services.tracks import is_confirmed

#: Every value lies between 0 and this.
CEILING = 4.0
_TRACKS = OBSERVED["queues"]
_ENERGY = _TRACKS + OBSERVED["tracks"]
_WAVEFORM = _ENERGY + OBSERVED["energy"]
#: Bits are counted in this share of an interval's Shannon capacity: about what a cell delivers.
_CARRIED = 0.25
Values = NDArray[np.float32]


@stage
def observe(terms: Terms, state: State, cell: int, capacity_bps: float) -> None:
    station, out = state.stations[cell], state.known[cell]
    for index in range(len(out)):
        out[index] = 0.0
    _queues(terms, station, state.backlog[cell], state.calls[cell], _CARRIED * capacity_bps, out)
    share = 1 / len(state.calls[cell])
    _tracks(terms, state.tracks[cell][: station["tracks"]], share, out[_TRACKS:])
    out[_ENERGY], out[_ENERGY + 1] = station["stored_j"] / terms.store_j, station["asleep"] / 4
    if station["waveform"] >= 0:
        out[_WAVEFORM + station["waveform"]] = 1.0
    for index in range(len(out)):
        out[index] = min(out[index], CEILING)


@inline
def _queues(
    terms: Terms, station: Record, backlog: Backlog, calls: Records, unit_bps: float, out: Values
) -> None:
    """Bits, then users, by urgency (due now, next, later); the users in time; the offered rate."""
    for user in range(len(calls)):
        first = True
        for due in range(len(backlog)):
            if backlog[due, user] > 0:
                out[min(due, 2)] += backlog[due, user] / (unit_bps * terms.interval_s)
                out[3 + min(due, 2)] += first / len(calls)
                first = False
        out[6] += calls[user]["in_time"] / len(calls)
    out[7] = station["offered_bps"] / unit_bps


@inline
def _tracks(terms: Terms, tracks: Records, share: float, out: Values) -> None:
    """Tentative: new, and one hit short. Confirmed: accurate, nearly so, vague; and fading."""
    for index in range(len(tracks)):
        track = tracks[index]
        if is_confirmed(terms, track):
            error = expected_error_m(track["mean"], track["covariance"]) / terms.required_error_m
            out[2 + (error > 0.5) + (error > 1)] += share
            out[5] += share * (2 * track["unseen"] > terms.coast_intervals)
        else:
            out[int(track["hits"] + 1 == terms.confirm_hits)] += share
