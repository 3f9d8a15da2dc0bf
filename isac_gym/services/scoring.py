"""Who is served. This alone compares the tracks with the truth."""

import math

import numpy as np

from isac_gym.cell.state import COMMUNICATION, SENSING
from isac_gym.numerics.jit import stage
from isac_gym.scene import Record, Records
from isac_gym.services.kalman import position_m
from isac_gym.services.terms import Terms
from isac_gym.services.tracks import is_confirmed

#: A user as it really is.
TRUTH = np.dtype([("service", "i4"), ("x_m", "f4"), ("y_m", "f4")])
#: How one user fared. `error_m` is at most the cut-off.
VERDICT = np.dtype([("error_m", "f8"), ("served", "?")], align=True)
#: A track is false beyond this many times the required error, and a target with no nearer track
#: counts at that distance, as in the OSPA metric. So losing a target never lowers the error.
CUT_OFF = 5.0


@stage
def score(
    terms: Terms, users: Records, calls: Records, tracks: Records, out: Records, report: Record
) -> None:
    """Fill each user's VERDICT. A confirmed track counts for its nearest target and no other."""
    cut_off_m = CUT_OFF * terms.required_error_m
    for user in range(len(users)):
        out[user]["error_m"] = cut_off_m
    for index in range(len(tracks)):
        if is_confirmed(terms, tracks[index]):
            x_m, y_m = position_m(tracks[index]["mean"])
            nearest, least = 0, math.inf
            for user in range(len(users)):
                squared = (users[user]["x_m"] - x_m) ** 2 + (users[user]["y_m"] - y_m) ** 2
                if squared < least and users[user]["service"] != COMMUNICATION:
                    nearest, least = user, squared
            out[nearest]["error_m"] = min(out[nearest]["error_m"], math.sqrt(least))
    targets, report["false_tracks"] = 0, report["confirmed_tracks"]
    for user in range(len(users)):
        service, error_m = users[user]["service"], out[user]["error_m"]
        tracked = service == COMMUNICATION or error_m <= terms.required_error_m
        out[user]["served"] = tracked and (service == SENSING or calls[user]["in_time"])
        report["vector_reward"][service] += out[user]["served"]
        if service != COMMUNICATION:
            targets += 1
            report["track_error_m"] += error_m
            report["false_tracks"] -= error_m < cut_off_m
    report["track_error_m"] /= max(targets, 1)
    for service in range(3):
        report["vector_reward"][service] /= len(users)
