"""Rate matching and bit interleaving (TS 38.212, section 5.4.2), and their inverse.

Coded bits are held as planes: row i has bit i of every symbol. The interleaver writes the selected
bits row by row and reads them symbol by symbol, so filling the planes in turn is all that it does.
"""

from isac_gym.numerics.bytes import BYTES, Memory, add, every, first, load, new_memory, store
from isac_gym.numerics.jit import allocating, inline, stage
from isac_gym.phy.coding.plan import PUNCTURED_COLUMNS
from isac_gym.phy.coding.workspace import Workspace, copy, fill
from isac_gym.scene import Record

_CERTAIN_ZERO = 127


@allocating
def new_planes(bits: int, symbols: int) -> Memory:
    """Each row has room for a value that starts at its last symbol."""
    size = bits * (symbols + BYTES)
    return new_memory(size)[:size].reshape(bits, symbols + BYTES)


@inline
def _next_run(code: Record, place: int, wanted: int) -> tuple[int, int]:
    """The start and length of the circular buffer's next unbroken bits. It skips the zeros."""
    if place == code["length"]:
        place = PUNCTURED_COLUMNS * code["z"]
    if code["k"] <= place < code["parity"]:
        place = code["parity"]
    return place, min(wanted, (code["k"] if place < code["k"] else code["length"]) - place)


@stage
def select(code: Record, work: Workspace, planes: Memory, start: int, end: int) -> None:
    """Fill the symbols from `start` up to `end` from the `word`. Later symbols are spoilt."""
    place = code["start"]
    for bit in range(code["bits"]):
        symbol = start
        while symbol < end:
            place, count = _next_run(code, place, end - symbol)
            copy(work.word, place, planes[bit], symbol, count)
            place, symbol = place + count, symbol + count


@stage
def recover(code: Record, work: Workspace, planes: Memory, start: int, end: int) -> None:
    """Fill the `word` with these symbols' soft bits. Repeats add up, and unsent bits are 0."""
    word, place = work.word, code["start"]
    fill(word, 0, code["k"], every(0))
    fill(word, code["k"], code["parity"], every(_CERTAIN_ZERO))
    fill(word, code["parity"], code["parity"] + code["rows"] * code["z"], every(0))
    for bit in range(code["bits"]):
        symbol, plane = start, planes[bit]
        while symbol < end:
            place, count = _next_run(code, place, end - symbol)
            for lane in range(0, count, BYTES):
                soft = first(load(plane, symbol + lane), count - lane)
                store(word, place + lane, add(load(word, place + lane), soft))
            place, symbol = place + count, symbol + count
