"""Orthogonal frequency-division multiplexing."""

from dataclasses import dataclass

from isac_gym.config import Grid
from isac_gym.phy.waveforms.built_in import BuiltIn
from isac_gym.phy.waveforms.frame import Frame


@dataclass(frozen=True, kw_only=True)
class OFDM(BuiltIn):
    """One symbol a bin (eq. 15)."""

    def frame(self, grid: Grid) -> Frame:
        return Frame()
