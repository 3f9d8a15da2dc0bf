"""Affine frequency-division multiplexing (Bemani, Ksairi and Kountouris, arXiv 2204.12798)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import diags_array

from isac_gym.checks import check_count
from isac_gym.config import Grid
from isac_gym.phy.waveforms.built_in import BuiltIn
from isac_gym.phy.waveforms.dft import dft_factors
from isac_gym.phy.waveforms.frame import Frame


@dataclass(frozen=True, kw_only=True)
class AFDM(BuiltIn):
    """The inverse discrete affine Fourier transform, over the M occupied bins.

    c1 = (2 `doppler_bins` + 1) / 2M keeps apart paths whose Doppler is up to `doppler_bins`
    subcarriers. With it and an even M, the chirp-periodic prefix is a cyclic one.
    """

    doppler_bins: int = 1

    def frame(self, grid: Grid) -> Frame:
        size = grid.occupied
        c1 = (2 * check_count("doppler_bins", self.doppler_bins, 0, size // 2) + 1) / (2 * size)
        c2 = 1 / (2 * np.pi * size)  # any small irrational number will do
        first, second = (
            diags_array(np.exp(2j * np.pi * c * np.arange(size) ** 2)) for c in (c2, c1)
        )
        to_time = [first, *dft_factors(size, inverse=True), second]
        return Frame(spreading=to_time + dft_factors(size))
