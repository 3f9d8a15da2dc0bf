"""Peak-to-average power of the transmitted samples."""

import math

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import stage
from isac_gym.numerics.lanes import load, maximum, pair, power, real, store
from isac_gym.numerics.tiles import Stack
from isac_gym.phy.transmitter import PHASES, Signal, Transmitter

OVERSAMPLING = 4
#: The reported PAPR is exceeded by this share of the blocks.
_EXCEEDED_BY = 0.1


@stage
def block_powers(transmitter: Transmitter, signal: Signal, out: Stack) -> None:
    """Row 0 of `out` gets each block's peak power, plus j times its mean power."""
    groups, size = len(signal.levels), transmitter.samples
    for group in range(groups):
        peak = total = real(0.0)
        for phase in range(0, PHASES, PHASES // OVERSAMPLING):
            tile = signal.samples[phase * groups + group]
            for n in range(signal.lead, signal.lead + size):
                level = power(load(tile, n))
                peak, total = maximum(peak, level), total + level
        store(out[group], 0, pair(peak, total * (1 / (OVERSAMPLING * size))))


@stage
def papr_db(powers: NDArray[np.complex128]) -> float:
    """From each block's peak + j mean: the peak that a tenth exceed, over the mean of all."""
    mean, peak = 0.0, math.inf
    for block in powers:
        mean += block.imag / len(powers)
    # Repeated blocks, such as pilots, have equal peaks, and each of them counts.
    reached = 0
    while reached <= int(_EXCEEDED_BY * len(powers)):
        lower = 0.0
        for block in powers:
            if lower < block.real < peak:
                lower = block.real
        if not lower:
            break
        peak = lower
        for block in powers:
            reached += block.real == peak
    return max(10 * math.log10(peak / mean), 0.0)
