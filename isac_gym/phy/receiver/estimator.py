"""The channel's response in every bin and block: estimated from the pilots, or known.

A response is a stack of (occupied bins, blocks) for each order: the mean over the FFT window and,
if the equaliser wants them, the coefficients of u and u^2 - 1/12, for u from -1/2 to 1/2 across it.
"""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import inline, option, stage
from isac_gym.numerics.lanes import lane_sum, load, maximum, multiply_add, pair, power, real, store
from isac_gym.numerics.tiles import Stack, clear, mix_rows
from isac_gym.phy.channel import block_gains, delay_bins
from isac_gym.phy.receiver.buffers import Buffers
from isac_gym.phy.receiver.priors import Wiener, spread_index
from isac_gym.phy.receiver.timing import own_block_share
from isac_gym.phy.transmitter import PHASES, Transmitter
from isac_gym.scene import Record, Records

#: Modes this far below the noise would get no weight, so they are skipped.
_FAINT = 0.01


class Perfect(NamedTuple):
    """The receiver is told the true response."""

    told: bool = True


class Window(NamedTuple):
    """The delays in which a receiver takes the channel to lie."""

    #: The number of its length among the estimator's `windows`.
    length: int
    #: How many samples before delay 0 it starts, to take in rays that arrive early.
    early: int


@option
def learn_channel(
    estimator: Any, transmitter: Transmitter, rays: Records, known: Record, buffers: Buffers
) -> None:
    """Fill the `response` and the `noise`."""
    raise TypeError(f"{type(estimator).__name__} has no body of learn_channel")


@learn_channel.register(Perfect)
def _told(
    estimator: Perfect, transmitter: Transmitter, rays: Records, known: Record, buffers: Buffers
) -> None:
    true_response(transmitter, rays, buffers.response)
    for group in range(len(buffers.noise)):
        store(buffers.noise[group], 0, real(_floor(known, buffers)))


@learn_channel.register(Wiener)
def _estimated(
    estimator: Wiener, transmitter: Transmitter, rays: Records, known: Record, buffers: Buffers
) -> None:
    disturbance = known["noise"] + known["distortion"] + known["ici"]
    window, missed = choose_window(estimator.windows, rays, disturbance / estimator.pilot_energy)
    spread = known["doppler_spread"] * (transmitter.samples + transmitter.cp)
    estimate(estimator, window, spread, disturbance + missed, buffers)
    floor = _floor(known, buffers) + missed
    for group in range(len(buffers.noise)):
        store(buffers.noise[group], 0, maximum(real(load(buffers.noise[group], 0)), 0.0) + floor)


@inline
def _floor(known: Record, buffers: Buffers) -> float:
    """An equaliser that follows the channel within a block undoes the leak between carriers."""
    follows = len(buffers.response) > len(buffers.bins)
    return known["noise"] + known["distortion"] + (0.0 if follows else known["ici"])


@stage
def choose_window(
    windows: NDArray[np.float64], rays: Records, noise_per_sample: float
) -> tuple[Window, float]:
    """The window that best trades missed power for noise let in, and the power that it misses."""
    best, least, missed, earliest = Window(0, 0), math.inf, 0.0, 0
    for ray in rays:
        if ray["power"] > 0:
            earliest = min(earliest, ray["delay"])
    # It starts early by 0 or by one of the lengths. The widest come first, which prunes the rest.
    for choice in range(len(windows) - 1, -2, -1):
        early = math.ceil(windows[choice]) if choice >= 0 else 0
        before = math.ceil(windows[choice - 1]) if choice > 0 else 0
        if early and (before == early or before * PHASES >= -earliest):
            continue
        ahead = _power_beyond(rays, -1, early)
        for length in range(len(windows)):
            floor = ahead + noise_per_sample * windows[length]
            if floor >= least:
                break
            if windows[length] < early:
                continue
            behind = _power_beyond(rays, 1, windows[length] - early)
            if floor + behind < least:
                best, least, missed = Window(length, early), floor + behind, ahead + behind
    return best, missed


@inline
def _power_beyond(rays: Records, side: int, edge: float) -> float:
    beyond = 0.0
    for ray in rays:
        # A ray just past the window is still caught by its modes, in part.
        beyond += ray["power"] * min(max(side * ray["delay"] / PHASES - edge, 0.0), 1.0) ** 2
    return beyond


