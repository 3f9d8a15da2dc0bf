"""The scenario vector z (eq. 24) and its map to observations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isac_gym.checks import check_choice, check_length, check_number, settle

SPEED_OF_LIGHT_MPS = 299_792_458.0

#: Lowest value, highest value and unit of each field, in the order of eq. 24.
LIMITS = {
    "rho_s": (0.0, 1.0, ""),
    "rho_c": (0.0, 1.0, ""),
    "rho_sc": (0.0, 1.0, ""),
    "snr_db": (-30.0, 60.0, "dB"),
    "delay_spread_s": (0.0, 5e-6, "s"),
    "doppler_spread_hz": (0.0, 5e4, "Hz"),
    "bandwidth_hz": (1e5, 2e9, "Hz"),
    "speed_mps": (0.0, 200.0, "m/s"),
}
FIELDS = tuple(LIMITS)
SNR, DELAY_SPREAD, DOPPLER_SPREAD, BANDWIDTH, SPEED = range(3, 8)
LOWEST = np.array([limit[0] for limit in LIMITS.values()])
HIGHEST = np.array([limit[1] for limit in LIMITS.values()])
#: Proportions whose sum is this close to 1 are renormalised, so that 0.33 each is accepted.
PROPORTION_TOLERANCE = 0.015 + 1e-9
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Scenario:
    """What the base station knows of its cell: z of eq. 24, in SI units.

    `rho_s`, `rho_c` and `rho_sc` are the shares of sensing, communication and joint users.
    The SNR, the RMS spreads and the speed are means over the users (eq. 11).
    """

    rho_s: float
    rho_c: float
    rho_sc: float
    snr_db: float
    delay_spread_s: float
    doppler_spread_hz: float
    bandwidth_hz: float
    speed_mps: float

    def __post_init__(self) -> None:
        values = [check_number(name, getattr(self, name), *LIMITS[name]) for name in FIELDS]
        total = sum(values[:3])
        if abs(total - 1) > PROPORTION_TOLERANCE:
            raise ValueError(f"rho_s + rho_c + rho_sc must be within 0.015 of 1; got {total:g}")
        settle(self, **dict(zip(FIELDS, _renormalised(np.array(values)).tolist(), strict=True)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.float64]:
        return np.array([getattr(self, name) for name in FIELDS], dtype=dtype)

    def observation(self) -> NDArray[np.float32]:
        """This scenario as an agent sees it."""
        return to_observation(self)

    @classmethod
    def from_observation(cls, observation: ArrayLike) -> "Scenario":
        return cls(*from_observation(observation).tolist())


def as_scenario(value: Any) -> Scenario:
    """Accept a `Scenario`, a mapping of its fields, or its eight values in order."""
    if isinstance(value, Scenario):
        return value
    if not isinstance(value, Mapping):
        return Scenario(*check_length(f"scenario ({', '.join(FIELDS)})", value, len(FIELDS)))
    given = {check_choice("a scenario's key", key, FIELDS): item for key, item in value.items()}
    return Scenario(*(given.get(name) for name in FIELDS))  # type: ignore[arg-type]


class InvalidScenario(ValueError):
    """One row of a table of scenarios is invalid. `row` counts from 0."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(row, cause)
        self.row, self.cause = row, cause

    def __str__(self) -> str:
        return f"scenario {self.row}: {self.cause}"


def check_scenarios(scenarios: ArrayLike) -> NDArray[np.float64]:
    """Validate and renormalise an (n, 8) table exactly as `Scenario` does each row."""
    table = np.array(scenarios, dtype=np.float64, order="C")
    if table.ndim != 2 or table.shape[1] != len(FIELDS):
        raise ValueError(f"scenarios must have shape (n, {len(FIELDS)}); got {table.shape}")
    valid = ((table >= LOWEST) & (table <= HIGHEST)).all(axis=1)
    valid &= np.abs(table[:, :3].sum(axis=1) - 1) <= PROPORTION_TOLERANCE
    for row in np.flatnonzero(~valid):
        try:
            Scenario(*table[row].tolist())
        except ValueError as error:
            raise InvalidScenario(int(row), str(error)) from None
    return _renormalised(table)


def _renormalised(scenarios: NDArray[np.float64]) -> NDArray[np.float64]:
    # Sums off by rounding alone are left, so that checking twice changes no bit.
    total = scenarios[..., :3].sum(axis=-1, keepdims=True)
    scenarios[..., :3] /= np.where(np.abs(total - 1) > _ROUNDING, total, 1.0)
    return scenarios


# observation = (warp(z / knee) - centre) / half_width, where warp is asinh for the three fields
# that span decades: logarithmic above the knee, yet finite at zero.
_KNEE = np.array([1, 1, 1, 1, 1e-8, 500, 1e6, 1.0])
_CENTRE = np.array([1 / 3, 1 / 3, 1 / 3, 15, 2.5, 1.5, 3.8, 35])
_HALF_WIDTH = np.array([0.5, 0.5, 0.5, 15, 1.6, 1.5, 1.5, 35])
_WARPED = slice(DELAY_SPREAD, SPEED)


def to_observation(scenarios: ArrayLike) -> NDArray[np.float32]:
    """Map z, (..., 8) in SI units, to values of order 1. The map is fixed and invertible."""
    scaled = np.asarray(scenarios) / _KNEE
    scaled[..., _WARPED] = np.arcsinh(scaled[..., _WARPED].copy())
    return ((scaled - _CENTRE) / _HALF_WIDTH).astype(np.float32)


def from_observation(observations: ArrayLike) -> NDArray[np.float64]:
    """The inverse of `to_observation`, to float32 precision."""
    scaled = np.asarray(observations, dtype=np.float64) * _HALF_WIDTH + _CENTRE
    scaled[..., _WARPED] = np.sinh(scaled[..., _WARPED])
    return np.clip(scaled * _KNEE, LOWEST, HIGHEST)
