"""`isac_gym.signals`: the samples at every stage of a step, as NumPy arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.checks import check_count
from isac_gym.config import Config
from isac_gym.config.serial import ConfigLike, resolve_config
from isac_gym.numerics.lanes import WIDTH
from isac_gym.numerics.noise import NOTHING_KEPT
from isac_gym.numerics.random import Key
from isac_gym.numerics.tiles import Stack, unpack
from isac_gym.phy.coding.adaptation import Coder, build_coder
from isac_gym.phy.link import FRAME, sent_signal, serve
from isac_gym.phy.radar.detection import bin_sizes
from isac_gym.phy.radar.scan import Scan
from isac_gym.phy.radar.sensing import DWELL, SIGHTING, sense
from isac_gym.phy.receiver.receiver import Receiver
from isac_gym.phy.transceiver import Transceiver
from isac_gym.phy.transmitter import Transmitter, constellation
from isac_gym.scenario import BANDWIDTH
from isac_gym.scene import Records, Scene
from isac_gym.simulation.runs import build_cell
from isac_gym.simulation.simulator import beam_gains, simulator_for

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
    #: Targets, clutter and noise, in amplitude: (ranges, speeds), or with an array
    #: (elements, ranges, speeds).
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
    gains = beam_gains(config)
    transceiver = simulator_for(config).transceiver(scene, 0, 0, gains.link)
    snr = scene.snr[0] * gains.link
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
        transceiver.link_rate_hz(bandwidth_hz),
        0,
        scene.keys[0, 0],
        build_coder(transceiver.transmitter, config),
    )
    seen = probe_radar(transceiver, scene, config)
    image, (bin_m, bin_mps) = radar_maps(seen), bin_sizes(transceiver.radar, seen)
    *_, rows, columns = image.shape
    return Signals(
        **vars(link),
        user=user,
        radar_map=np.fft.fftshift(image if len(image) > 1 else image[0], axes=-1),
        ranges_m=np.arange(rows, dtype=np.float64) * bin_m,
        speeds_mps=(np.arange(columns) - columns // 2) * bin_mps,
    )


def radar_maps(seen: Scan) -> Samples:
    """(elements, range bins, Doppler bins), the last in FFT order."""
    groups = len(seen.point_map)
    return unpack(seen.maps.reshape(-1, groups, *seen.maps.shape[1:]), groups * WIDTH)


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
    coder: Coder | None = None,
) -> LinkSignals:
    """What `serve` does with these arguments, in which one user has a link."""
    frames, blocks = np.zeros(len(snr), FRAME), transmitter.blocks
    if coder is not None and not len(coder.codes):
        raise ValueError(
            "this waveform's frame is too small for any MCS, so it sends no coded data"
        )
    buffers = serve(transmitter, receiver, paths, snr, bandwidth_hz, fixed_bits, key, frames, coder)
    frame, groups = frames[snr.argmax()], len(buffers.bins)
    signal = sent_signal(transmitter, key, frame, coder)
    count, spacing = constellation(int(frame["bits"]))

    def points(levels: Stack) -> Samples:
        numbers = unpack(levels[:, : transmitter.symbols], blocks)[:, data_blocks(transmitter)]
        return (numbers - (count - 1) / 2 * (1 + 1j)) * spacing

    stages = signal.samples[:groups], buffers.received, buffers.bins, buffers.response[:groups]
    sent, received, bins, response = (unpack(stack, blocks) for stack in stages)
    return LinkSignals(
        points(signal.levels), sent, received, bins, response, points(buffers.positions)
    )


def probe_radar(transceiver: Transceiver, scene: Scene, config: Config) -> Scan:
    """The first dwell of the config's first waveform in the first cell."""
    gains, z, reflectors = beam_gains(config), scene.scenarios[0], scene.reflectors[0, 0]
    bits = simulator_for(config).serve(transceiver, scene, 0, gains.link)["bits"][0].copy()
    records = np.zeros(1, DWELL), np.zeros(len(bits), SIGHTING)
    cell = transceiver.radar_scenario(z), bits, reflectors, gains.echo, scene.keys[0, 0]
    return sense(transceiver.illuminator, transceiver.radar, *cell, NOTHING_KEPT, *records)
