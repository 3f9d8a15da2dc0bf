"""The pilot that is spread over every block of a frame."""

import numpy as np

from isac_gym.config import Grid
from isac_gym.phy.waveforms.frame import Matrix, chirp


def comb(grid: Grid) -> tuple[Matrix, Matrix]:
    """Evenly spaced pilot bins with the energy and overhead of `grid.pilots` whole blocks.

    Returns the pilot's spectrum, and the shaping that puts data on the other bins.
    """
    teeth = int(np.ceil(grid.occupied * grid.pilots / grid.blocks))
    bins = ((np.arange(teeth) + 0.5) * grid.occupied / max(teeth, 1)).astype(int)
    pilot = np.zeros(grid.occupied, complex)
    pilot[bins] = chirp(teeth)
    return pilot, np.eye(grid.occupied)[:, pilot == 0]
