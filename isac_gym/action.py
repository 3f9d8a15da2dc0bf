"""What a base station decides for one interval."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Action:
    """A waveform, by name or index, and how it is sent."""

    waveform: str | int
    #: Relative to full power, at which the cell has the SNR of z.
    power_db: float = 0.0
    #: The share of the power that floods the cell for the radar. None takes the config's.
    sensing_share: float | None = None


#: Send nothing, and listen to nothing.
SLEEP = Action("sleep", -math.inf, 0.0)
