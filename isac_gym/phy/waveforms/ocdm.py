"""Orthogonal chirp-division multiplexing."""

from dataclasses import dataclass

from scipy.sparse import diags_array

from isac_gym.config import Grid
from isac_gym.phy.waveforms.built_in import BuiltIn
from isac_gym.phy.waveforms.dft import dft_factors
from isac_gym.phy.waveforms.frame import Frame, chirp


@dataclass(frozen=True, kw_only=True)
class OCDM(BuiltIn):
    """s = F^H C F x (eq. 17): each symbol rides a chirp across the occupied band."""

    def frame(self, grid: Grid) -> Frame:
        return Frame(
            shaping=diags_array(chirp(grid.occupied)), spreading=dft_factors(grid.occupied)
        )
