"""Peak-to-average power of the samples that enter the amplifier."""

import math

import numpy as np

from isac_gym.numerics.jit import stage
from isac_gym.numerics.lanes import load, maximum, power, real, store
from isac_gym.numerics.tiles import Stack, get
from isac_gym.phy.transmitter import PHASES, Signal, Transmitter
from isac_gym.scene import Records

OVERSAMPLING = 4
#: The peak and the mean power of one block.
BLOCK_POWER = np.dtype([("peak", "f8"), ("mean", "f8")])
#: The reported PAPR is exceeded by this share of the blocks.
_EXCEEDED_BY = 0.1


@stage
def block_powers(transmitter: Transmitter, signal: Signal, scratch: Stack, out: Records) -> None:
    """Fill a BLOCK_POWER for each block. `scratch` needs two rows."""
    groups, size = len(signal.levels), transmitter.samples
    for group in range(groups):
        peak = total = real(0.0)
        for phase in range(0, PHASES, PHASES // OVERSAMPLING):
            tile = signal.intended[phase * groups + group]
            for n in range(signal.lead, signal.lead + size):
                level = power(load(tile, n))
                peak, total = maximum(peak, level), total + level
        store(scratch[group], 0, peak)
        store(scratch[group], 1, total * (1 / (OVERSAMPLING * size)))
    for block in range(transmitter.blocks):
        out[block]["peak"] = get(scratch, 0, block).real
        out[block]["mean"] = get(scratch, 1, block).real


@stage
def papr_db(powers: Records) -> float:
    """The peak that a tenth of the blocks exceed, over the mean of all."""
    mean, peak = 0.0, math.inf
    for block in powers:
        mean += block["mean"] / len(powers)
    # Repeated blocks, such as pilots, have equal peaks, and each of them counts.
    reached = 0
    while reached <= int(_EXCEEDED_BY * len(powers)):
        lower = 0.0
        for block in powers:
            if lower < block["peak"] < peak:
                lower = block["peak"]
        if not lower:
            break
        peak = lower
        for block in powers:
            reached += block["peak"] == peak
    return max(10 * math.log10(peak / mean), 0.0)
