"""Orthogonal time-frequency space modulation."""

from dataclasses import dataclass

from isac_gym.config import Grid
from isac_gym.phy.waveforms.built_in import BuiltIn
from isac_gym.phy.waveforms.frame import Frame, dft_factors, dft_matrix
from isac_gym.phy.waveforms.pilots import comb


@dataclass(frozen=True, kw_only=True)
class OTFS(BuiltIn):
    """Delay-Doppler symbols, spread over the frame by the inverse symplectic DFT (eq. 18).

    The pilot is spread too, over bins that the data leave free, so it needs no further guard.
    """

    def frame(self, grid: Grid) -> Frame:
        pilot, shaping = comb(grid)
        return Frame(
            shaping=shaping,
            spreading=dft_factors(shaping.shape[1]),
            block_spreading=dft_matrix(grid.blocks).conj(),
            pilot=pilot,
        )
