"""Tables for the two-dimensional Wiener channel estimator.

The receiver knows its long-term statistics, not its paths. It assumes delays spread evenly over a
window and a Laplacian Doppler spectrum, and picks the tabulated window and spread that suit it.
With such a separable prior the estimator is diagonal in the eigenvectors of the two axes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.tiles import Stack, pack
from isac_gym.phy.layout import Layout

#: Tabulated RMS Doppler spreads, in turns a block, are LEAST_SPREAD * SPREAD_RATIO ** i.
LEAST_SPREAD, SPREAD_RATIO = 1e-4, 2**0.5
_SPREADS = LEAST_SPREAD * SPREAD_RATIO ** np.arange(28)
_WINDOWS = np.array(
    [0.125, 0.5, 1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 20, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512]
)
_SMALLEST_EIGENVALUE = 1e-7


class Wiener(NamedTuple):
    #: The pilots' energy in a frame, where one occupied bin of one block has 1.
    pilot_energy: float
    #: The occupied bins that carry the pilot.
    pilot_bins: NDArray[np.int64]
    #: The longest delay of each window, in samples. Window w has the modes in the range
    #: first_mode[w] to first_mode[w + 1], strongest first.
    windows: NDArray[np.float64]
    first_mode: NDArray[np.int64]
    #: Each delay mode's eigenvalue, and the mean power of its response.
    delay_eigenvalues: NDArray[np.float64]
    delay_powers: NDArray[np.float64]
    #: From the pilot bins to the modes, (modes, pilot bins).
    delay_analysis: NDArray[np.complex64]
    #: From the modes to all bins: (occupied, modes).
    delay_synthesis: NDArray[np.complex64]
    #: (spreads, pilot blocks), strongest first.
    doppler_eigenvalues: NDArray[np.float64]
    #: For each spread, stacks of (modes, blocks): the analysis, then the synthesis of the channel's
    #: mean, slope and curvature within a block.
    doppler_modes: Stack


def delay_windows(layout: Layout, longest: float = np.inf) -> NDArray[np.float64]:
    """The windows that a receiver considers, in samples."""
    # Paths later than four prefixes are mostly interference.
    longest = min(longest, layout.grid.samples / 2, max(4 * layout.grid.cp, 16))
    return _WINDOWS[longest >= _WINDOWS]


def build_wiener(layout: Layout) -> Wiener:
    grid = layout.grid
    is_pilot = (layout.sources == layout.symbols) & layout.in_band
    bins, pilot = layout.frequencies[is_pilot] + grid.occupied // 2, layout.weights[is_pilot]
    energy = float(np.sum(np.abs(np.outer(pilot, layout.pilot_phases)) ** 2))
    if not energy:
        raise ValueError('a frame without pilots needs csi="perfect"')
    # Spaced pilots cannot tell apart delays beyond the inverse of their spacing.
    windows = delay_windows(layout, 0.9 * grid.samples * len(bins) / grid.occupied)
    strengths, powers, analysis, synthesis = zip(
        *(_delay_modes(layout, bins, pilot, window) for window in windows), strict=True
    )
    eigenvalues, doppler_modes = zip(*(_doppler_modes(layout, s) for s in _SPREADS), strict=True)
    return Wiener(
        energy,
        bins,
        windows,
        np.cumsum([0, *map(len, powers)]),
        np.concatenate(strengths),
        np.concatenate(powers),
        np.ascontiguousarray(np.concatenate(analysis), np.complex64),
        np.ascontiguousarray(np.hstack(synthesis), np.complex64),
        np.array(eigenvalues),
        pack(np.array(doppler_modes)),
    )


def steering(layout: Layout, delays: NDArray[np.float64]) -> NDArray[np.complex128]:
    """The response of the occupied bins to each delay in samples, (occupied, delays)."""
    frequencies = np.arange(layout.grid.occupied) - layout.grid.occupied // 2
    return np.exp(-2j * np.pi * np.outer(frequencies, delays) / layout.grid.samples)


def _delay_modes(
    layout: Layout, bins: NDArray[np.int64], pilot: NDArray[np.complex128], window: float
) -> tuple[NDArray[Any], ...]:
    delays = np.linspace(0, window, int(1.5 * window) + 8)
    responses = steering(layout, delays) / np.sqrt(len(delays))
    left, singular, right = np.linalg.svd(pilot[:, None] * responses[bins], full_matrices=False)
    kept = singular**2 > _SMALLEST_EIGENVALUE
    synthesis = responses @ right[kept].conj().T * singular[kept]
    powers = np.mean(np.abs(synthesis) ** 2, axis=0)
    return singular[kept] ** 2, powers, left[:, kept].conj().T, synthesis


def _doppler_modes(
    layout: Layout, spread: float
) -> tuple[NDArray[np.float64], NDArray[np.complex128]]:
    grid = layout.grid
    pilots = np.flatnonzero(layout.pilot_phases)
    lags = np.arange(grid.blocks) - pilots[:, None]
    edge = grid.samples / (grid.samples + grid.cp) / 2
    early, centre, late = (
        1 / (1 + 2 * (np.pi * spread * (lags + t)) ** 2) for t in (-edge, 0, edge)
    )
    eigenvalues, vectors = np.linalg.eigh(centre[:, pilots])
    modes = vectors.T[::-1]
    analysis = np.zeros(lags.shape, complex)
    analysis[:, pilots] = modes * layout.pilot_phases[pilots].conj()
    shapes = (centre, late - early, 2 * (early + late - 2 * centre))
    return np.maximum(eigenvalues[::-1], 0), np.array([analysis, *(modes @ s for s in shapes)])
