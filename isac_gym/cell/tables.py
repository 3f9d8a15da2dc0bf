"""Channel and target tables of 3GPP TR 38.901."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Section 7.7.2, as tabulated in Sionna 2.2.0: normalised delays, then powers in dB.
# fmt: off
_TDL = {
    "TDL-A": (
        (0.0, 0.3819, 0.4025, 0.5868, 0.461, 0.5375, 0.6708, 0.575, 0.7618, 1.5375, 1.8978,
         2.2242, 2.1718, 2.4942, 2.5119, 3.0582, 4.081, 4.4579, 4.5695, 4.7966, 5.0066, 5.3043,
         9.6586),
        (-13.4, 0.0, -2.2, -4.0, -6.0, -8.2, -9.9, -10.5, -7.5, -15.9, -6.6, -16.7, -12.4, -15.2,
         -10.8, -11.3, -12.7, -16.2, -18.3, -18.9, -16.6, -19.9, -29.7),
    ),
    "TDL-B": (
        (0.0, 0.1072, 0.2155, 0.2095, 0.287, 0.2986, 0.3752, 0.5055, 0.3681, 0.3697, 0.57, 0.5283,
         1.1021, 1.2756, 1.5474, 1.7842, 2.0169, 2.8294, 3.0219, 3.6187, 4.1067, 4.279, 4.7834),
        (0.0, -2.2, -4.0, -3.2, -9.8, -1.2, -3.4, -5.2, -7.6, -3.0, -8.9, -9.0, -4.8, -5.7, -7.5,
         -1.9, -7.6, -12.2, -9.8, -11.4, -14.9, -9.2, -11.3),
    ),
    "TDL-C": (
        (0.0, 0.2099, 0.2219, 0.2329, 0.2176, 0.6366, 0.6448, 0.656, 0.6584, 0.7935, 0.8213,
         0.9336, 1.2285, 1.3083, 2.1704, 2.7105, 4.2589, 4.6003, 5.4902, 5.6077, 6.3065, 6.6374,
         7.0427, 8.6523),
        (-4.4, -1.2, -3.5, -5.2, -2.5, 0.0, -2.2, -3.9, -7.4, -7.1, -10.7, -11.1, -5.1, -6.8,
         -8.7, -13.2, -13.9, -13.9, -15.8, -17.1, -16.0, -15.7, -21.6, -22.8),
    ),
    "TDL-D": (
        (0.0, 0.0, 0.035, 0.612, 1.363, 1.405, 1.804, 2.596, 1.775, 4.042, 7.937, 9.424, 9.708,
         12.525),
        (-0.2, -13.5, -18.8, -21.0, -22.8, -17.9, -20.1, -21.9, -22.9, -27.8, -23.6, -24.8, -30.0,
         -27.7),
    ),
    "TDL-E": (
        (0.0, 0.0, 0.5133, 0.544, 0.563, 0.544, 0.7112, 1.9092, 1.9293, 1.9589, 2.6426, 3.7136,
         5.4524, 12.0034, 20.6519),
        (-0.03, -22.03, -15.8, -18.1, -19.8, -22.9, -22.4, -18.6, -20.8, -22.6, -22.3, -25.6,
         -20.2, -29.8, -29.2),
    ),
    # Extended Vehicular A (TS 36.104, annex B.2), with its delays in nanoseconds.
    "EVA": (
        (0, 30, 150, 310, 370, 710, 1090, 1730, 2510),
        (0.0, -1.5, -1.4, -3.6, -0.6, -9.1, -7.0, -12.0, -16.9),
    ),
}
# fmt: on
#: The RMS spread of those delays.
EVA_DELAY_SPREAD_S = 356.65e-9
MAX_TAPS = max(len(delays) for delays, _ in _TDL.values())

#: Release 19, section 7.9.2.1: the radar cross-section's mean in dBsm and log-normal sigma in dB.
CROSS_SECTIONS = {
    "human": (-1.37, 3.94),
    "vehicle": (11.25, 3.41),
    "agv": (-4.25, 2.51),
    "small-uav": (-12.81, 3.74),
    "large-uav": (-5.85, 2.50),
}


class Profile(NamedTuple):
    #: In units of the RMS delay spread.
    delays: NDArray[np.float64]
    #: They sum to 1.
    powers: NDArray[np.float64]
    #: Whether the first tap is a line-of-sight ray, which does not fade.
    line_of_sight: bool


def tdl_profile(name: str) -> Profile:
    delays, powers_db = np.array(_TDL[name])
    powers = 10 ** (powers_db / 10)
    powers /= powers.sum()
    spread = np.sqrt(powers @ delays**2 - (powers @ delays) ** 2)
    return Profile(delays / spread, powers, name in ("TDL-D", "TDL-E"))
