"""What the base station's radar sees (eq. 5): sensing and joint users, among static clutter."""

import cmath
import math

from isac_gym.cell.propagation import approach
from isac_gym.cell.sampling import max_doppler_hz
from isac_gym.cell.state import COMMUNICATION, Site
from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.random import Key, normal, split, uniform
from isac_gym.scenario import SPEED_OF_LIGHT_MPS
from isac_gym.scene import ABSENT, CLUTTER, TARGET, Record, Records

#: A 1 m^2 echo is this far below the cell's SNR, at any range: the elevation pattern is taken as
#: cosecant-squared, which offsets the fourth power of range for objects at one height.
_ECHO_LOSS_DB = 30.0
_CLUTTER_DBSM = 15.0


@inline
def _set(reflector: Record, range_m: float, doppler_hz: float, snr_db: float, key: Key) -> None:
    reflector["delay_s"], reflector["doppler_hz"] = 2 * range_m / SPEED_OF_LIGHT_MPS, doppler_hz
    reflector["gain"] = cmath.rect(10 ** (snr_db / 20), 2 * math.pi * uniform(key, 0))


@stage
def reflect(
    site: Site, cell: Record, users: Records, snr_db: float, key: Key, out: Records
) -> None:
    """One reflector for each user, then the clutter. With no target, the first user is a probe."""
    targets = 0
    for index in range(len(users) - 1, -1, -1):
        user, own = users[index], split(key, index)
        if user["service"] == COMMUNICATION and (index or targets):
            out[index]["kind"], out[index]["delay_s"], out[index]["doppler_hz"] = ABSENT, 0.0, 0.0
            continue
        targets += 1
        mean_dbsm, sigma_db = (
            site.cross_sections[user["target"], 0],
            site.cross_sections[user["target"], 1],
        )
        # The offset gives the log-normal factor a mean of 1.
        dbsm = mean_dbsm + sigma_db * normal(own, 1) - math.log(10) / 20 * sigma_db**2
        doppler_hz = 2 * max_doppler_hz(site, user["speed_mps"] * approach(user))
        out[index]["kind"] = TARGET
        _set(
            out[index],
            math.hypot(user["x_m"], user["y_m"]),
            doppler_hz,
            snr_db - _ECHO_LOSS_DB + dbsm,
            own,
        )
    for index in range(len(users), len(out)):
        own = split(key, index)
        dbsm = _CLUTTER_DBSM + 10 * math.log10(-math.log(uniform(own, 1)))  # Rayleigh
        out[index]["kind"] = CLUTTER
        _set(
            out[index],
            cell["clutter_ranges_m"][index - len(users)],
            0.0,
            snr_db - _ECHO_LOSS_DB + dbsm,
            own,
        )
