"""Each data user's link for one frame: transmitter, channel, noise, receiver and demapper."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import allocating, inline, kernel, stage
from isac_gym.numerics.noise import NOTHING_KEPT, Kept, fill_noise
from isac_gym.numerics.random import Key, split
from isac_gym.phy.channel import RAY, propagate, whole_samples
from isac_gym.phy.coding.adaptation import Coder, choose_code
from isac_gym.phy.coding.frames import decode_frame, encode_frame
from isac_gym.phy.receiver.buffers import Buffers, new_buffers
from isac_gym.phy.receiver.demapper import compare, demap
from isac_gym.phy.receiver.receiver import Receiver, receive
from isac_gym.phy.receiver.timing import STATISTICS, acquire
from isac_gym.phy.transmitter import (
    Signal,
    Transmitter,
    bits_for_snr,
    constellation,
    count_symbols,
    modulate,
    transmit,
)
from isac_gym.scene import DATA_STREAM, NOISE_STREAM, Record, Records

#: What one frame did for one user. `bits` and `information` count bits a symbol. With a code,
#: `ber` and `information` are those of the decoded payload, and `lost` is 1 unless it all arrived.
#: Without one, `mcs` and `lost` are NaN. `multiplies` counts the equaliser's multiplications.
FRAME = np.dtype(
    [(name, "f8") for name in ("bits", "ber", "information", "mcs", "lost", "multiplies")]
)
#: A branch of a frame's key that none of its streams uses, for the frame before it.
_EARLIER = -2
send_frame = kernel(transmit)


class Users(NamedTuple):
    """Each user's linear SNR, RAYs and STATISTICS, and the noise drawn for them so far."""

    snr: NDArray[np.float64]
    rays: Records
    known: Records
    noise: Kept


def serve(
    transmitter: Transmitter,
    receiver: Receiver,
    paths: Records,
    snr: NDArray[np.float64],
    bandwidth_hz: float,
    fixed_bits: int,
    key: Key,
    frames: Records,
    coder: Coder | None = None,
    kept: Kept = NOTHING_KEPT,
) -> Buffers:
    """Send a frame to each user of positive `snr` over its `paths`, and fill its FRAME record.

    Users of one modulation, or of one MCS, share a transmit frame; each has its own channel and
    noise. Unless it is 0, `fixed_bits` replaces the modulation rule of a link without a `coder`.
    Returns the buffers of the last user served.
    """
    if coder is None:
        return _serve(
            transmitter, receiver, paths, snr, bandwidth_hz, fixed_bits, key, frames, kept
        )
    return _serve_coded(transmitter, receiver, paths, snr, bandwidth_hz, coder, key, frames, kept)


def sent_signal(transmitter: Transmitter, key: Key, frame: Record, coder: Coder | None) -> Signal:
    """What `serve` sent to the user of this FRAME."""
    if coder is None:
        bits = int(frame["bits"])
        return send_frame(transmitter, bits, data_key(key, bits), 0, 0)
    return _coded_signal(transmitter, coder.codes[coder.codes["mcs"] == frame["mcs"]][0], key)


@inline
def data_key(key: Key, scheme: int) -> Key:
    """Seeds the data of the users of one modulation, or of one MCS."""
    return split(split(key, DATA_STREAM), scheme)


@kernel
def _serve(
    transmitter: Transmitter,
    receiver: Receiver,
    paths: Records,
    snr: NDArray[np.float64],
    bandwidth_hz: float,
    fixed_bits: int,
    key: Key,
    frames: Records,
    kept: Kept,
) -> Buffers:
    if fixed_bits % 2 or not 0 <= fixed_bits <= transmitter.max_bits_per_symbol:
        raise ValueError("fixed_bits must be 0, or a modulation that the waveform can carry")
    users, buffers = _connect(transmitter, receiver, paths, snr, bandwidth_hz, frames, kept)
    chosen = np.zeros(len(snr), np.int64)
    for user in range(len(snr)):
        if snr[user] > 0:
            frames[user]["bits"] = chosen[user] = fixed_bits or bits_for_snr(transmitter, snr[user])
    for bits in range(2, transmitter.max_bits_per_symbol + 1, 2):
        lead, tail = _reach(users, chosen, bits)
        if lead < 0:
            continue
        signal = transmit(transmitter, bits, data_key(key, bits), lead, tail)
        for user in range(len(snr)):
            if chosen[user] == bits:
                frames[user]["multiplies"] = _hear(
                    transmitter, receiver, signal, users, user, key, buffers
                )
                demap(transmitter, bits, signal.levels, buffers, frames[user])
    return buffers


