"""The channels of a link-level simulation: the textbook's, or a user's own paths."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from isac_gym.cell import Cell
from isac_gym.cell.tables import EVA_DELAY_SPREAD_S, Profile, tdl_profile
from isac_gym.checks import check_choice, check_number, settle
from isac_gym.config.config import CHANNELS
from isac_gym.scenario import LIMITS
from isac_gym.scene import PATH, Records

#: Enough for each tap to have Jakes's Doppler spectrum.
RAYS_PER_TAP = 20
#: TR 38.901, section 7.7.2: the line-of-sight ray's share of the largest Doppler shift.
_LINE_OF_SIGHT_SHIFT = 0.7


@dataclass(frozen=True)
class Channel:
    """`profile` is "AWGN", flat "Rayleigh", "TDL-A" to "TDL-E" or "EVA". The mean gain is 1."""

    profile: str = "TDL-C"
    delay_spread_s: float = 100e-9
    max_doppler_hz: float = 0.0
    bandwidth_hz: float = 3.84e6
    whole_sample_delays: bool = False
    rays_per_tap: int = RAYS_PER_TAP

    def __post_init__(self) -> None:
        limits = LIMITS | {"max_doppler_hz": LIMITS["doppler_spread_hz"]}
        for name in ("delay_spread_s", "max_doppler_hz", "bandwidth_hz"):
            settle(self, **{name: check_number(name, getattr(self, name), *limits[name])})
        settle(self, profile=check_choice("channel", self.profile, ("AWGN", "Rayleigh", *CHANNELS)))

    @cached_property
    def _taps(self) -> Profile:
        if self.profile in CHANNELS:
            return tdl_profile(self.profile)
        return Profile(np.zeros(1), np.ones(1), line_of_sight=self.profile == "AWGN")

    def draw(self, generator: np.random.Generator, count: int, first: int = 0) -> Records:
        """Independent draws of the paths for `count` frames, (count, paths).

        A tap's rays have Gaussian gains and arrive from evenly spaced angles, turned at random.
        """
        taps, rays = self._taps, self.rays_per_tap if self.max_doppler_hz else 1
        delays_s = taps.delays * self.delay_spread_s
        if self.whole_sample_delays:
            delays_s = np.rint(delays_s * self.bandwidth_hz) / self.bandwidth_hz
        paths = np.empty((count, len(delays_s), rays), PATH)
        paths["delay_s"], paths["power"] = delays_s[:, None], taps.powers[:, None] / rays
        angles = 2 * np.pi * (np.arange(rays) + generator.random((count, len(delays_s), 1))) / rays
        paths["doppler_hz"] = self.max_doppler_hz * np.cos(angles)
        gains = generator.standard_normal((*paths.shape, 2)).view(complex)[..., 0]
        paths["gain"] = gains * np.sqrt(paths["power"] / 2)
        if taps.line_of_sight:
            paths["gain"][:, 0] = np.sqrt(taps.powers[0]) / rays
            paths["doppler_hz"][:, 0] = _LINE_OF_SIGHT_SHIFT * self.max_doppler_hz
        return paths.reshape(count, -1)


@dataclass(frozen=True)
class OwnPaths:
    """The paths of a `Cell`'s users, as given. Frames take the users in turn."""

    cell: Cell
    profile = "own paths"

    @property
    def bandwidth_hz(self) -> float:
        return self.cell.scenario.bandwidth_hz

    def draw(self, generator: np.random.Generator, count: int, first: int = 0) -> Records:
        """The paths of `count` frames, of which the first has the number `first`."""
        return self.cell.paths[np.arange(first, first + count) % len(self.cell.paths)]


def as_channel(channel: str | Cell, **settings: Any) -> Channel | OwnPaths:
    """`settings` are fields of `Channel`. Those that are None keep their defaults."""
    given = {name: value for name, value in settings.items() if value is not None}
    if not isinstance(channel, Cell):
        if Channel(channel).profile == "EVA":
            given.setdefault("delay_spread_s", EVA_DELAY_SPREAD_S)
        return Channel(channel, **given)
    if given:
        raise ValueError(f"a Cell has its own paths and bandwidth; leave out {', '.join(given)}")
    return OwnPaths(channel)
