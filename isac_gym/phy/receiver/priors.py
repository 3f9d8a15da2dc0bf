"""Tables for the two-dimensional Wiener channel estimator.

The receiver knows its long-term statistics, not its paths. It assumes delays spread evenly over a
window and a Laplacian Doppler spectrum, and picks the tabulated window and spread that suit it.
With such a separable prior the estimator is diagonal in the eigenvectors of the two axes.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import inline
from isac_gym.numerics.tiles import Stack, pack
from isac_gym.phy.layout import Layout

#: Tabulated RMS Doppler spreads, in turns a block, are LEAST_SPREAD * SPREAD_RATIO ** i.
LEAST_SPREAD, SPREAD_RATIO = 1e-4, 2**0.5
_SPREAD_COUNT = 28
_SPREADS = LEAST_SPREAD * SPREAD_RATIO ** np.arange(_SPREAD_COUNT)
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
    #: About a window's middle its modes are real, which halves the work. For each window: what
    #: takes the pilot's phase and that delay out of the pilot bins, and the delay in every bin.
    centring: NDArray[np.complex64]
    middles: NDArray[np.complex64]
    #: From the pilot bins to the modes, (modes, pilot bins).
    delay_analysis: NDArray[np.float32]
    #: From the modes to all bins: (occupied, modes).
    delay_synthesis: NDArray[np.float32]
    #: (spreads, pilot blocks), strongest first.
    doppler_eigenvalues: NDArray[np.float64]
    #: For each spread, stacks of (modes, blocks): the analysis, then the synthesis of the channel's
    #: mean, slope and curvature within a block.
    doppler_modes: Stack


def pilot_windows(layout: Layout) -> NDArray[np.float64]:
    """The windows that a receiver considers, in samples."""
    grid = layout.grid
    # Spaced pilots cannot tell apart delays beyond the inverse of their spacing, and paths later
    # than four prefixes are mostly interference.
    distinct = 0.9 * grid.samples * layout.is_pilot.sum() / grid.occupied
    return _WINDOWS[min(distinct, grid.samples / 2, max(4 * grid.cp, 16)) >= _WINDOWS]


@inline
def spread_index(spread_per_block: float) -> int:
    """The number of the nearest tabulated Doppler spread."""
    steps = math.log(max(spread_per_block / LEAST_SPREAD, 1.0)) / math.log(SPREAD_RATIO)
    return min(round(steps), _SPREAD_COUNT - 1)


def build_wiener(layout: Layout) -> Wiener:
    grid = layout.grid
    is_pilot = layout.is_pilot
    bins, pilot = layout.frequencies[is_pilot] + grid.occupied // 2, layout.weights[is_pilot]
    energy = float(np.sum(np.abs(np.outer(pilot, layout.pilot_phases)) ** 2))
    if not energy:
        raise ValueError('a frame without pilots needs csi="perfect"')
    windows = pilot_windows(layout)
    strengths, powers, analysis, synthesis = zip(
        *(_delay_modes(layout, bins, pilot, window) for window in windows), strict=True
    )
    (eigenvalues, modes), middles = doppler_modes(layout), steering(layout, windows / 2).T
    return Wiener(
        energy,
        bins,
        windows,
        np.cumsum([0, *map(len, powers)]),
        np.concatenate(strengths),
        np.concatenate(powers),
        np.ascontiguousarray((middles[:, bins] * pilot / np.abs(pilot)).conj(), np.complex64),
        np.ascontiguousarray(middles, np.complex64),
        np.ascontiguousarray(np.concatenate(analysis), np.float32),
        np.ascontiguousarray(np.hstack(synthesis), np.float32),
        eigenvalues,
        pack(modes),
    )


def steering(layout: Layout, delays: NDArray[np.float64]) -> NDArray[np.complex128]:
    """The response of the occupied bins to each delay in samples, (occupied, delays)."""
    frequencies = np.arange(layout.grid.occupied) - layout.grid.occupied // 2
    return np.exp(-2j * np.pi * np.outer(frequencies, delays) / layout.grid.samples)


def _delay_modes(
    layout: Layout, bins: NDArray[np.int64], pilot: NDArray[np.complex128], window: float
) -> tuple[NDArray[Any], ...]:
    delays = np.linspace(-window / 2, window / 2, int(1.5 * window) + 8)
    # The delays are symmetric, so cos + sin has the same covariance as the complex response.
    turning = steering(layout, delays) / np.sqrt(len(delays))
    responses = turning.real + turning.imag
    left, singular, right = np.linalg.svd(
        np.abs(pilot[:, None]) * responses[bins], full_matrices=False
    )
    kept = singular**2 > _SMALLEST_EIGENVALUE
    synthesis = responses @ right[kept].T * singular[kept]
    powers = np.mean(np.abs(synthesis) ** 2, axis=0)
    return singular[kept] ** 2, powers, left[:, kept].T, synthesis


def doppler_modes(layout: Layout) -> tuple[NDArray[np.float64], NDArray[np.complex128]]:
    """`Wiener.doppler_eigenvalues`, and `Wiener.doppler_modes` as (spreads, 4, modes, blocks)."""
    grid = layout.grid
    return _doppler_modes(tuple(layout.pilot_phases), grid.samples / (grid.samples + grid.cp) / 2)


@lru_cache(maxsize=16)
def _doppler_modes(
    phases: tuple[complex, ...], edge: float
) -> tuple[NDArray[np.float64], NDArray[np.complex128]]:
    pilots = np.flatnonzero(phases)
    lags, spreads = np.arange(len(phases)) - pilots[:, None], _SPREADS[:, None, None]
    early, centre, late = (
        1 / (1 + 2 * (np.pi * spreads * (lags + t)) ** 2) for t in (-edge, 0, edge)
    )
    eigenvalues, vectors = np.linalg.eigh(centre[..., pilots])
    modes = np.ascontiguousarray(vectors.swapaxes(1, 2)[:, ::-1])
    analysis = np.zeros(centre.shape, complex)
    analysis[..., pilots] = modes * np.conj(phases)[pilots]
    shapes = (centre, late - early, 2 * (early + late - 2 * centre))
    stacked = np.stack([analysis, *(modes @ shape for shape in shapes)], axis=1)
    return np.maximum(eigenvalues[:, ::-1], 0), stacked
