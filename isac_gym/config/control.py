"""What the control environment adds to a `Config`. docs/control.md gives each value's reason."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from isac_gym.checks import check_count, check_number, settle
from isac_gym.config.ranges import check_range

POWER_DB, SHARE = (-60, 0, "dB"), (0, 1, "")
#: The settings that say what a recording simulates. The rest can change without a new one.
LEVELS = {"power_levels_db": POWER_DB, "sensing_shares": SHARE}
MAX_LEVELS = 16
_NUMBERS = {
    "bursts_per_s": (0.01, 50, "a second"),
    "delay_budget_s": (1e-3, 100, "s"),
    "required_error_m": (0.01, 1000, "m"),
    "coast_s": (0, 100, "s"),
    "acceleration_mps2": (0.01, 100, "m/s^2"),
    "awake_w": (0, 1e6, "W"),
    "supply_w": (0, 1e6, "W"),
    "store_j": (1e-3, 1e9, "J"),
}


@dataclass(frozen=True, kw_only=True)
class Control:
    """The base station's choices, its users' requirements and its energy."""

    #: Relative to full power, and the shares of it that flood the cell. Both are kept ascending.
    power_levels_db: tuple[float, ...] = (-6.0, 0.0)
    sensing_shares: tuple[float, ...] = (0.1, 0.5, 0.9)

    #: Each episode draws its offered traffic between these shares of B log2(1 + SNR) at its start.
    load: tuple[float, float] = (0.04, 0.16)
    bursts_per_s: float = 5.0
    delay_budget_s: float = 0.3

    required_error_m: float = 2.0
    #: A track is confirmed by this many detections within its first `confirm_intervals`.
    confirm_hits: int = 3
    confirm_intervals: int = 5
    #: A confirmed track is deleted once it has gone longer than this without a detection.
    coast_s: float = 1.0
    #: The tracker's process noise: the deviation of each axis's acceleration over an interval.
    acceleration_mps2: float = 6.0

    #: Both are on top of what a sleeping base station draws.
    awake_w: float = 6.5
    supply_w: float = 5.0
    store_j: float = 10.0

    def __post_init__(self) -> None:
        settle(self, **{k: check_number(k, getattr(self, k), *r) for k, r in _NUMBERS.items()})
        settle(self, **{k: _levels(k, getattr(self, k), *r) for k, r in LEVELS.items()})
        ends = (self.load,) * 2 if np.isscalar(self.load) else self.load
        load = check_range("load", ends, 1e-6, 1)
        intervals = check_count("confirm_intervals", self.confirm_intervals, 1, 100)
        hits = check_count("confirm_hits", self.confirm_hits, 1, intervals)
        settle(self, load=load, confirm_hits=hits, confirm_intervals=intervals)

    @property
    def levels(self) -> int:
        """The number of ways to send each waveform."""
        return len(self.power_levels_db) * len(self.sensing_shares)


def _levels(name: str, given: Any, low: float, high: float, unit: str) -> tuple[float, ...]:
    values = given if np.iterable(given) and not isinstance(given, str) else (given,)
    levels = sorted(check_number(name, value, low, high, unit) for value in values)
    check_count(f"the number of {name}", len(levels), 1, MAX_LEVELS)
    if len(set(levels)) < len(levels):
        raise ValueError(f"{name} must be distinct; got {given!r}")
    return tuple(levels)
