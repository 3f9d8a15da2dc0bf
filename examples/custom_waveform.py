"""Bring your own waveform: orthogonal time sequency multiplexing (OTSM), in plain NumPy."""

import numpy as np
from scipy.linalg import hadamard

import isac_gym


class OTSM:
    """OTFS with a Walsh-Hadamard transform across the blocks, in place of the DFT.

    A waveform needs only a `name` and `frame(grid)`. It gets the same power, channel, receiver and
    radar as the others.
    """

    name = "otsm"

    def frame(self, grid):
        # The symbols span every block, so the pilot takes one bin in eight for the whole frame.
        is_pilot = np.arange(grid.occupied) % 8 == 4
        teeth = np.arange(is_pilot.sum())
        pilot = np.zeros(grid.occupied, complex)
        pilot[is_pilot] = np.exp(1j * np.pi * teeth**2 / len(teeth))
        return isac_gym.Frame(
            # Each block's symbols are a sequence in time, which a DFT puts on the free bins.
            spreading=isac_gym.dft_factors(grid.occupied - len(teeth)),
            shaping=np.eye(grid.occupied)[:, ~is_pilot],
            block_spreading=hadamard(grid.blocks) / np.sqrt(grid.blocks),
            pilot=pilot,
        )


if __name__ == "__main__":
    grid = isac_gym.Grid(blocks=16)  # A Hadamard matrix needs a power of two.
    for waveform in ("otfs", OTSM()):
        ber = isac_gym.measure_ber(waveform, snr_db=15, max_doppler_hz=1500, grid=grid, frames=200)
        print(f"BER of {getattr(waveform, 'name', waveform)}: {ber:.4f}")

    # It is now action 2 of gym.make("ISACWaveform-v0", config=config) too.
    config = isac_gym.Config(waveforms=("ofdm", "otfs", OTSM()), grid=grid)
    outcome = isac_gym.simulate((0.2, 0.5, 0.3, 18, 80e-9, 3000, 10e6, 50), config=config)
    for name, utility in zip(outcome.waveforms, outcome.utilities, strict=True):
        print(f"Utility of {name}: {utility:.3f}")
