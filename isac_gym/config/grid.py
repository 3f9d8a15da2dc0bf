"""The time-frequency resources that every waveform is given."""

from copy import copy
from dataclasses import dataclass

from isac_gym.checks import check_count, settle

MAX_FRAME_SAMPLES = 2**17


@dataclass(frozen=True)
class Grid:
    """A frame is `blocks` blocks of `cp + samples` samples at a sample rate of B.

    `occupied` of a block's `samples` frequency bins may carry power. `pilots` is the least pilot
    overhead, in blocks a frame: more is sent where the cell needs it. A waveform variant may have
    its own `cp` and `pilots`.
    """

    samples: int = 128
    occupied: int = 112
    blocks: int = 14
    cp: int = 16
    pilots: int = 2

    def __post_init__(self) -> None:
        samples = check_count("samples", self.samples, 16, 4096)
        if samples & (samples - 1):
            raise ValueError(f"samples must be a power of two; got {samples}")
        occupied = check_count("occupied", self.occupied, 8, samples)
        if occupied % 2:
            raise ValueError(f"occupied must be even; got {occupied}")
        blocks = check_count("blocks", self.blocks, 2, min(256, MAX_FRAME_SAMPLES // samples))
        cp = check_count("cp", self.cp, 0, samples)
        pilots = check_count("pilots", self.pilots, 0, blocks // 2)
        settle(self, samples=samples, occupied=occupied, blocks=blocks, cp=cp, pilots=pilots)


def resized(grid: Grid, **sizes: int) -> Grid:
    """For a grid that is derived from a valid one, and need not keep to a link's limits."""
    settle(other := copy(grid), **sizes)
    return other
