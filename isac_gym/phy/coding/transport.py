"""A payload to coded bits and back: CRCs and segmentation (TS 38.212, sections 7.2 and 5.2.2)."""

from isac_gym.numerics.bytes import Memory
from isac_gym.numerics.jit import inline, stage
from isac_gym.phy.coding.crc import CRC24B, LENGTHS, attach, checksum
from isac_gym.phy.coding.decoder import decode
from isac_gym.phy.coding.encoder import encode
from isac_gym.phy.coding.matching import recover, select
from isac_gym.phy.coding.workspace import Workspace, copy
from isac_gym.scene import Record


@inline
def transport_size(code: Record) -> int:
    """The payload with its CRC."""
    return code["payload"] + LENGTHS[code["crc"]]


@inline
def _first_symbol(code: Record, block: int) -> int:
    """Blocks share the symbols equally, and the last ones take one more each of what is left."""
    each, left = divmod(code["symbols"], code["blocks"])
    return block * each + max(block - (code["blocks"] - left), 0)


@stage
def encode_transport(code: Record, bits: Memory, work: Workspace, planes: Memory) -> None:
    """Attach the CRC to the payload at the start of `bits`, and fill the `planes`."""
    attach(code["crc"], bits[: transport_size(code)])
    share = transport_size(code) // code["blocks"]
    for block in range(code["blocks"]):
        copy(bits, block * share, work.word, 0, share)
        if code["blocks"] > 1:
            attach(CRC24B, work.word[: code["k"]])
        encode(code, work)
        select(code, work, planes, _first_symbol(code, block), _first_symbol(code, block + 1))


@stage
def decode_transport(code: Record, planes: Memory, work: Workspace, bits: Memory) -> bool:
    """Fill `bits` from the soft bits in `planes`. Returns whether every CRC holds."""
    share, intact = transport_size(code) // code["blocks"], True
    for block in range(code["blocks"]):
        recover(code, work, planes, _first_symbol(code, block), _first_symbol(code, block + 1))
        decode(code, work)
        if code["blocks"] > 1 and checksum(CRC24B, work.word[: code["k"]]):
            intact = False
        copy(work.word, 0, bits, block * share, share)
    return intact and checksum(code["crc"], bits[: transport_size(code)]) == 0
