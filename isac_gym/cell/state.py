"""What a cell remembers from one interval to the next, and what a config fixes."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.cell.tables import CROSS_SECTIONS, MAX_TAPS, tdl_profile
from isac_gym.config import Config

SENSING, COMMUNICATION, JOINT = range(3)
#: Echoes that a joint user hears from objects near it (eq. 6).
ECHOES = 2
#: The independent streams of random numbers in one interval.
SAMPLING, LAYOUT, MOTION, TRAFFIC, FADING, REFLECTION, SIGNALS = range(7)

USER = np.dtype(
    [
        ("service", "i8"),
        ("target", "i8"),  # row of Site.cross_sections
        ("x_m", "f8"),
        ("y_m", "f8"),
        ("heading", "f8"),
        # Gauss-Markov processes of unit variance.
        ("turning", "f8"),
        ("pace", "f8"),
        ("shadowing", "f8"),
        ("dispersion", "f8"),
        ("obstruction", "f8"),  # uniform: low values have a line of sight
        # Each tap's angle of arrival, and the share of the scatterers' speed along it.
        ("cosines", "f8", (MAX_TAPS,)),
        ("sines", "f8", (MAX_TAPS,)),
        ("stirring", "f8", (MAX_TAPS,)),
        ("echo_delays_s", "f8", (ECHOES,)),
        ("echo_cosines", "f8", (ECHOES,)),
        # Derived each interval.
        ("line_of_sight", "i8"),
        ("speed_mps", "f8"),
        ("snr", "f8"),
    ]
)

CELL = np.dtype(
    [
        ("seed", "u8"),
        ("step", "i8"),
        ("demand", "f8", (3,)),  # the odds of each class for a new call
        ("bandwidth_hz", "f8"),
        ("acceleration", "f8"),  # Gauss-Markov, unit variance
        ("los_share", "f8"),
        # The scales that make the users' descriptors equal a given z.
        ("power_db", "f8"),
        ("delay_spread_s", "f8"),
        ("traffic_speed_mps", "f8"),
        ("angular_spread", "f8"),  # 1 is scattering from all sides
        ("scatterer_speed_mps", "f8"),
        ("start", "f8", (8,)),  # z at the first step
    ]
)


class Site(NamedTuple):
    """A config's part in the cell, in the form that kernels take."""

    radius_m: float
    carrier_hz: float
    interval_s: float
    #: (low, high) for each field of z. The Doppler spread's are those of `Ranges.doppler_ratio`.
    ranges: NDArray[np.float64]
    #: Delays and powers of the taps without and with a line of sight, (2, 2, MAX_TAPS).
    profiles: NDArray[np.float64]
    steady_first_tap: tuple[bool, bool]
    cross_sections: NDArray[np.float64]
    relative_speeds: NDArray[np.float64]
    speed_by_target: bool
    call_s: float


@cache
def _profiles(blocked: str, clear: str) -> tuple[NDArray[np.float64], tuple[bool, bool]]:
    pair = tdl_profile(blocked), tdl_profile(clear)
    taps = [np.pad([p.delays, p.powers], [(0, 0), (0, MAX_TAPS - len(p.delays))]) for p in pair]
    return np.array(taps), (pair[0].line_of_sight, pair[1].line_of_sight)


def build_site(config: Config) -> Site:
    r = config.ranges
    ranges = [(0.0, 1.0)] * 3 + [
        r.snr_db,
        r.delay_spread_s,
        r.doppler_ratio,
        r.bandwidth_hz,
        r.speed_mps,
    ]
    return Site(
        config.cell_radius_m,
        config.carrier_hz,
        config.interval_s,
        np.array(ranges),
        *_profiles(config.channel, config.los_channel),
        np.array([CROSS_SECTIONS[target] for target in config.targets]),
        np.array(config.relative_speeds),
        config.speed_by_target,
        config.call_s,
    )