@kernel
def _serve_coded(
    transmitter: Transmitter,
    receiver: Receiver,
    paths: Records,
    snr: NDArray[np.float64],
    bandwidth_hz: float,
    coder: Coder,
    key: Key,
    frames: Records,
    kept: Kept,
) -> Buffers:
    users, buffers = _connect(transmitter, receiver, paths, snr, bandwidth_hz, frames, kept)
    chosen = np.zeros(len(snr), np.int64)
    for user in range(len(snr)):
        if snr[user] > 0:  # This stands if the frame is too small for any transport block.
            frames[user]["bits"], frames[user]["ber"], frames[user]["lost"] = 2, 0.5, 1
    if len(coder.codes) > 1:
        _adapt(transmitter, receiver, coder, users, split(key, _EARLIER), buffers, chosen)
    for number, code in enumerate(coder.codes):
        lead, tail = _reach(users, chosen, number)
        if lead < 0:
            continue
        _check_fits(transmitter, code)
        transport = encode_frame(transmitter, code, data_key(key, code["mcs"]))
        signal = modulate(transmitter, code["bits"], transport.levels, lead, tail)
        for user in range(len(snr)):
            if snr[user] > 0 and chosen[user] == number:
                frames[user]["bits"], frames[user]["mcs"] = code["bits"], code["mcs"]
                frames[user]["multiplies"] = _hear(
                    transmitter, receiver, signal, users, user, key, buffers
                )
                decode_frame(transmitter, code, buffers, transport, frames[user])
    return buffers


@kernel
def _coded_signal(transmitter: Transmitter, code: Record, key: Key) -> Signal:
    _check_fits(transmitter, code)
    levels = encode_frame(transmitter, code, data_key(key, code["mcs"])).levels
    return modulate(transmitter, code["bits"], levels, 0, 0)


@stage
def _check_fits(transmitter: Transmitter, code: Record) -> None:
    too_dense = code["bits"] > transmitter.max_bits_per_symbol
    if too_dense or code["symbols"] != count_symbols(transmitter):
        raise ValueError("the coder must be the transmitter's own")


@allocating
def _connect(
    transmitter: Transmitter,
    receiver: Receiver,
    paths: Records,
    snr: NDArray[np.float64],
    bandwidth_hz: float,
    frames: Records,
    kept: Kept,
) -> tuple[Users, Buffers]:
    """Check the arguments of `serve`, clear its `frames`, and lock on to each user's paths."""
    if receiver.identity != transmitter.identity or not 0 < bandwidth_hz < np.inf:
        raise ValueError("the receiver must be the transmitter's own, and the bandwidth positive")
    if min(len(paths), len(frames)) < len(snr):
        raise IndexError("each user needs its paths and a frame")
    users = Users(snr, np.empty(paths.shape, RAY), np.empty(len(snr), STATISTICS), kept)
    for user in range(len(snr)):
        frame = frames[user]
        frame["bits"] = frame["ber"] = frame["information"] = frame["multiplies"] = 0
        frame["mcs"] = frame["lost"] = math.nan
        if snr[user] > 0:
            acquire(
                transmitter,
                paths[user],
                snr[user],
                bandwidth_hz,
                users.rays[user],
                users.known[user],
            )
    groups, orders = len(transmitter.block_roles), receiver.equalizer.orders
    return users, new_buffers(groups, transmitter.samples, receiver.occupied, orders)


@inline
def _reach(users: Users, chosen: NDArray[np.int64], scheme: int) -> tuple[int, int]:
    """The lead and tail that one scheme's users need. With no users, the lead is -1."""
    lead, tail = -1, 0
    for user in range(len(chosen)):
        if users.snr[user] > 0 and chosen[user] == scheme:
            lead = max(lead, whole_samples(users.known[user]["longest_delay"]))
            tail = max(tail, -whole_samples(users.known[user]["least_delay"]))
    return lead, tail


@inline
def _hear(
    transmitter: Transmitter,
    receiver: Receiver,
    signal: Signal,
    users: Users,
    user: int,
    key: Key,
    buffers: Buffers,
) -> float:
    """From the sent signal to one user's estimates of its symbols. Returns what `receive` does."""
    size, known = transmitter.samples, users.known[user]
    rays = users.rays[user][: known["rays"]]
    fill_noise(
        users.noise,
        buffers.received,
        size,
        split(split(key, NOISE_STREAM), user),
        1 / users.snr[user],
    )
    propagate(signal, rays, float(size + transmitter.cp), buffers.received, size)
    return receive(transmitter, receiver, rays, known, signal.bits, buffers)


@allocating
def _adapt(
    transmitter: Transmitter,
    receiver: Receiver,
    coder: Coder,
    users: Users,
    key: Key,
    buffers: Buffers,
    chosen: NDArray[np.int64],
) -> None:
    """Send the frame before this one, and let each user choose its code from what it heard.

    That frame has its own noise, symbols that the users know, and the paths as they were then. Its
    modulation is the highest on offer, from which an iterative detector gains least.
    """
    earlier = Users(users.snr, np.empty_like(users.rays), users.known, users.noise)
    frame_samples = transmitter.blocks * (transmitter.samples + transmitter.cp)
    bits, (lead, tail) = coder.codes[-1]["bits"], _reach(users, chosen, 0)
    signal = transmit(transmitter, bits, data_key(key, bits), lead, tail)
    for user in range(len(chosen)):
        if users.snr[user] > 0:
            rays = earlier.rays[user]
            for ray in range(users.known[user]["rays"]):
                rays[ray] = users.rays[user, ray]
                rays[ray]["gain"] *= cmath.rect(
                    1.0, -2 * math.pi * rays[ray]["doppler"] * frame_samples
                )
            _hear(transmitter, receiver, signal, earlier, user, key, buffers)
            misfit = (
                compare(transmitter, bits, signal.levels, buffers)[1] * constellation(bits)[1] ** 2
            )
            turns = users.known[user]["doppler_spread"] * frame_samples
            chosen[user] = choose_code(coder, transmitter, buffers, misfit, turns)
