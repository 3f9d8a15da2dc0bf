"""What a batch of cells hands to the physical layer for one interval."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import stage

#: One element, and an array, of a structured dtype.
Record: TypeAlias = Any
Records: TypeAlias = NDArray[Any]

#: One term of eq. 4. `power` is the long-term mean of |gain|^2; 0 marks an unused slot.
PATH = np.dtype([("gain", "c16"), ("delay_s", "f8"), ("doppler_hz", "f8"), ("power", "f8")])
#: One term of eq. 5, with the round-trip delay. |gain|^2 is its SNR in an occupied bin of one
#: element, at full power. The bearing is anticlockwise from the x axis.
REFLECTOR = np.dtype(
    [
        ("gain", "c16"),
        ("delay_s", "f8"),
        ("doppler_hz", "f8"),
        ("kind", "i8"),
        ("bearing_rad", "f8"),
    ]
)
#: POINT is the lone test echo whose response gives the sidelobe level.
ABSENT, TARGET, CLUTTER, POINT = range(-1, 3)
#: The independent streams of random numbers in a frame.
DATA_STREAM, NOISE_STREAM, RADAR_STREAM = range(3)

#: Users keep within this factor of the traffic speed, and the radar is designed for it.
FASTEST_USER = 1.3


class Scene(NamedTuple):
    """Every waveform meets the same scene. The first axis of each array is the cell."""

    #: z, (cells, 8).
    scenarios: NDArray[np.float64]
    #: Seeds each frame's bits and noise, (cells, frames).
    keys: NDArray[np.uint64]
    #: Linear SNR of each user's data link, or 0 if the user has none: (cells, users).
    snr: NDArray[np.float64]
    #: PATH, (cells, frames, users, paths): each frame has its own draw of the fading.
    paths: Records
    #: REFLECTOR, (cells, frames, reflectors).
    reflectors: Records


@stage
def mean_and_spread(
    values: NDArray[np.float64], powers: NDArray[np.float64], faintest: float
) -> tuple[float, float]:
    """Of delays or Dopplers (eqs. 7 to 9), weighted by the powers that are above `faintest`."""
    total = first = second = origin = 0.0
    for path in range(len(values)):
        if powers[path] > faintest:
            origin = origin if total else values[path]
            offset = values[path] - origin
            total += powers[path]
            first += powers[path] * offset
            second += powers[path] * offset**2
    if not (0 < total < math.inf and second < math.inf):
        raise ValueError("a user's paths must be finite, and one of them must have power")
    return origin + first / total, math.sqrt(max(second / total - (first / total) ** 2, 0.0))
