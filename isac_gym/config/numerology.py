"""A fixed subcarrier spacing: how a bandwidth is filled, and how much of it one link takes."""

from isac_gym.config.grid import Grid

RESOURCE_BLOCK, LEAST_SUBCARRIERS = 12, 24
#: NR's fullest carrier, 273 resource blocks of 30 kHz in 100 MHz.
_FULLEST = 0.983
#: Counts of resource blocks keep this many binary digits, so that there are few and their FFTs are
#: quick. What rounding drops is guard band: 64 blocks of 120 kHz in 100 MHz, where NR has 66.
_DIGITS = 4
#: What bounds the radar's transforms and its memory.
_MOST_SAMPLES, _MOST_FRAME_SAMPLES = 2**15, 2**19


def band_size(grid: Grid, spacing_hz: float, bandwidth_hz: float) -> tuple[int, int]:
    """The subcarriers in a band, and the samples in its block. Raises ValueError if none suit."""
    fitting = bandwidth_hz / spacing_hz
    if fitting < LEAST_SUBCARRIERS:
        raise ValueError(
            f"subcarrier_spacing_hz={spacing_hz:g} is too wide for a bandwidth_hz of "
            f"{bandwidth_hz:g}: {LEAST_SUBCARRIERS} subcarriers need "
            f"{LEAST_SUBCARRIERS * spacing_hz:g} Hz"
        )
    blocks = int(max(_FULLEST * fitting, LEAST_SUBCARRIERS) / RESOURCE_BLOCK)
    dropped = max(blocks.bit_length() - _DIGITS, 0)
    subcarriers = RESOURCE_BLOCK * (blocks >> dropped << dropped)
    samples = 1 << subcarriers.bit_length()
    if samples > (most := min(_MOST_SAMPLES, _MOST_FRAME_SAMPLES // grid.blocks)):
        raise ValueError(
            f"subcarrier_spacing_hz={spacing_hz:g} is too narrow for a bandwidth_hz of "
            f"{bandwidth_hz:g}: a block would have {samples} samples, and may have {most}"
        )
    return subcarriers, samples


def allocation(grid: Grid, subcarriers: int) -> int:
    """One link's subcarriers: the grid's if the band has them, or else 24, 48, 96 and so on."""
    if grid.occupied <= subcarriers:
        return grid.occupied
    return LEAST_SUBCARRIERS << ((subcarriers // LEAST_SUBCARRIERS).bit_length() - 1)
