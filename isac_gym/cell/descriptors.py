"""From a cell to its scenario vector z (eqs. 7 to 11), and from z back to a cell."""

import math

import numpy as np
from numpy.typing import NDArray

from isac_gym.cell.propagation import lay_paths
from isac_gym.cell.state import Site
from isac_gym.cell.tables import MAX_TAPS
from isac_gym.numerics.jit import allocating, stage
from isac_gym.scenario import (
    BANDWIDTH,
    DELAY_SPREAD,
    DOPPLER_SPREAD,
    SNR,
    SPEED,
    SPEED_OF_LIGHT_MPS,
)
from isac_gym.scene import Record, Records, mean_and_spread


@stage
def describe(
    users: Records, paths: Records, taps: int, bandwidth_hz: float, z: NDArray[np.float64]
) -> None:
    """Fill z from the users and the first `taps` of their paths, weighted by mean power."""
    for field in range(len(z)):
        z[field] = 0.0
    for index in range(len(users)):
        own = paths[index][:taps]
        z[users[index]["service"]] += 1
        z[SNR] += users[index]["snr"]
        z[DELAY_SPREAD] += mean_and_spread(own["delay_s"], own["power"], 0.0)[1]
        z[DOPPLER_SPREAD] += mean_and_spread(own["doppler_hz"], own["power"], 0.0)[1]
        z[SPEED] += users[index]["speed_mps"]
    for field in range(len(z)):
        z[field] /= len(users)
    z[SNR], z[BANDWIDTH] = 10 * math.log10(z[SNR]), bandwidth_hz


@stage
def observe(
    site: Site, cell: Record, users: Records, paths: Records, z: NDArray[np.float64]
) -> None:
    """Lay the cell's paths and describe it."""
    lay_paths(site, cell, users, paths)
    describe(users, paths, MAX_TAPS, cell["bandwidth_hz"], z)


@allocating
def fit(
    site: Site, cell: Record, users: Records, paths: Records, wanted: NDArray[np.float64]
) -> None:
    """Set the cell's scales so that its SNR, spreads, bandwidth and speed are those wanted.

    Less Doppler spread than the speed gives means a narrower angular spread; more means that the
    scatterers move too.
    """
    z = np.empty(len(wanted))
    cell["power_db"], cell["delay_spread_s"], cell["traffic_speed_mps"] = 0.0, 1.0, 1.0
    cell["angular_spread"], cell["scatterer_speed_mps"] = 1.0, 0.0
    cell["bandwidth_hz"] = wanted[BANDWIDTH]
    observe(site, cell, users, paths, z)
    cell["power_db"] = wanted[SNR] - z[SNR]
    cell["delay_spread_s"] = wanted[DELAY_SPREAD] / z[DELAY_SPREAD]
    cell["traffic_speed_mps"] = wanted[SPEED] / z[SPEED]
    natural_hz, wanted_hz = z[DOPPLER_SPREAD] * cell["traffic_speed_mps"], wanted[DOPPLER_SPREAD]
    if wanted_hz < natural_hz:
        cell["angular_spread"] = wanted_hz / natural_hz
    elif wanted_hz > natural_hz:
        # The spread is convex in the scatterers' speed, so secants from above close in on it.
        speed = 200 * wanted_hz * SPEED_OF_LIGHT_MPS / site.carrier_hz
        last_speed = last_excess = 0.0
        for attempt in range(40):
            cell["scatterer_speed_mps"] = speed
            observe(site, cell, users, paths, z)
            excess = z[DOPPLER_SPREAD] - wanted_hz
            if abs(excess) <= 1e-10 * wanted_hz or (attempt and excess == last_excess):
                return
            step = excess * (speed - last_speed) / (excess - last_excess) if attempt else speed / 2
            last_speed, last_excess, speed = speed, excess, speed - step
    lay_paths(site, cell, users, paths)
