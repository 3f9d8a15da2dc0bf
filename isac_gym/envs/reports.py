"""What a base station really knows of its channels: its users' noisy, late reports."""

from collections import deque
from typing import Any

import gymnasium as gym
import numpy as np

from isac_gym.checks import check_count, check_number
from isac_gym.scenario import (
    DELAY_SPREAD,
    DOPPLER_SPREAD,
    FIELDS,
    HIGHEST,
    LOWEST,
    SNR,
    SPEED,
    from_observation,
    to_observation,
)

_SCALED = [DELAY_SPREAD, DOPPLER_SPREAD, SPEED]
_REPORTED = [SNR, *_SCALED]


class NoisyReports(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """The observed SNR, spreads and speed are those of `delay_steps` ago, with errors.

    The SNR's error is normal, with the deviation `snr_error_db`. The other three are multiplied by
    log-normal errors, whose logarithms have the deviation `relative_error`. Demand and bandwidth
    stay exact, because the base station admits the calls and grants the band. An episode begins
    with a report of its first interval. Rewards, `info` and `outcome()` are unchanged.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        delay_steps: int = 5,
        snr_error_db: float = 2.0,
        relative_error: float = 0.3,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, delay_steps=delay_steps, snr_error_db=snr_error_db, relative_error=relative_error
        )
        super().__init__(env)
        self._snr_error_db = check_number("snr_error_db", snr_error_db, 0, 100, "dB")
        self._relative_error = check_number("relative_error", relative_error, 0, 10)
        self._on_the_way: deque[Any] = deque(
            maxlen=check_count("delay_steps", delay_steps, 0, 10**6) + 1
        )
        self._rng = np.random.default_rng()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observation, info = self.env.reset(seed=seed, options=options)
        if seed is not None:
            # A stream of its own, so that the errors neither move nor follow the cell's draws.
            self._rng = np.random.default_rng([seed, *b"reports"])
        self._on_the_way.clear()
        return self._as_reported(observation), info

    def step(self, action: Any) -> Any:
        observation, *rest = self.env.step(action)
        return self._as_reported(observation), *rest

    def _as_reported(self, observation: Any) -> Any:
        z, errors = from_observation(observation[: len(FIELDS)]), self._rng.standard_normal(4)
        z[SNR] += self._snr_error_db * errors[0]
        z[_SCALED] *= np.exp(self._relative_error * errors[1:])
        self._on_the_way.append(to_observation(z.clip(LOWEST, HIGHEST))[_REPORTED])
        seen = observation.copy()
        seen[_REPORTED] = self._on_the_way[0]
        return seen
