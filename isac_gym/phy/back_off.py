"""The one rule that backs every waveform off, until its amplifier meets NR's limits."""

import math

import numpy as np

from isac_gym.numerics.jit import kernel
from isac_gym.numerics.random import split
from isac_gym.phy.amplifier import SMOOTHNESS, figures, with_rapp
from isac_gym.phy.layout import Layout
from isac_gym.phy.transmitter import EMISSION, Transmitter, transmit

#: TS 38.104: the least ACLR below and in FR2, and the most EVM from QPSK to 256-QAM.
_FR2_HZ, _FR1_ACLR_DB, _FR2_ACLR_DB = 24.25e9, 45.0, 28.0
EVM_LIMITS = (0.175, 0.125, 0.08, 0.035)
#: The rule searches these input back-offs, on this many samples of random frames.
_BACK_OFFS_DB, _TRIAL_SAMPLES = (-10.0, 30.0), 2**16


def aclr_limit_db(carrier_hz: float) -> float:
    return _FR2_ACLR_DB if carrier_hz >= _FR2_HZ else _FR1_ACLR_DB


def backed_off(layout: Layout, least_aclr_db: float, smoothness: int = SMOOTHNESS) -> Transmitter:
    """Each modulation gets the least back-off that meets the ACLR and EVM limits."""
    from scipy.optimize import brentq  # Slow to load, and only this option needs it.

    transmitter = with_rapp(layout, 0.0, smoothness)
    rapp = transmitter.amplifier
    frames = -(-_TRIAL_SAMPLES // (layout.grid.blocks * layout.grid.samples))
    saturating = rapp.drive[0]

    def margin_db(back_off_db: float, index: int) -> float:
        rapp.drive[index] = saturating * 10 ** (-back_off_db / 10)
        aclr_db, evm, _ = measure(transmitter, 2 * index + 2, frames, np.uint64(0))
        rapp.distortion[index] = evm**2
        return min(aclr_db - least_aclr_db, 20 * math.log10(EVM_LIMITS[index] / evm))

    for index in range(len(rapp.drive)):
        if margin_db(_BACK_OFFS_DB[0], index) < 0:
            margin_db(brentq(margin_db, *_BACK_OFFS_DB, args=(index,), xtol=0.01), index)
    return transmitter


@kernel
def measure(
    transmitter: Transmitter, bits: int, frames: int, key: np.uint64
) -> tuple[float, float, float]:
    """The `figures` of so many frames of random data."""
    emissions = np.empty(frames, EMISSION)
    for frame in range(frames):
        emissions[frame] = transmit(transmitter, bits, split(key, frame), 0, 0).emission[0]
    return figures(emissions)