@stage
def estimate(
    priors: Wiener, window: Window, spread_per_block: float, noise: float, buffers: Buffers
) -> None:
    """H = R_hp (R_pp + noise I)^-1 y, from the received pilots y, mode by mode.

    The buffers' `noise` gets each block's mean square error.
    """
    bins, response, error, work = buffers.bins, buffers.response, buffers.noise, buffers.scratch
    groups = len(bins)
    orders = len(response) // groups
    spread, size = spread_index(spread_per_block), buffers.received.shape[1]
    eigenvalues, doppler_modes = priors.doppler_eigenvalues[spread], priors.doppler_modes[spread]
    first, end = priors.first_mode[window.length], priors.first_mode[window.length + 1]
    rank = 1
    while (
        first + rank < end
        and priors.delay_eigenvalues[first + rank] * eigenvalues[0] > _FAINT * noise
    ):
        rank += 1

    observed, filtered = work[:groups], work[groups:]
    for group in range(groups):
        received = bins[group]
        if window.early:
            # The priors' windows start at 0, so the pilots are delayed and the estimate advanced.
            received = filtered[0]
            delay_bins(bins[group], window.early / size, received)
        centring = priors.centring[window.length]
        for row in range(len(centring)):
            store(filtered[0], row, load(received, priors.pilot_bins[row]) * centring[row])
        analysis = priors.delay_analysis[first : first + rank, : len(centring)]
        mix_rows(analysis, filtered[0], observed[group])
        store(error[group], 0, pair(1.0, 0.0))
    for tile in range(len(response)):
        clear(filtered[tile][:rank])
    for mode in range(len(eigenvalues)):
        explained = 0.0
        for row in range(rank):
            strength = priors.delay_eigenvalues[first + row] * eigenvalues[mode]
            if strength < _FAINT * noise:
                break
            explained += priors.delay_powers[first + row] / (strength + noise)
            total = pair(0.0, 0.0)
            for group in range(groups):
                total = multiply_add(
                    total, load(observed[group], row), load(doppler_modes[0, group], mode)
                )
            weight = lane_sum(total) * np.float32(1 / (strength + noise))
            for order in range(orders):
                for group in range(groups):
                    tile = order * groups + group
                    shape = load(doppler_modes[1 + order, group], mode)
                    store(
                        filtered[tile], row, multiply_add(load(filtered[tile], row), shape, weight)
                    )
        for group in range(groups):
            known = power(load(doppler_modes[1, group], mode)) * explained
            store(error[group], 0, load(error[group], 0) - known)
    for tile in range(len(response)):
        mix_rows(priors.delay_synthesis[:, first : first + rank], filtered[tile], response[tile])
        middle = priors.middles[window.length]
        for row in range(len(middle)):
            store(response[tile], row, load(response[tile], row) * middle[row])
        if window.early:
            delay_bins(response[tile], -window.early / size, response[tile])


@inline
def _window_moment(order: int, x: float) -> complex:
    """The coefficient of that order of exp(2 j x u), from spherical Bessel functions."""
    if abs(x) < 0.01:
        return (complex(1 - x * x / 6), 2j * x, complex(-2 * x * x))[order]
    j0 = math.sin(x) / x
    j1 = (j0 - math.cos(x)) / x
    return (complex(j0), 6j * j1, complex(-30 * (3 * j1 / x - j0)))[order]


@stage
def true_response(transmitter: Transmitter, rays: Records, response: Stack) -> None:
    """Perfect knowledge: the response of the rays themselves."""
    size, groups, occupied = transmitter.samples, len(transmitter.block_roles), response.shape[1]
    clear(response)
    for ray in rays:
        angle = -2 * math.pi * ray["delay"] / (PHASES * size)
        lowest = cmath.rect(own_block_share(transmitter, ray["delay"]), -angle * (occupied // 2))
        turn = cmath.rect(1.0, angle)
        for tile in range(len(response)):
            gains = block_gains(ray, tile % groups, size + transmitter.cp, (size - 1) / 2)
            steering = lowest * _window_moment(tile // groups, math.pi * ray["doppler"] * size)
            for row in range(occupied):
                store(response[tile], row, multiply_add(load(response[tile], row), gains, steering))
                steering *= turn
