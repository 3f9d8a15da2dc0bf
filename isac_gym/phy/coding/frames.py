"""One transport block in one frame: from a random payload to levels, and from estimates back."""

from typing import NamedTuple

import numpy as np

from isac_gym.numerics.bytes import Memory, new_memory
from isac_gym.numerics.jit import allocating, stage
from isac_gym.numerics.random import Key, split
from isac_gym.numerics.tiles import Stack, Tile, new_stack
from isac_gym.phy.coding.mapping import demap_softly, map_levels
from isac_gym.phy.coding.matching import new_planes
from isac_gym.phy.coding.transport import decode_transport, encode_transport, transport_size
from isac_gym.phy.coding.workspace import Workspace, new_workspace
from isac_gym.phy.receiver.buffers import Buffers
from isac_gym.phy.transmitter import Transmitter, constellation
from isac_gym.scene import Record

_WORD = 64


class Transport(NamedTuple):
    #: The payload and its CRC, as sent and as decoded.
    sent: Memory
    decoded: Memory
    #: The coded bits, and later their soft bits.
    planes: Memory
    levels: Stack
    likelihoods: Tile
    work: Workspace


@allocating
def encode_frame(transmitter: Transmitter, code: Record, key: Key) -> Transport:
    """A random payload, coded and mapped to the `levels` of a frame."""
    size = transport_size(code)
    transport = Transport(
        new_memory(size),
        new_memory(size),
        new_planes(code["bits"], code["symbols"]),
        new_stack(len(transmitter.block_roles), transmitter.symbols),
        new_stack(1, constellation(code["bits"])[0])[0],
        new_workspace(),
    )
    for start in range(0, size, _WORD):
        word, bits = split(key, start), transport.sent[start:]
        for bit in range(_WORD):
            bits[bit] = word >> np.uint64(bit) & np.uint64(1)
    encode_transport(code, transport.sent, transport.work, transport.planes)
    map_levels(transmitter, code, transport.planes, transport.levels)
    return transport


@stage
def decode_frame(
    transmitter: Transmitter, code: Record, buffers: Buffers, transport: Transport, frame: Record
) -> None:
    """Decode the equaliser's estimates, and record in the FRAME what was delivered."""
    demap_softly(transmitter, code, buffers, transport.likelihoods, transport.planes)
    accepted = decode_transport(code, transport.planes, transport.work, transport.decoded)
    errors = np.int32(0)
    for bit in range(code["payload"]):
        errors = np.int32(errors + (transport.sent[bit] ^ transport.decoded[bit]))
    # A wrong block can pass its CRC: with no signal at all, the decoder returns zeros.
    delivered = accepted and errors == 0
    frame["ber"], frame["lost"] = errors / code["payload"], not delivered
    frame["information"] = delivered * code["payload"] / code["symbols"]
