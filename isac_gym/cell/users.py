"""Users: where they start, how they move, and which service they ask for."""

import math

import numpy as np
from numpy.typing import NDArray

from isac_gym.cell.state import ECHOES, Site
from isac_gym.cell.tables import MAX_TAPS
from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.random import Key, normal, split, uniform
from isac_gym.scenario import SPEED_OF_LIGHT_MPS
from isac_gym.scene import Record, Records

_TURN_RATE_RAD_PER_S = 0.1
_MOTION_MEMORY_S = 3.0
#: TR 38.901's UMi decorrelation distances, without and with a line of sight.
_SHADOWING_M, _DISPERSION_M = (13.0, 10.0), (10.0, 7.0)
_LONGEST_ECHO_DETOUR_M = 30.0


@inline
def gauss_markov(value: float, elapsed: float, key: Key, position: int) -> float:
    """The next value of a unit-variance process, after `elapsed` correlation times."""
    memory = math.exp(-elapsed)
    return memory * value + math.sqrt(1 - memory**2) * normal(key, position)


@inline
def happens(site: Site, mean_wait_s: float, key: Key, position: int) -> bool:
    return uniform(key, position) > math.exp(-site.interval_s / mean_wait_s)


@inline
def draw_range_m(site: Site, key: Key, position: int) -> float:
    """Uniform over the cell's area."""
    return site.radius_m * math.sqrt(uniform(key, position))


@stage
def place(site: Site, user: Record, key: Key) -> None:
    """A new user, anywhere in the cell."""
    distance, bearing = draw_range_m(site, key, 0), 2 * math.pi * uniform(key, 1)
    user["x_m"], user["y_m"] = distance * math.cos(bearing), distance * math.sin(bearing)
    user["heading"] = 2 * math.pi * uniform(key, 2)
    user["turning"], user["pace"] = normal(key, 3), normal(key, 4)
    _surround(site, user, split(key, 5))


@stage
def _surround(site: Site, user: Record, key: Key) -> None:
    user["shadowing"], user["dispersion"] = normal(key, 0), normal(key, 1)
    user["obstruction"] = uniform(key, 2)
    # Fast kinds leave sooner, so drawing their replacements would fill the cell with slow ones.
    if not site.speed_by_target:
        user["target"] = int(uniform(key, 3) * len(site.cross_sections))
    taps, echoes = split(key, 4), split(key, 5)
    for tap in range(MAX_TAPS):
        angle = 2 * math.pi * uniform(taps, 2 * tap)
        user["cosines"][tap], user["sines"][tap] = math.cos(angle), math.sin(angle)
        user["stirring"][tap] = 2 * uniform(taps, 2 * tap + 1) - 1
    for echo in range(ECHOES):
        user["echo_delays_s"][echo] = (
            uniform(echoes, 2 * echo) * _LONGEST_ECHO_DETOUR_M / SPEED_OF_LIGHT_MPS
        )
        user["echo_cosines"][echo] = math.cos(2 * math.pi * uniform(echoes, 2 * echo + 1))


@stage
def move(site: Site, user: Record, key: Key) -> None:
    """One interval on. A user who leaves is replaced by one entering at the opposite edge."""
    travelled, elapsed = user["speed_mps"] * site.interval_s, site.interval_s / _MOTION_MEMORY_S
    user["x_m"] += travelled * math.cos(user["heading"])
    user["y_m"] += travelled * math.sin(user["heading"])
    user["heading"] += _TURN_RATE_RAD_PER_S * user["turning"] * site.interval_s
    user["turning"] = gauss_markov(user["turning"], elapsed, key, 0)
    user["pace"] = gauss_markov(user["pace"], elapsed, key, 1)
    clear = user["line_of_sight"]
    user["shadowing"] = gauss_markov(user["shadowing"], travelled / _SHADOWING_M[clear], key, 2)
    user["dispersion"] = gauss_markov(user["dispersion"], travelled / _DISPERSION_M[clear], key, 3)
    distance = math.hypot(user["x_m"], user["y_m"])
    if distance > site.radius_m:
        scale = (distance - site.radius_m) % (2 * site.radius_m) - site.radius_m
        user["x_m"] *= scale / distance
        user["y_m"] *= scale / distance
        _surround(site, user, split(key, 4))


@stage
def renew_call(site: Site, user: Record, demand: NDArray[np.float64], key: Key) -> None:
    if happens(site, site.call_s, key, 0):
        draw = uniform(key, 1)
        user["service"] = int(draw > demand[0]) + int(draw > demand[0] + demand[1])


@stage
def assign_services(users: Records, demand: NDArray[np.float64]) -> None:
    """Round the class sizes by largest remainder."""
    quotas = (demand[0] * len(users), demand[1] * len(users), demand[2] * len(users))
    spare = len(users) - int(quotas[0]) - int(quotas[1]) - int(quotas[2])
    user = 0
    for service in range(3):
        rank = 0
        for other in range(3):
            lead = quotas[other] % 1 - quotas[service] % 1
            rank += lead > 0 or (lead == 0 and other < service)
        for _ in range(int(quotas[service]) + (rank < spare)):
            users[user]["service"] = service
            user += 1
