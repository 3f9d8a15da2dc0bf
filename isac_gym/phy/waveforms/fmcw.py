"""Frequency-modulated continuous wave."""

from dataclasses import dataclass

import numpy as np

from isac_gym.config import Grid
from isac_gym.phy.waveforms.built_in import BuiltIn
from isac_gym.phy.waveforms.frame import Frame

_OVERSAMPLING = 4


@dataclass(frozen=True, kw_only=True)
class FMCW(BuiltIn):
    """One chirp a block (eq. 20), sweeping the occupied band and carrying one QPSK symbol."""

    def frame(self, grid: Grid) -> Frame:
        # Generated at the oversampled rate, with its spectral tails: cutting them off, as
        # interpolation does, would ripple the constant envelope.
        time = np.arange(_OVERSAMPLING * grid.samples) / (_OVERSAMPLING * grid.samples) - 0.5
        spectrum = np.fft.fftshift(np.fft.fft(np.exp(1j * np.pi * grid.occupied * time**2)))
        return Frame(shaping=spectrum[:, None], max_bits_per_symbol=2)
