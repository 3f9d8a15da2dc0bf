"""Each user's SNR and paths (eqs. 4, 6 and 10)."""

import cmath
import math

from isac_gym.cell.sampling import max_doppler_hz
from isac_gym.cell.state import ECHOES, JOINT, Site
from isac_gym.cell.tables import MAX_TAPS
from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.random import Key, fill_gaussian
from isac_gym.numerics.simd import GRAIN
from isac_gym.numerics.tiles import Stack, get
from isac_gym.scenario import SPEED_OF_LIGHT_MPS
from isac_gym.scene import FASTEST_USER, Record, Records

_MAST_M, _TERMINAL_M = 10.0, 1.5
#: TR 38.901, section 7.4.2: nothing blocks a user this near the mast.
_ALWAYS_CLEAR_M = 18.0
#: The share of a user's path loss that power control leaves, for about 4 dB of spread in SNR.
_UNCOMPENSATED = 0.33
_DELAY_SPREAD_SIGMA_DECADES = 0.15
#: Of all a joint user's echoes, relative to its data channel.
_ECHO_POWER = 0.01


@inline
def path_loss_db(
    distance_m: float, carrier_hz: float, line_of_sight: bool, shadowing: float
) -> float:
    """UMi street canyon, TR 38.901 Table 7.4.1-1. `distance_m` is along the ground."""
    height_m = _MAST_M - _TERMINAL_M
    d, f = math.log10(math.hypot(distance_m, height_m)), math.log10(carrier_hz / 1e9)
    breakpoint_m = 4 * (_MAST_M - 1) * (_TERMINAL_M - 1) * carrier_hz / SPEED_OF_LIGHT_MPS
    clear = 32.4 + 21 * d + 20 * f
    if distance_m > breakpoint_m:
        clear = 32.4 + 40 * d + 20 * f - 9.5 * math.log10(breakpoint_m**2 + height_m**2)
    if line_of_sight:
        return clear + 4 * shadowing
    return max(clear, 22.4 + 35.3 * d + 21.3 * f) + 7.82 * shadowing


@stage
def lay_paths(site: Site, cell: Record, users: Records, paths: Records) -> None:
    """Set each user's speed and SNR, and its paths' delays, Dopplers and mean powers."""
    for index in range(len(users)):
        user, own = users[index], paths[index]
        distance = math.hypot(user["x_m"], user["y_m"])
        # Users near the mast are likelier to see it.
        clear = user["obstruction"] * (0.5 + 0.75 * distance / site.radius_m) < cell["los_share"]
        clear |= distance <= _ALWAYS_CLEAR_M
        loss_db = path_loss_db(distance, site.carrier_hz, clear, user["shadowing"])
        user["line_of_sight"] = clear
        user["snr"] = 10 ** ((cell["power_db"] - _UNCOMPENSATED * loss_db) / 10)
        usual_mps = cell["traffic_speed_mps"] * site.relative_speeds[user["target"]]
        user["speed_mps"] = usual_mps * (1 + (FASTEST_USER - 1) * math.tanh(user["pace"]))
        spread_s = cell["delay_spread_s"] * 10 ** (_DELAY_SPREAD_SIGMA_DECADES * user["dispersion"])

        shift_hz = max_doppler_hz(site, user["speed_mps"])
        stir_hz = max_doppler_hz(site, cell["scatterer_speed_mps"])
        east, north, direct = math.cos(user["heading"]), math.sin(user["heading"]), approach(user)
        profile = site.profiles[user["line_of_sight"]]
        for tap in range(MAX_TAPS):
            path = own[tap]
            path["delay_s"], path["power"] = profile[0, tap] * spread_s, profile[1, tap]
            scattered = user["cosines"][tap] * east + user["sines"][tap] * north
            cosine = direct + cell["angular_spread"] * (scattered - direct)
            path["doppler_hz"] = shift_hz * cosine + stir_hz * user["stirring"][tap]
        if site.steady_first_tap[user["line_of_sight"]]:
            own[0]["doppler_hz"] = shift_hz * direct
        for echo in range(ECHOES):
            path = own[MAX_TAPS + echo]
            path["delay_s"] = user["echo_delays_s"][echo]
            path["doppler_hz"] = shift_hz * user["echo_cosines"][echo]
            path["power"] = _ECHO_POWER / ECHOES if user["service"] == JOINT else 0.0


@inline
def approach(user: Record) -> float:
    """The share of a user's speed that is towards the base station."""
    along = user["x_m"] * math.cos(user["heading"]) + user["y_m"] * math.sin(user["heading"])
    return -along / max(math.hypot(user["x_m"], user["y_m"]), 1e-9)


@stage
def fade(site: Site, users: Records, laid: Records, key: Key, draws: Stack, out: Records) -> None:
    """Copy the laid paths with fresh gains: Rayleigh, or a line-of-sight ray's random phase."""
    fill_gaussian(draws, draws.shape[1], key, 1.0)
    for user in range(len(users)):
        for index in range(laid.shape[1]):
            position = user * laid.shape[1] + index
            gain = complex(get(draws, position // GRAIN, position % GRAIN))
            if index == 0 and site.steady_first_tap[users[user]["line_of_sight"]]:
                gain = cmath.rect(1.0, cmath.phase(gain))
            out[user, index] = laid[user, index]
            out[user, index]["gain"] = gain * math.sqrt(laid[user, index]["power"])
