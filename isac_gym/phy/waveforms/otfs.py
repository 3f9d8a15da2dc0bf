"""Orthogonal time-frequency space modulation."""

from dataclasses import dataclass

from isac_gym.config import Grid
from isac_gym.phy.waveforms.built_in import BuiltIn
from isac_gym.phy.waveforms.dft import dft_factors, dft_matrix
from isac_gym.phy.waveforms.frame import Frame


@dataclass(frozen=True, kw_only=True)
class OTFS(BuiltIn):
    """Delay-Doppler symbols, spread over the frame by the inverse symplectic DFT (eq. 18).

    Its data fill every block, so its pilot is always a comb, which needs no further guard.
    """

    def frame(self, grid: Grid) -> Frame:
        return Frame(
            spreading=dft_factors(grid.occupied), block_spreading=dft_matrix(grid.blocks).conj()
        )
