"""From detections to tracks: gated association, M-of-N confirmation and deletion.

It is given the radar's detections, false alarms among them, and nothing else.
"""

import math

import numpy as np

from isac_gym.numerics.jit import inline, stage
from isac_gym.scene import Record, Records
from isac_gym.services import kalman
from isac_gym.services.terms import Terms

#: `age` counts the intervals since the first detection, and `unseen` those since the last.
TRACK = np.dtype(
    [
        ("mean", "f8", (4,)),
        ("covariance", "f8", (4, 4)),
        ("hits", "i8"),
        ("age", "i8"),
        ("unseen", "i8"),
    ]
)
#: A target's own detection passes 99.9% of the time: chi-squared with 3 degrees of freedom.
GATE = 16.27


@inline
def is_confirmed(terms: Terms, track: Record) -> bool:
    return track["hits"] >= terms.confirm_hits


@stage
def coast(terms: Terms, tracks: Records) -> None:
    """One interval on."""
    for index in range(len(tracks)):
        track = tracks[index]
        kalman.predict(
            track["mean"], track["covariance"], terms.interval_s, terms.acceleration_mps2
        )
        track["age"] += 1
        track["unseen"] += 1


@stage
def associate(terms: Terms, tracks: Records, count: int, echoes: Records) -> int:
    """Give each echo to its likeliest free track among the first `count`, or start one with it.

    Confirmed tracks choose first. Echoes come strongest first, so a full table loses the weakest.
    Returns the new count.
    """
    known = count
    for number in range(len(echoes)):
        echo = echoes[number]
        best, best_rank = -1, (True, math.inf)
        for index in range(known):
            track = tracks[index]
            if track["unseen"]:
                misfit = kalman.misfit(track["mean"], track["covariance"], echo, GATE)
                if misfit < math.inf and (not is_confirmed(terms, track), misfit) < best_rank:
                    best, best_rank = index, (not is_confirmed(terms, track), misfit)
        if best >= 0:
            track = tracks[best]
            kalman.update(track["mean"], track["covariance"], echo)
            track["hits"], track["unseen"] = track["hits"] + 1, 0
        elif count < len(tracks):
            track = tracks[count]
            kalman.initiate(track["mean"], track["covariance"], echo, terms.crossing_sd_mps)
            track["hits"], track["age"], track["unseen"] = 1, 0, 0
            count += 1
    return count


@stage
def prune(terms: Terms, tracks: Records, report: Record) -> int:
    """Delete tracks that have coasted too long or cannot now be confirmed. Returns the count."""
    count = 0
    for index in range(len(tracks)):
        track = tracks[index]
        if is_confirmed(terms, track):
            keep = track["unseen"] <= terms.coast_intervals
            report["confirmed_tracks"] += keep
            report["lost_tracks"] += not keep
        else:
            chances = terms.confirm_intervals - 1 - track["age"]
            keep = track["hits"] + chances >= terms.confirm_hits
        if keep:
            if count < index:
                tracks[count] = tracks[index]
            count += 1
    return count
