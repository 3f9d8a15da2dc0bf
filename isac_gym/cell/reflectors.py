"""What the base station's radar sees (eq. 5): sensing and joint users, among static clutter."""

import cmath
import math

from isac_gym.cell.propagation import approach
from isac_gym.cell.sampling import max_doppler_hz, stream
from isac_gym.cell.state import COMMUNICATION, LAYOUT, Site
from isac_gym.cell.users import draw_range_m
from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.random import Key, normal, split, uniform
from isac_gym.scenario import SPEED_OF_LIGHT_MPS
from isac_gym.scene import ABSENT, CLUTTER, TARGET, Record, Records

#: A 1 m^2 echo from the reference range is this far below the cell's SNR. At 28 GHz, that is the
#: radar equation's loss (152 dB) less a street's without a line of sight (124 dB), to 2 dB.
ECHO_LOSS_DB, REFERENCE_RANGE_M = 30.0, 100.0
_CLUTTER_DBSM = 15.0


@inline
def _set(reflector: Record, range_m: float, bearing_rad: float, snr_db: float, key: Key) -> None:
    """The radar equation. `snr_db` is the cell's plus the cross-section in dBsm.

    Inside the reference range, a cosecant-squared elevation pattern offsets the fourth power.
    """
    snr_db -= ECHO_LOSS_DB + 40 * math.log10(max(range_m / REFERENCE_RANGE_M, 1.0))
    reflector["delay_s"], reflector["bearing_rad"] = 2 * range_m / SPEED_OF_LIGHT_MPS, bearing_rad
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
        mean_dbsm = site.cross_sections[user["target"], 0]
        sigma_db = site.cross_sections[user["target"], 1]
        # The offset gives the log-normal factor a mean of 1.
        dbsm = mean_dbsm + sigma_db * normal(own, 1) - math.log(10) / 20 * sigma_db**2
        out[index]["kind"] = TARGET
        out[index]["doppler_hz"] = 2 * max_doppler_hz(site, user["speed_mps"] * approach(user))
        x_m, y_m = user["x_m"], user["y_m"]
        _set(out[index], math.hypot(x_m, y_m), math.atan2(y_m, x_m), snr_db + dbsm, own)
    # The scatterers keep their places for the whole episode.
    places = split(stream(cell["seed"], 0, LAYOUT), 1)
    for index in range(len(users), len(out)):
        own, place = split(key, index), split(places, index - len(users))
        dbsm = _CLUTTER_DBSM + 10 * math.log10(-math.log(uniform(own, 1)))  # Rayleigh
        out[index]["kind"], out[index]["doppler_hz"] = CLUTTER, 0.0
        range_m, bearing_rad = draw_range_m(site, place, 0), 2 * math.pi * uniform(place, 1)
        _set(out[index], range_m, bearing_rad, snr_db + dbsm, own)
