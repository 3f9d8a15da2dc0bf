"""Every metric of one waveform, for a batch of cells."""

import math

import numpy as np
from numpy.typing import NDArray

from isac_gym.metrics import METRICS
from isac_gym.numerics.jit import inline, kernel, stage
from isac_gym.numerics.random import Key, split
from isac_gym.phy.channel import RAY, whole_samples
from isac_gym.phy.costs import Costs, consumed_w, latency_s
from isac_gym.phy.link import Buffers, Receiver, new_buffers, receive
from isac_gym.phy.papr import papr_db
from isac_gym.phy.radar.sensing import dwell, sensing_metrics
from isac_gym.phy.receiver.timing import acquire
from isac_gym.phy.transceiver import Transceiver
from isac_gym.phy.transmitter import Transmitter, bits_for_snr, transmit
from isac_gym.scenario import BANDWIDTH
from isac_gym.scene import Records, Scene

(
    _BER,
    _SPECTRAL_EFFICIENCY,
    _THROUGHPUT,
    _RANGE_RESOLUTION,
    _VELOCITY_RESOLUTION,
    _SIDELOBE,
    _CLUTTER,
    _PAPR,
    _LATENCY,
    _ENERGY_EFFICIENCY,
    _OUTAGE,
    _SERVED_BER,
) = range(len(METRICS))
_DATA, _NOISE, _RADAR = range(3)


@kernel
def radar_key(key: Key, frame: int) -> Key:
    return split(split(key, frame), _RADAR)


@kernel
def measure(
    plan: Transceiver, scene: Scene, first: int, end: int, out: NDArray[np.float64]
) -> None:
    """Fill out[cell] with METRICS for each cell from `first` up to `end`."""
    transmitter = plan.transmitter
    buffers = new_buffers(transmitter, plan.receiver)
    _, frames, users, _ = scene.paths.shape
    for cell in range(first, end):
        scenario, snr, metrics = scene.scenarios[cell], scene.snr[cell], out[cell]
        bandwidth_hz = scenario[BANDWIDTH]
        links = np.zeros((users, 2))
        for index in range(len(metrics)):
            metrics[index] = 0.0
        for frame in range(frames):
            key = split(scene.keys[cell], frame)
            serve(
                transmitter,
                plan.receiver,
                scene.paths[cell, frame],
                snr,
                bandwidth_hz,
                0,
                key,
                buffers,
                links,
            )
            key = radar_key(scene.keys[cell], frame)
            seen = dwell(
                transmitter,
                plan.radar,
                plan.coverage,
                scenario,
                snr,
                scene.reflectors[cell, frame],
                key,
            )
            sensed = sensing_metrics(plan.radar, plan.coverage, seen, bandwidth_hz)
            for index in range(len(sensed)):
                metrics[_RANGE_RESOLUTION + index] += sensed[index] / frames
            metrics[_PAPR] += papr_db(seen.scan.powers) / frames
        _summarise_links(plan.costs, links, frames, snr, bandwidth_hz, metrics)


@kernel
def serve(
    transmitter: Transmitter,
    receiver: Receiver,
    paths: Records,
    snr: NDArray[np.float64],
    bandwidth_hz: float,
    fixed_bits: int,
    key: Key,
    buffers: Buffers,
    links: NDArray[np.float64],
) -> None:
    """Send a frame to each user of positive SNR, and add its BER and information to `links`.

    Users of one modulation share a transmit frame; each has its own channel and noise.
    `fixed_bits`, unless 0, replaces the modulation rule.
    """
    rays = np.empty(paths.shape[1], RAY)
    for bits in range(2, 7, 2):
        lead = -1
        for user in range(len(snr)):
            if _uses(transmitter, snr[user], fixed_bits, bits):
                longest = acquire(transmitter, paths[user], bandwidth_hz, rays).longest_delay
                lead = max(lead, whole_samples(longest))
        if lead < 0:
            continue
        signal = transmit(transmitter, bits, split(split(key, _DATA), bits), lead, 0)
        for user in range(len(snr)):
            if _uses(transmitter, snr[user], fixed_bits, bits):
                known = acquire(transmitter, paths[user], bandwidth_hz, rays)
                noise_key = split(split(key, _NOISE), user)
                ber, information = receive(
                    transmitter,
                    receiver,
                    signal,
                    bits,
                    rays[: known.rays],
                    known,
                    snr[user],
                    noise_key,
                    buffers,
                )
                links[user, 0] += ber
                links[user, 1] += information


@inline
def _uses(transmitter: Transmitter, snr: float, fixed_bits: int, bits: int) -> bool:
    return snr > 0 and bits == (fixed_bits if fixed_bits else bits_for_snr(transmitter, snr))


@stage
def _summarise_links(
    costs: Costs,
    links: NDArray[np.float64],
    frames: int,
    snr: NDArray[np.float64],
    bandwidth_hz: float,
    metrics: NDArray[np.float64],
) -> None:
    users = served = 0
    for level in snr:
        users += level > 0
    log_latency = 0.0
    for user in range(len(snr)):
        if snr[user] > 0:
            ber, efficiency = (
                links[user, 0] / frames,
                links[user, 1] / frames * costs.symbols_per_sample,
            )
            metrics[_BER] += ber / users
            metrics[_SPECTRAL_EFFICIENCY] += efficiency / users
            log_latency += math.log(
                latency_s(costs, bandwidth_hz, efficiency * bandwidth_hz / users)
            )
            if efficiency >= costs.min_rate_bps_per_hz:
                served += 1
                metrics[_SERVED_BER] += ber
    metrics[_SERVED_BER] = metrics[_SERVED_BER] / served if served else 0.5
    metrics[_OUTAGE] = 1 - served / users
    metrics[_THROUGHPUT] = metrics[_SPECTRAL_EFFICIENCY] * bandwidth_hz
    metrics[_LATENCY] = math.exp(log_latency / users)
    metrics[_ENERGY_EFFICIENCY] = metrics[_THROUGHPUT] / consumed_w(
        costs, bandwidth_hz, metrics[_PAPR]
    )
