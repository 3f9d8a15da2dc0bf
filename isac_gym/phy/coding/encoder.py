"""The LDPC encoder of TS 38.212, section 5.3.2."""

from isac_gym.numerics.bytes import BYTES, every, store, xor
from isac_gym.numerics.jit import stage
from isac_gym.phy.coding.plan import CORE_ROWS, RING
from isac_gym.phy.coding.workspace import Workspace, close_ring, fill, fill_ring, read_ring
from isac_gym.scene import Record


@stage
def encode(code: Record, work: Workspace) -> None:
    """Complete the `word` whose first `k` bits are given, so that every check sums to 0.

    In the sum of the core's rows all parity cancels but one rotation of its first column. After
    that, each row has one unknown column, its last, which is not rotated.
    """
    edges, columns = code["edges"], code["columns"]
    first_parity, core = code["parity"] // code["z"], edges[CORE_ROWS]
    fill(work.word, code["k"], code["parity"], every(0))
    for column in range(first_parity):
        fill_ring(work, column, 0, code["z"])
    survivor = 0
    for edge in range(core):
        if columns[edge] == first_parity:
            survivor ^= code["shifts"][edge]
    _solve(code, work, 0, core, first_parity, survivor)
    for row in range(code["rows"]):
        if row != CORE_ROWS - 1:
            last = edges[row + 1] - 1
            _solve(code, work, edges[row], last, columns[last], 0)


@stage
def _solve(code: Record, work: Workspace, first: int, end: int, unknown: int, shift: int) -> None:
    """The `unknown` column, rotated by `shift`, is the sum of these edges' earlier columns."""
    z, columns, shifts = code["z"], code["columns"], code["shifts"]
    for lane in range(0, z, BYTES):
        total = every(0)
        for edge in range(first, end):
            if columns[edge] < unknown:
                place = lane + shifts[edge] - shift
                total = xor(total, read_ring(work.rings, columns[edge], place, z))
        store(work.rings, unknown * RING + lane, total)
        store(work.word, unknown * z + lane, total)
    close_ring(work.rings, unknown * RING, z)
