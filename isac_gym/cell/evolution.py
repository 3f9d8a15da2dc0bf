"""Starting a batch of cells, and moving them on by one interval."""

import math

import numpy as np
from numpy.typing import NDArray

from isac_gym.cell.descriptors import fit, observe
from isac_gym.cell.propagation import fade
from isac_gym.cell.reflectors import reflect
from isac_gym.cell.sampling import draw_demand, draw_field, max_doppler_hz, stream
from isac_gym.cell.state import (
    FADING,
    LAYOUT,
    MOTION,
    REFLECTION,
    SENSING,
    SIGNALS,
    TRAFFIC,
    Site,
)
from isac_gym.cell.users import (
    assign_services,
    gauss_markov,
    happens,
    move,
    place,
    renew_call,
)
from isac_gym.numerics.jit import allocating, kernel, stage
from isac_gym.numerics.random import Key, normal, split
from isac_gym.numerics.simd import GRAIN
from isac_gym.numerics.tiles import GRAIN_GROUPS, new_stack
from isac_gym.scenario import BANDWIDTH, DELAY_SPREAD, DOPPLER_SPREAD, FIELDS, HIGHEST, SNR, SPEED
from isac_gym.scene import Record, Records, Scene

_DEMAND_SHIFT_S, _GRANT_S = 4.0, 3.0
_ACCELERATION_MPS2, _ACCELERATION_MEMORY_S = 2.5, 4.0
#: Random walks, per square root of a second.
_POWER_DRIFT_DB, _DELAY_DRIFT = 1.0, 0.1
#: The Doppler ratio under scattering from all sides, and the share of users that see the mast as
#: the ratio nears 0.
_ISOTROPIC_RATIO, _MOST_LINE_OF_SIGHT = 0.5**0.5, 0.8
#: How an episode begins. `whole_users` rounds the scenario's demand to shares of the users.
START = np.dtype([("seed", "u8"), ("scenario", "f8", (len(FIELDS),)), ("whole_users", "i8")])


@kernel
def evolve(
    site: Site,
    cells: Records,
    users: Records,
    scene: Scene,
    chosen: NDArray[np.int64],
    starts: Records,
) -> None:
    """Bring each chosen cell to its next interval: with a START each, the first of an episode."""
    for order in range(len(chosen)):
        index = chosen[order]
        cell, own, z = cells[index], users[index], scene.scenarios[index]
        if len(starts):
            _start(site, cell, own, scene.paths[index, 0], starts[order], z)
        else:
            _advance(site, cell, own, scene.paths[index, 0], z)
        publish(site, cell, own, scene, index)


@allocating
def _start(
    site: Site, cell: Record, users: Records, paths: Records, start: Record, z: NDArray[np.float64]
) -> None:
    cell["seed"], cell["step"] = start["seed"], 0
    for field in range(len(z)):
        z[field] = cell["start"][field] = start["scenario"][field]
    key = stream(cell["seed"], 0, LAYOUT)
    cell["acceleration"] = normal(key, 0)
    for user in range(len(users)):
        users[user]["target"] = user % len(site.cross_sections)
        place(site, users[user], split(key, 2 + user))
    assign_services(users, z)
    shift_hz = _ISOTROPIC_RATIO * max_doppler_hz(site, z[SPEED])
    scattering = min(z[DOPPLER_SPREAD] / shift_hz, 1.0) if shift_hz > 0 else 0.5
    cell["los_share"] = _MOST_LINE_OF_SIGHT * (1 - scattering)
    fit(site, cell, users, paths, z)
    for service in range(3):
        cell["demand"][service] = z[service]
        if start["whole_users"]:
            count = 0
            for user in range(len(users)):
                count += users[user]["service"] == service
            z[service] = count / len(users)


@allocating
def _advance(
    site: Site, cell: Record, users: Records, paths: Records, z: NDArray[np.float64]
) -> None:
    cell["step"] += 1
    motion = stream(cell["seed"], cell["step"], MOTION)
    traffic = stream(cell["seed"], cell["step"], TRAFFIC)
    _drift(site, cell, split(traffic, 0))
    for user in range(len(users)):
        move(site, users[user], split(motion, user))
        renew_call(site, users[user], cell["demand"], split(traffic, 1 + user))
    observe(site, cell, users, paths, z)
    if _confine(site, cell, z):
        fit(site, cell, users, paths, z)


@stage
def _drift(site: Site, cell: Record, key: Key) -> None:
    if happens(site, _DEMAND_SHIFT_S, key, 0):
        draw_demand(split(key, 1), cell["demand"])
    if happens(site, _GRANT_S, key, 2):
        cell["bandwidth_hz"] = draw_field(site, BANDWIDTH, split(key, 3))
    elapsed = site.interval_s
    cell["acceleration"] = gauss_markov(
        cell["acceleration"], elapsed / _ACCELERATION_MEMORY_S, key, 4
    )
    cell["traffic_speed_mps"] += _ACCELERATION_MPS2 * cell["acceleration"] * elapsed
    if cell["traffic_speed_mps"] < 0:
        cell["traffic_speed_mps"], cell["acceleration"] = (
            -cell["traffic_speed_mps"],
            -cell["acceleration"],
        )
    cell["power_db"] += _POWER_DRIFT_DB * math.sqrt(elapsed) * normal(key, 5)
    cell["delay_spread_s"] *= math.exp(_DELAY_DRIFT * math.sqrt(elapsed) * normal(key, 6))


@stage
def _confine(site: Site, cell: Record, z: NDArray[np.float64]) -> bool:
    """Clip z to the config's ranges, widened to include the episode's start. True if it strayed."""
    first, strayed = cell["start"], False
    for field in (SNR, DELAY_SPREAD, SPEED):
        low = min(site.ranges[field, 0], first[field])
        high = max(site.ranges[field, 1], first[field])
        clipped = min(max(z[field], low), high)
        if clipped != z[field]:
            if field == SPEED:
                cell["acceleration"] = math.copysign(cell["acceleration"], clipped - z[field])
            z[field], strayed = clipped, True
    # The Doppler spread may exceed what the speed explains only as far as it did at the start.
    most = site.ranges[DOPPLER_SPREAD, 1]
    extra_hz = max(first[DOPPLER_SPREAD] - most * max_doppler_hz(site, first[SPEED]), 0.0)
    ceiling = min(most * max_doppler_hz(site, z[SPEED]) + extra_hz, HIGHEST[DOPPLER_SPREAD])
    if z[DOPPLER_SPREAD] > ceiling:
        z[DOPPLER_SPREAD], strayed = ceiling, True
    return strayed


@allocating
def publish(site: Site, cell: Record, users: Records, scene: Scene, index: int) -> None:
    """Draw this interval's fading and echoes. With no data user, the first user is a probe."""
    seed, step, paths = cell["seed"], cell["step"], scene.paths[index]
    links = 0
    for user in range(len(users) - 1, -1, -1):
        linked = users[user]["service"] != SENSING or not (user or links)
        scene.snr[index, user] = users[user]["snr"] if linked else 0.0
        links += linked
    draws = new_stack(GRAIN_GROUPS, paths[0].size // GRAIN + 1)
    for frame in range(len(paths)):
        scene.keys[index, frame] = split(stream(seed, step, SIGNALS), frame)
        fade(site, users, paths[0], split(stream(seed, step, FADING), frame), draws, paths[frame])
        key = split(stream(seed, step, REFLECTION), frame)
        reflect(site, cell, users, scene.scenarios[index, SNR], key, scene.reflectors[index, frame])
