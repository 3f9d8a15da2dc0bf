"""The memory in which one code block is encoded or decoded."""

from typing import NamedTuple

from isac_gym.numerics.bytes import BYTES, Bytes, Memory, load, new_memory, store
from isac_gym.numerics.jit import allocating, inline, stage
from isac_gym.phy.coding.plan import MAX_COLUMNS, MAX_EDGES, MAX_Z, RING


class Workspace(NamedTuple):
    #: The codeword's bits or soft bits, in order.
    word: Memory
    #: Each column of Z as a ring: its start is repeated after its end, so any rotation is one load.
    rings: Memory
    #: The decoder's: what one row's checks found, and what each check last told each of its bits.
    checks: Memory
    messages: Memory


@allocating
def new_workspace() -> Workspace:
    return Workspace(
        new_memory(MAX_COLUMNS * MAX_Z),
        new_memory(MAX_COLUMNS * RING),
        new_memory(3 * MAX_Z),
        new_memory(MAX_EDGES * MAX_Z),
    )


@inline
def read_ring(rings: Memory, column: int, place: int, z: int) -> Bytes:
    """From `place` onwards, which may be up to Z before the column's start or after its end."""
    return load(rings, column * RING + place + (z if place < 0 else -z if place >= z else 0))


@inline
def close_ring(rings: Memory, start: int, z: int) -> None:
    store(rings, start + z, load(rings, start))


@inline
def fill_ring(work: Workspace, column: int, turn: int, z: int) -> None:
    """From the word's column, rotated so that it starts with bit `turn`."""
    copy(work.word, column * z + turn, work.rings, column * RING, z - turn)
    copy(work.word, column * z, work.rings, column * RING + z - turn, turn)
    close_ring(work.rings, column * RING, z)


@stage
def fill(memory: Memory, start: int, end: int, value: Bytes) -> None:
    """It may run on past `end`, by less than one value."""
    for place in range(start, end, BYTES):
        store(memory, place, value)


@inline
def copy(source: Memory, start: int, out: Memory, to: int, count: int) -> None:
    """It may run on past `count` bytes, by less than one value."""
    for lane in range(0, count, BYTES):
        store(out, to + lane, load(source, start + lane))
