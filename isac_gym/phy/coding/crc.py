"""The cyclic redundancy checks of TS 38.212, section 5.1."""

from itertools import accumulate

import numpy as np

from isac_gym.numerics.bytes import Memory
from isac_gym.numerics.jit import stage

CRC16, CRC24A, CRC24B = range(3)
LENGTHS = (16, 24, 24)
_GENERATORS = (0x11021, 0x1864CFB, 0x1800063)
_CHUNK = 1024


def _remainders(generator: int) -> list[int]:
    """x^i mod the generator, with i falling to 0."""
    steps = range(_CHUNK + 2 * max(LENGTHS))
    return [*accumulate(steps, lambda r, _: min(r << 1, r << 1 ^ generator), initial=1)][::-1]


_REMAINDERS = np.array([_remainders(generator) for generator in _GENERATORS], np.int32)


@stage
def checksum(crc: int, bits: Memory) -> int:
    """bits(x) x^L mod the generator, which is 0 for bits that end with their own checksum.

    It is linear, so each bit adds the remainder of its own power of x, and many add at once.
    """
    length, remainders, total = LENGTHS[crc], _REMAINDERS[crc], np.int32(0)
    for start in range(0, len(bits), _CHUNK):
        chunk = bits[start : start + _CHUNK]
        powers = remainders[len(remainders) - length - len(chunk) :]
        carried, total = total, np.int32(0)
        for i in range(length):
            total = np.int32(total ^ powers[i] & -(carried >> (length - 1 - i) & 1))
        for i in range(len(chunk)):
            total = np.int32(total ^ powers[i] & -np.int32(chunk[i]))
    return int(total)


@stage
def attach(crc: int, bits: Memory) -> None:
    """Fill the last bits with the checksum of the others."""
    length = LENGTHS[crc]
    total = checksum(crc, bits[: len(bits) - length])
    for i in range(length):
        bits[len(bits) - 1 - i] = total >> i & 1
