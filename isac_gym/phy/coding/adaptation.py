"""Link adaptation: which MCS a user gets, from what it measured in the frame before.

The user takes each symbol's SINR, less a margin, and averages the information that a bitwise
decoder would get from each modulation. It asks for the MCS of most payload that this information
covers. This is the mutual-information effective SINR mapping, and every waveform has the same.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.config import Config
from isac_gym.numerics.functions import log2
from isac_gym.numerics.jit import stage
from isac_gym.numerics.lanes import WIDTH, load, maximum, minimum, nearest, real, store
from isac_gym.phy.coding.plan import CODE, plan_transport
from isac_gym.phy.coding.tables import MCS_TABLES
from isac_gym.phy.receiver.buffers import Buffers
from isac_gym.phy.transmitter import Transmitter, constellation, count_symbols
from isac_gym.scene import Records

#: The margin is the first, for the codes' distance from capacity, plus up to the second as the
#: channel changes within a frame. They give default cells about their best goodput, and a BLER near
#: NR's target of 10%.
_MARGIN_DB, _AGEING_DB = 1.5, 3.0
_LOWEST_DB, _STEP_DB, _STEPS = -20.0, 0.25, 220


class Coder(NamedTuple):
    #: A CODE for each MCS on offer. With only one, nothing is measured or chosen.
    codes: Records
    #: Bits a symbol, for QPSK to 256-QAM, at each step of the SINR.
    information: NDArray[np.float64]


def build_coder(transmitter: Transmitter, config: Config) -> Coder | None:
    """Offers each MCS of the config's table that the waveform can carry, which may be none."""
    if config.coding == "none":
        return None
    return _build_coder(
        count_symbols(transmitter), transmitter.max_bits_per_symbol, config.mcs_table
    )


@lru_cache(maxsize=256)
def _build_coder(symbols: int, most_bits: int, table: int) -> Coder:
    codes = []
    for mcs, scheme in enumerate(MCS_TABLES[table]):
        if scheme.bits <= most_bits and (code := plan_transport(symbols, scheme)) is not None:
            code["mcs"] = mcs
            codes.append(code)
    return Coder(np.array(codes, CODE), _information())


@cache
def _information() -> NDArray[np.float64]:
    """The capacity of bit-interleaved Gray QAM in Gaussian noise, by Gauss-Hermite quadrature."""
    noise, weights = np.polynomial.hermite.hermgauss(16)
    amplitudes = 10 ** ((_LOWEST_DB + _STEP_DB * np.arange(_STEPS)) / 20)
    curves = np.zeros((4, _STEPS))
    for depths, curve in enumerate(curves, 1):
        count, spacing = constellation(2 * depths)
        levels = np.arange(count)
        labels, gaps = levels ^ levels >> 1, (levels[:, None] - levels) * spacing
        # Axes: SINR, noise, sent level, supposed level.
        likelihoods = np.exp(
            -((np.multiply.outer(amplitudes, gaps)[:, None] + noise[:, None, None]) ** 2)
        )
        for depth in range(depths):
            agree = (labels[:, None] ^ labels) >> depth & 1 == 0
            shares = (likelihoods * agree).sum(axis=-1) / likelihoods.sum(axis=-1)
            curve += 2 * (1 + np.log2(shares).mean(axis=-1) @ weights / weights.sum())
    return curves


@stage
def choose_code(
    coder: Coder, transmitter: Transmitter, buffers: Buffers, misfit: float, turns: float
) -> int:
    """The number of a code on offer, or of the sturdiest if none is covered.

    The SINRs are the frame's `precision` over `misfit`, the factor by which it was too hopeful.
    `turns` is the user's Doppler spread times a frame's duration.
    """
    qpsk = qam16 = qam64 = qam256 = 0.0
    # sqrt(1 - correlation^2), for a Gaussian Doppler spectrum.
    change = np.sqrt(1 - np.exp(-((2 * np.pi * turns) ** 2)))
    margin_db = _MARGIN_DB + _AGEING_DB * change
    curves, steps = coder.information, buffers.scratch[0]
    for group in range(len(buffers.precision)):
        for row in range(transmitter.symbols):
            sinr = real(load(buffers.precision[group], row)) * (1 / misfit)
            db = log2(maximum(sinr, 1e-12)) * (10 * np.log10(2.0)) - margin_db
            store(
                steps, row, nearest(minimum(maximum((db - _LOWEST_DB) / _STEP_DB, 0.0), _STEPS - 1))
            )
        for lane in range(WIDTH):
            if transmitter.block_roles[group, 0, lane]:
                for row in range(transmitter.symbols):
                    step = np.uint32(steps[row, lane])
                    qpsk, qam16 = qpsk + curves[0, step], qam16 + curves[1, step]
                    qam64, qam256 = qam64 + curves[2, step], qam256 + curves[3, step]
    best, codes = 0, coder.codes
    for number, code in enumerate(codes):
        covered = (qpsk, qam16, qam64, qam256)[code["bits"] // 2 - 1] >= code["blocks"] * code["k"]
        if covered and code["payload"] > codes[best]["payload"]:
            best = number
    return best
