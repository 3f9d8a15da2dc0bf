"""One user's link for one frame: channel, noise and the receiver that all waveforms share."""

from typing import NamedTuple

import numpy as np

from isac_gym.config import Config
from isac_gym.numerics.fft import fft
from isac_gym.numerics.jit import kernel, stage
from isac_gym.numerics.lanes import load, maximum, pair, real, store
from isac_gym.numerics.random import Key, fill_gaussian
from isac_gym.numerics.tiles import Stack, clear, new_stack
from isac_gym.phy.channel import propagate
from isac_gym.phy.layout import Layout
from isac_gym.phy.receiver.demapper import demap
from isac_gym.phy.receiver.equalizer import Despreader, build_despreader, despread, match
from isac_gym.phy.receiver.estimator import choose_window, estimate, true_response
from isac_gym.phy.receiver.lmmse import ORDERS, TapFit, build_tap_fit, equalise_in_time
from isac_gym.phy.receiver.priors import Priors, build_priors
from isac_gym.phy.receiver.timing import Statistics
from isac_gym.phy.transmitter import Signal, Transmitter
from isac_gym.scene import Records

#: float32 samples carry rounding noise near this level, whatever the SNR.
_LEAST_NOISE = 1e-10


class Receiver(NamedTuple):
    occupied: int
    perfect_csi: bool
    #: The pilots' energy in a frame, where one occupied bin of one block has 1.
    pilot_energy: float
    priors: Priors
    #: Empty for the one-tap equaliser.
    tap_fit: TapFit
    despreader: Despreader


class Buffers(NamedTuple):
    """One receiver's working memory. After `receive`, `values` holds the equalised symbols."""

    samples: Stack
    bins: Stack
    response: Stack
    noise: Stack
    values: Stack
    work: Stack


def build_receiver(layout: Layout, config: Config) -> Receiver:
    perfect_csi = config.csi == "perfect"
    pilot = layout.weights[(layout.sources == layout.symbols) & layout.in_band]
    pilot_energy = float(np.sum(np.abs(np.outer(pilot, layout.pilot_phases)) ** 2))
    if not (perfect_csi or pilot_energy):
        raise ValueError('a frame without pilots needs csi="perfect"')
    priors = build_priors(layout, perfect_csi)
    tap_fit = build_tap_fit(layout, priors.windows[: None if config.equalizer == "lmmse" else 0])
    despreader = build_despreader(layout)
    return Receiver(layout.grid.occupied, perfect_csi, pilot_energy, priors, tap_fit, despreader)


@kernel
def new_buffers(transmitter: Transmitter, receiver: Receiver) -> Buffers:
    groups, size, occupied = len(transmitter.block_roles), transmitter.samples, receiver.occupied
    orders = ORDERS if receiver.tap_fit.matrix.size else 1
    return Buffers(
        new_stack(groups, size),
        new_stack(groups, occupied),
        new_stack(orders * groups, occupied),
        new_stack(groups, 1),
        new_stack(groups, occupied),
        new_stack((1 + orders) * groups, size),
    )


@kernel
def receive(
    transmitter: Transmitter,
    receiver: Receiver,
    signal: Signal,
    bits: int,
    rays: Records,
    statistics: Statistics,
    snr: float,
    key: Key,
    buffers: Buffers,
) -> tuple[float, float]:
    """Send `signal` over `rays`. Returns the BER, and the information in bits a symbol."""
    size, groups = transmitter.samples, len(buffers.samples)
    fill_gaussian(buffers.samples, key, 1 / snr)
    propagate(signal, rays, float(size + transmitter.cp), buffers.samples, size)
    _to_bins(transmitter, buffers)
    window = _learn_channel(transmitter, receiver, rays, statistics, snr, buffers)
    matched, strength = buffers.work[:groups], buffers.work[groups : 2 * groups]
    fit = receiver.tap_fit
    for group in range(groups):
        noise = buffers.noise[group]
        if fit.matrix.size:
            taps = fit.matrix[fit.first_tap[window] : fit.first_tap[window + 1]]
            equalise_in_time(
                taps,
                buffers.response,
                group,
                buffers.samples[group],
                noise,
                transmitter.twiddles,
                matched[group],
                strength[group],
            )
        else:
            match(
                buffers.response[group], buffers.bins[group], noise, matched[group], strength[group]
            )
    despread(receiver.despreader, matched, strength, buffers.values, buffers.bins)
    return demap(transmitter, bits, signal.levels, buffers.values, buffers.bins)


@stage
def _to_bins(transmitter: Transmitter, buffers: Buffers) -> None:
    size, occupied, spectrum = transmitter.samples, buffers.bins.shape[1], buffers.work[0]
    scale = size**-0.5
    for group in range(len(buffers.samples)):
        fft(buffers.samples[group], spectrum, size, transmitter.twiddles, False)
        for row in range(occupied):
            store(
                buffers.bins[group], row, load(spectrum, (row - occupied // 2) & (size - 1)) * scale
            )


@stage
def _learn_channel(
    transmitter: Transmitter,
    receiver: Receiver,
    rays: Records,
    statistics: Statistics,
    snr: float,
    buffers: Buffers,
) -> int:
    """Fill in the response, and all that the equaliser must treat as noise. Returns the window."""
    in_time = receiver.tap_fit.matrix.size > 0
    noise = 1 / snr + statistics.isi + _LEAST_NOISE
    disturbance = noise + statistics.ici
    if receiver.perfect_csi:
        window, missed = choose_window(receiver.priors.windows, rays, 0.0)
        missed *= in_time
        true_response(transmitter, rays, buffers.response)
        clear(buffers.noise)
    else:
        window, missed = choose_window(
            receiver.priors.windows, rays, disturbance / receiver.pilot_energy
        )
        spread = statistics.doppler_spread * (transmitter.samples + transmitter.cp)
        estimate(
            receiver.priors,
            buffers.bins,
            window,
            spread,
            disturbance + missed,
            buffers.response,
            buffers.noise,
            buffers.work,
        )
    floor = (noise if in_time else disturbance) + missed
    for group in range(len(buffers.noise)):
        error = maximum(real(load(buffers.noise[group], 0)), 0.0)
        store(buffers.noise[group], 0, pair(error + floor, 0.0))
    return window
