"""The one rule that picks every waveform's pilot pattern, from what a base station knows of a cell.

It sees the users' mean SNR, delay spread and Doppler spread, and never their fading. It only
chooses the frame: what that frame then achieves is simulated.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import kernel, stage
from isac_gym.phy.layout import Layout
from isac_gym.phy.receiver.priors import doppler_modes, pilot_windows, spread_index
from isac_gym.phy.receiver.timing import faintest_noticed, leak_between_carriers, moments
from isac_gym.phy.transmitter import qam_bits
from isac_gym.scene import Record, Records

PATTERN = np.dtype(
    [
        ("samples", "i8"),
        ("occupied", "i8"),
        ("cp", "i8"),
        ("max_bits_per_symbol", "i8"),
        ("symbols_per_sample", "f8"),
        # Where one occupied bin of one block has 1: a symbol's, and the pilot's in one block.
        ("symbol_energy", "f8"),
        ("pilot_energy", "f8"),
        ("pilot_blocks", "i8"),
        ("longest_window", "f8"),  # in samples
    ]
)
#: The prediction is no finer than this, so a pattern must beat the ones before it by as much.
_MARGIN = 1.01
#: The middle of each modulation's range: 6, 15 and 24 dB. The pattern is planned for these, so that
#: a weaker signal of the same modulation never gets a frame of lower PAPR, and a better score.
_TYPICAL_SNRS = (10**0.6, 10**1.5, 10**2.4)


def tabulate(layouts: Sequence[Layout]) -> tuple[Records, NDArray[np.float64]]:
    """A PATTERN for each layout, and its Doppler modes: (patterns, spreads, modes, 2).

    A mode has its eigenvalue, and its mean power in the blocks that carry data.
    """
    patterns, tables = np.zeros(len(layouts), PATTERN), []
    for index, layout in enumerate(layouts):
        grid, (eigenvalues, modes) = layout.grid, doppler_modes(layout)
        energies = np.abs(layout.weights) ** 2 * layout.in_band
        patterns[index] = (
            *(grid.samples, grid.occupied, grid.cp),
            layout.max_bits_per_symbol,
            layout.symbols_per_sample,
            energies[~layout.is_pilot].sum() / layout.symbols,
            energies[layout.is_pilot].sum(),
            eigenvalues.shape[1],
            pilot_windows(layout)[-1],
        )
        powers = np.mean(np.abs(modes[:, 1][..., layout.data_blocks]) ** 2, axis=-1)
        unused = [(0, 0), (0, grid.blocks - eigenvalues.shape[1]), (0, 0)]
        tables.append(np.pad(np.stack([eigenvalues, powers], axis=-1), unused))
    return patterns, np.array(tables)


@kernel
def choose_pattern(
    patterns: Records,
    modes: NDArray[np.float64],
    paths: Records,
    snr: NDArray[np.float64],
    bandwidth_hz: float,
) -> int:
    """The pattern that predicts the best rate for the users of positive `snr`, on their `paths`."""
    if not 0 < bandwidth_hz < math.inf:
        raise ValueError("the bandwidth must be positive")
    users, level, delay, doppler = 0, 0.0, 0.0, 0.0
    for user in range(len(snr)):
        if snr[user] > 0:
            _, spread_s, _, spread_hz = moments(
                paths[user], faintest_noticed(paths[user], snr[user])
            )
            users, level = users + 1, level + snr[user]
            delay, doppler = delay + spread_s * bandwidth_hz, doppler + spread_hz / bandwidth_hz
    if not users:
        return 0
    best, to_beat, typical = 0, 0.0, _TYPICAL_SNRS[qam_bits(level / users) // 2 - 1]
    for index in range(len(patterns)):
        rate = predicted_rate(
            patterns[index], modes[index], typical, delay / users, doppler / users
        )
        if rate > to_beat:
            best, to_beat = index, _MARGIN * rate
    return best


@stage
def predicted_rate(
    pattern: Record, modes: NDArray[np.float64], snr: float, delay: float, doppler: float
) -> float:
    """Bit/s/Hz, for an RMS `delay` spread in samples and a `doppler` spread in turns a sample.

    Power is taken to fall exponentially with delay, and the estimator's window to hold one equally
    strong mode for each delay that the band resolves.
    """
    size, delay, energy = pattern["samples"], max(delay, 1e-6), pattern["pilot_energy"]
    late = math.exp(-pattern["cp"] / delay) * min(2 * delay / size, 1.0)
    noise = 1 / snr + late + leak_between_carriers(doppler * size)
    # The window ends where a further sample would let in more noise than it catches power.
    window = delay * math.log(max(energy * pattern["pilot_blocks"] / (noise * delay), 1.0))
    window = min(window, pattern["longest_window"])
    missed = math.exp(-window / delay) if window else 0.0
    pilot_snr = energy / ((1 + window * pattern["occupied"] / size) * (noise + missed))
    known, own = 0.0, modes[spread_index(doppler * (size + pattern["cp"]))]
    for mode in range(pattern["pilot_blocks"]):
        known += (1 - missed) * own[mode, 1] / (own[mode, 0] + 1 / pilot_snr)
    sinr = known / (noise / pattern["symbol_energy"] + max(1 - known, 0.0))
    points = 1 << min(qam_bits(snr), pattern["max_bits_per_symbol"])
    # Shannon's rate, levelling off at what the constellation carries.
    return pattern["symbols_per_sample"] * math.log2((1 + sinr) / (1 + sinr / points))
