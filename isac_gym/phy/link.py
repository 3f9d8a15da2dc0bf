"""Each data user's link for one frame: transmitter, channel, noise, receiver and demapper."""

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import inline, kernel
from isac_gym.numerics.random import Key, fill_gaussian, split
from isac_gym.phy.channel import RAY, propagate, whole_samples
from isac_gym.phy.receiver.buffers import Buffers, new_buffers
from isac_gym.phy.receiver.demapper import demap
from isac_gym.phy.receiver.receiver import Receiver, receive
from isac_gym.phy.receiver.timing import STATISTICS, acquire
from isac_gym.phy.transmitter import Transmitter, bits_for_snr, transmit
from isac_gym.scene import DATA_STREAM, NOISE_STREAM, Records

#: What one frame did for one user. `bits` and `information` count bits a symbol.
FRAME = np.dtype([("bits", "f8"), ("ber", "f8"), ("information", "f8")])


@inline
def data_key(key: Key, bits: int) -> Key:
    """Seeds the data of the users of one modulation."""
    return split(split(key, DATA_STREAM), bits)


@kernel
def serve(
    transmitter: Transmitter,
    receiver: Receiver,
    paths: Records,
    snr: NDArray[np.float64],
    bandwidth_hz: float,
    fixed_bits: int,
    key: Key,
    frames: Records,
) -> Buffers:
    """Send a frame to each user of positive `snr` over its `paths`, and fill its FRAME record.

    Users of one modulation share a transmit frame; each has its own channel and noise. Unless it is
    0, `fixed_bits` replaces the modulation rule. Returns the buffers of the last user served.
    """
    size, period = transmitter.samples, float(transmitter.samples + transmitter.cp)
    if receiver.identity != transmitter.identity or not 0 < bandwidth_hz < np.inf:
        raise ValueError("the receiver must be the transmitter's own, and the bandwidth positive")
    groups = len(transmitter.block_roles)
    buffers = new_buffers(groups, size, receiver.occupied, receiver.equalizer.orders)
    rays, known = np.empty(paths.shape, RAY), np.empty(len(snr), STATISTICS)
    for user in range(len(snr)):
        frames[user]["bits"] = 0
        if snr[user] > 0:
            frames[user]["bits"] = fixed_bits or bits_for_snr(transmitter, snr[user])
            acquire(transmitter, paths[user], snr[user], bandwidth_hz, rays[user], known[user])
    for bits in range(2, transmitter.max_bits_per_symbol + 1, 2):
        lead, tail = -1, 0
        for user in range(len(snr)):
            if frames[user]["bits"] == bits:
                lead = max(lead, whole_samples(known[user]["longest_delay"]))
                tail = max(tail, -whole_samples(known[user]["least_delay"]))
        if lead < 0:
            continue
        signal = transmit(transmitter, bits, data_key(key, bits), lead, tail)
        for user in range(len(snr)):
            if frames[user]["bits"] == bits:
                own = rays[user][: known[user]["rays"]]
                fill_gaussian(
                    buffers.received, size, split(split(key, NOISE_STREAM), user), 1 / snr[user]
                )
                propagate(signal, own, period, buffers.received, size)
                receive(transmitter, receiver, own, known[user], buffers)
                demap(transmitter, bits, signal.levels, buffers, frames[user])
    return buffers
