"""All that a batch of base stations remembers, and what each reports of an interval."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.scene import Records
from isac_gym.services.queues import CALL
from isac_gym.services.scoring import VERDICT
from isac_gym.services.terms import Terms
from isac_gym.services.tracks import TRACK

#: As the waveform of an action, sleep. As the waveform in use, that none has been sent yet.
NO_WAVEFORM = -1

STATION = np.dtype(
    [
        ("traffic_key", "u8"),
        ("step", "i8"),
        ("offered_bps", "f8"),
        ("arrived_bits", "f8"),  # for the interval about to be played
        ("stored_j", "f8"),
        ("waveform", "i8"),
        ("asleep", "i8"),  # intervals in a row
        ("tracks", "i8"),
    ]
)
#: One interval in engineers' units: a step's `info`. docs/control.md defines each field.
REPORT = np.dtype(
    [
        ("vector_reward", "f8", (3,)),
        *((f"{name}_bits", "f8") for name in ("arrived", "delivered", "dropped", "queued")),
        *((name, "f8") for name in ("delay_s", "airtime_s", "track_error_m")),
        *((f"{name}_tracks", "i8") for name in ("confirmed", "lost", "false")),
        *((f"{name}_j", "f8") for name in ("spent", "spilled", "stored")),
        *((name, "?") for name in ("awake", "unpaid", "switched")),
    ],
    align=True,
)
#: The parts of an observation that follow z, and their sizes. The waveform in use comes last.
OBSERVED = {"queues": 8, "tracks": 6, "energy": 2}


class State(NamedTuple):
    """The first axis of each array is the cell. Kernels change it in place."""

    stations: Records
    #: (cells, intervals until due, users).
    backlog: NDArray[np.float64]
    calls: Records
    #: The first `stations["tracks"]` of each cell's are in use.
    tracks: Records
    #: What the base station knows, as the observation has it after z.
    known: NDArray[np.float32]
    #: Of the last interval, for pictures. Nothing reads them back.
    verdicts: Records

    def copy(self) -> "State":
        # As bytes, since NumPy copies records one field at a time.
        parts: Any = (part.view(np.uint8).copy().view(part.dtype) for part in self)
        return State(*parts)

    def of(self, cell: int) -> "State":
        """One cell's, as a view."""
        parts: Any = (part[cell : cell + 1] for part in self)
        return State(*parts)


def new_state(terms: Terms, users: int, waveforms: int, cells: int = 1) -> State:
    """The track table has room for the false alarms that coast when one hit confirms a track."""
    return State(
        np.zeros(cells, STATION),
        np.zeros((cells, terms.deadline_intervals, users)),
        np.zeros((cells, users), CALL),
        np.zeros((cells, 8 * users + 64), TRACK),
        np.zeros((cells, sum(OBSERVED.values()) + waveforms), np.float32),
        np.zeros((cells, users), VERDICT),
    )
