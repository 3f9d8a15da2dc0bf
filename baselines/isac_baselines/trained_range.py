"""Which scenarios resemble those a model was trained on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.evaluation.statistics import Floats
from isac_gym.scenario import (
    DOPPLER_SPREAD,
    FIELDS,
    HIGHEST,
    LIMITS,
    LOWEST,
    SNR,
    SPEED,
    from_observation,
    to_observation,
)

#: How far a model is trusted past its data, as a share of the span that the model sees.
MARGIN = 0.05
_ROUNDING = 1e-3


class TrainedRange(NamedTuple):
    """Ends for each field of z, and for the Doppler spread at a given speed. Any demand passes."""

    lowest: Floats
    highest: Floats
    #: The least and most Doppler spread for each m/s, and how far beyond them it may lie.
    doppler_hz_per_mps: Floats
    doppler_slack_hz: Floats

    @classmethod
    def around(cls, scenarios: Floats) -> "TrainedRange":
        seen = to_observation(scenarios)
        # n samples are expected to fall short of each end by 1 / n of the span.
        margin = MARGIN + min(3 / len(scenarios), MARGIN * 4)
        slack = margin * np.ptp(seen, axis=0) + _ROUNDING
        lowest = from_observation(seen.min(axis=0) - slack)
        highest = from_observation(seen.max(axis=0) + slack)
        lowest[:SNR], highest[:SNR] = LOWEST[:SNR], HIGHEST[:SNR]
        moving = scenarios[scenarios[:, SPEED] > MARGIN * highest[SPEED]]
        slopes = moving[:, DOPPLER_SPREAD] / moving[:, SPEED] if len(moving) else np.zeros(1)
        doppler_slack_hz = 2 * margin * highest[DOPPLER_SPREAD] if len(moving) else np.inf
        ends = np.array([slopes.min(), slopes.max()])
        return cls(lowest, highest, ends, np.array([-doppler_slack_hz, doppler_slack_hz]))

    def excludes(self, scenarios: Floats) -> NDArray[np.bool_]:
        """(n, 8) -> (n,)."""
        doppler_hz, (low, high) = scenarios[:, DOPPLER_SPREAD], self._doppler_ends(scenarios).T
        beyond = ((scenarios < self.lowest) | (scenarios > self.highest)).any(axis=1)
        return beyond | (doppler_hz < low) | (doppler_hz > high)

    def cause(self, scenario: Floats) -> str:
        """Why one scenario is excluded."""
        for name, value, low, high in zip(FIELDS, scenario, self.lowest, self.highest, strict=True):
            if not low <= value <= high:
                return _outside(name, value, low, high)
        low, high = self._doppler_ends(scenario[None])[0]
        cause = _outside(FIELDS[DOPPLER_SPREAD], scenario[DOPPLER_SPREAD], max(low, 0), high)
        return f"at {scenario[SPEED]:g} m/s, {cause}"

    def _doppler_ends(self, scenarios: Floats) -> Floats:
        return scenarios[:, SPEED, None] * self.doppler_hz_per_mps + self.doppler_slack_hz


def _outside(name: str, value: float, low: float, high: float) -> str:
    return (
        f"{name}={value:g} is outside the trained range, {low:.3g} to {high:.3g} {LIMITS[name][2]}"
    )
