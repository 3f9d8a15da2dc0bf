"""Single-carrier transmission."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from isac_gym.checks import check_number
from isac_gym.config import Grid
from isac_gym.phy.waveforms.built_in import BuiltIn
from isac_gym.phy.waveforms.dft import dft_factors
from isac_gym.phy.waveforms.frame import Frame


@dataclass(frozen=True, kw_only=True)
class SC(BuiltIn):
    """Root-raised-cosine pulses (eq. 22). The roll-off fits in the band, so it costs symbols."""

    rolloff: float = 0.22

    def frame(self, grid: Grid) -> Frame:
        rolloff = check_number("rolloff", self.rolloff, 0, 1)
        symbols = int(grid.occupied / (1 + rolloff) + 1e-9)
        rows = np.arange(grid.occupied)
        # Centred between two bins, as the occupied band is.
        offset = np.abs(rows - (grid.occupied - 1) / 2) / symbols
        into_edge = np.clip((offset - 0.5) / max(rolloff, 1e-9) + 0.5, 0, 1)
        places = rows, (rows - grid.occupied // 2) % symbols
        shaping = coo_array((np.cos(np.pi / 2 * into_edge), places), (grid.occupied, symbols))
        return Frame(shaping=shaping, spreading=dft_factors(symbols))


@dataclass(frozen=True, kw_only=True)
class DFTsOFDM(BuiltIn):
    """NR's name for single-carrier with no roll-off."""

    @classmethod
    def kind(cls) -> str:
        return "dft-s-ofdm"

    def frame(self, grid: Grid) -> Frame:
        return SC(rolloff=0).frame(grid)
