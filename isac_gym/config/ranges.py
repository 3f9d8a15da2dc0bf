"""Where scenarios are drawn from."""

from dataclasses import dataclass
from typing import Any

from isac_gym.checks import check_length, check_number, settle
from isac_gym.scenario import LIMITS

_LIMITS = {
    "snr_db": LIMITS["snr_db"],
    "delay_spread_s": (1e-10, *LIMITS["delay_spread_s"][1:]),
    "bandwidth_hz": LIMITS["bandwidth_hz"],
    "speed_mps": LIMITS["speed_mps"],
    "doppler_ratio": (0.0, 1.0, ""),
}


@dataclass(frozen=True)
class Ranges:
    """(low, high) of each sampled quantity. Demand is uniform on the simplex.

    Delay spread and bandwidth are log-uniform and the rest uniform. `doppler_ratio` is the Doppler
    spread over the largest shift at the mean speed: 0.71 under scattering from all sides, less
    with a line of sight or a narrow angular spread.
    """

    snr_db: tuple[float, float] = (0.0, 30.0)
    delay_spread_s: tuple[float, float] = (10e-9, 300e-9)
    bandwidth_hz: tuple[float, float] = (5e6, 100e6)
    speed_mps: tuple[float, float] = (0.0, 70.0)
    doppler_ratio: tuple[float, float] = (0.15, 0.7)

    def __post_init__(self) -> None:
        for name, limits in _LIMITS.items():
            settle(self, **{name: check_range(name, getattr(self, name), *limits)})


def check_range(name: str, given: Any, *limits: Any) -> tuple[float, float]:
    """(low, high), each within the `limits` that `check_number` takes."""
    ends = check_length(f"{name} (low, high)", given, 2)
    low, high = (check_number(name, end, *limits) for end in ends)
    if low > high:
        raise ValueError(f"{name} must be (low, high) in that order; got {ends!r}")
    return low, high
