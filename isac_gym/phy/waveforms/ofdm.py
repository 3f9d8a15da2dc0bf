"""Orthogonal frequency-division multiplexing."""

from dataclasses import dataclass

from isac_gym.config import Grid
from isac_gym.phy.waveforms.built_in import BuiltIn
from isac_gym.phy.waveforms.frame import Frame
from isac_gym.phy.waveforms.pilots import comb


@dataclass(frozen=True, kw_only=True)
class OFDM(BuiltIn):
    """One symbol a bin (eq. 15). `comb=True` takes OTFS's pilot in place of pilot blocks."""

    comb: bool = False

    def frame(self, grid: Grid) -> Frame:
        if not self.comb:
            return Frame()
        pilot, shaping = comb(grid)
        return Frame(shaping=shaping, pilot=pilot)
