"""`isac_gym.signals`: the samples at every stage of a step, as NumPy arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.checks import check_count
from isac_gym.config.serial import ConfigLike, resolve_config
from isac_gym.numerics.lanes import WIDTH
from isac_gym.numerics.random import Key
from isac_gym.numerics.tiles import Stack, unpack
from isac_gym.phy.link import FRAME, data_key, serve
from isac_gym.phy.radar.sensing import DWELL, SIGHTING, Dwell, sense
from isac_gym.phy.receiver.receiver import Receiver
from isac_gym.phy.transceiver import Transceiver, build_transceiver
from isac_gym.phy.transmitter import Transmitter, constellation, transmit
from isac_gym.scenario import BANDWIDTH, SPEED_OF_LIGHT_MPS
from isac_gym.scene import CLUTTER, TARGET, Records, Scene
from isac_gym.simulation.runs import build_cell

Samples = NDArray[np.complex64]


@dataclass(frozen=True, eq=False)
class LinkSignals:
    """One frame of one link. The last axis is the block."""

    #: The constellation points, at unit mean power: (symbols, blocks that carry data).
    symbols: Samples
    #: What the base station sends, prefix first: (cp + samples, blocks).
    sent: Samples
    #: After the channel and the noise, without the prefix: (samples, blocks).
    received: Samples
    #: Their spectrum, and the response that the receiver takes the channel to have, from the lowest
    #: frequency: (occupied, blocks).
    bins: Samples
    response: Samples
    #: The unbiased estimates of `symbols`.
    equalised: Samples


@dataclass(frozen=True, eq=False)
class Signals(LinkSignals):
    """One data user's frame, and the radar's dwell."""

    user: int
    #: Targets, clutter and noise, in amplitude: (ranges, speeds).
    radar_map: Samples
    ranges_m: NDArray[np.float64]
    #: Towards the base station, in rising order.
    speeds_mps: NDArray[np.float64]


def signals(
    scenario: Any, waveform: Any, seed: int = 0, config: ConfigLike = None, user: int | None = None
) -> Signals:
    """The samples behind `simulate(scenario, seed, config)` for one waveform, in its first frame.

    `user` is an index into `Outcome.links`. By default it is the first user that has a link.

    >>> signals((0, 1, 0, 20, 50e-9, 300, 20e6, 10), "otfs").received.shape
    (128, 14)
    """
    config = resolve_config(config, waveforms=(waveform,))
    scene = build_cell(scenario, seed, config).scene
    transceiver, snr = build_transceiver(config.waveforms[0], config), scene.snr[0]
    linked = np.flatnonzero(snr).tolist()
    user = linked[0] if user is None else check_count("user", user, 0, len(snr) - 1)
    if user not in linked:
        raise ValueError(f"user {user} only senses, so it has no link; user {linked[0]} has one")
    bandwidth_hz, alone = scene.scenarios[0, BANDWIDTH], snr * (np.arange(len(snr)) == user)
    link = probe_link(
        transceiver.transmitter,
        transceiver.receiver,
        scene.paths[0, 0],
        alone,
        bandwidth_hz,
        0,
        scene.keys[0, 0],
    )
    seen = probe_radar(transceiver, scene)
    maps = seen.scan.maps
    image = np.fft.fftshift(unpack(maps[TARGET] + maps[CLUTTER], maps.shape[1] * WIDTH), axes=1)
    dopplers_hz = np.fft.fftshift(np.fft.fftfreq(image.shape[1], seen.pulse_interval_s))
    return Signals(
        **vars(link),
        user=user,
        radar_map=image,
        ranges_m=np.arange(len(image)) * SPEED_OF_LIGHT_MPS / (2 * bandwidth_hz),
        speeds_mps=dopplers_hz * transceiver.coverage.wavelength_m / 2,
    )


def data_blocks(transmitter: Transmitter) -> NDArray[np.bool_]:
    return unpack(transmitter.block_roles, transmitter.blocks)[0] != 0


def probe_link(
    transmitter: Transmitter,
    receiver: Receiver,
    paths: Records,
    snr: NDArray[np.float64],
    bandwidth_hz: float,
    fixed_bits: int,
    key: Key,
) -> LinkSignals:
    """What `serve` does with these arguments, in which one user has a link."""
    frames, blocks = np.zeros(len(snr), FRAME), transmitter.blocks
    buffers = serve(transmitter, receiver, paths, snr, bandwidth_hz, fixed_bits, key, frames)
    bits, groups = int(frames["bits"].max()), len(buffers.bins)
    signal, (count, spacing) = (
        transmit(transmitter, bits, data_key(key, bits), 0, 0),
        constellation(bits),
    )

    def points(levels: Stack) -> Samples:
        numbers = unpack(levels[:, : transmitter.symbols], blocks)[:, data_blocks(transmitter)]
        return (numbers - (count - 1) / 2 * (1 + 1j)) * spacing

    stages = signal.samples[:groups], buffers.received, buffers.bins, buffers.response[:groups]
    sent, received, bins, response = (unpack(stack, blocks) for stack in stages)
    return LinkSignals(
        points(signal.levels), sent, received, bins, response, points(buffers.positions)
    )


def probe_radar(transceiver: Transceiver, scene: Scene) -> Dwell:
    """The first dwell in the first cell."""
    transmitter, _, radar, coverage, _ = transceiver
    records = np.zeros(1, DWELL), np.zeros(scene.snr.shape[1], SIGHTING)
    cell = scene.scenarios[0], scene.snr[0], scene.reflectors[0, 0], scene.keys[0, 0]
    return sense(transmitter, radar, coverage, *cell, *records)
