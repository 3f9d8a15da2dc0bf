"""The sizes of a transport block and of its code blocks, and their lifted graph."""

import math
from typing import NamedTuple

import numpy as np

from isac_gym.numerics.bytes import BYTES
from isac_gym.phy.coding.crc import CRC16, CRC24A, CRC24B, LENGTHS
from isac_gym.phy.coding.tables import LIFTING_SETS, Scheme, base_graph
from isac_gym.scene import Record

MAX_Z, MAX_ROWS, MAX_COLUMNS, MAX_EDGES = 384, 46, 68, 316
#: From one column to the next in the `rings` of a workspace.
RING = MAX_Z + BYTES
#: The first rows hold the parity that all others build on. The first columns are never sent.
CORE_ROWS, PUNCTURED_COLUMNS = 4, 2
#: NR's smallest transport block.
MIN_PAYLOAD = 24
_LONGEST_WITH_CRC16 = 3824

#: How `symbols` symbols of `bits` bits carry `payload` bits and their `crc`, in `blocks` code
#: blocks of `k` bits. A codeword has `length` bits, in columns of `z`: the `k` bits, zeros up to
#: `parity`, then the parity. Sending begins at bit `start` and reaches the parity of `rows` rows.
#: Row r has the edges from `edges[r]` up to `edges[r + 1]`, each with a column and a shift.
#: `_route` explains the rest.
CODE = np.dtype(
    [
        *((name, "i8") for name in ("mcs", "symbols", "bits", "payload", "crc", "blocks", "k")),
        *((name, "i8") for name in ("graph", "z", "parity", "length", "start", "rows")),
        ("edges", "i4", MAX_ROWS + 2),
        ("columns", "i4", MAX_EDGES),
        ("shifts", "i4", MAX_EDGES),
        ("turns", "i4", MAX_COLUMNS),
        ("reads", "u2", MAX_EDGES * MAX_Z // BYTES),
        ("writes", "i4", MAX_EDGES),
    ]
)


class Segments(NamedTuple):
    crc: int
    graph: int
    blocks: int
    #: The bits of all the blocks, with every CRC.
    total: int


def choose_graph(payload: int, rate: float) -> int:
    """TS 38.212, section 7.2.2."""
    short = payload <= 292 or (payload <= _LONGEST_WITH_CRC16 and rate <= 0.67)
    return 2 if short or rate <= 0.25 else 1


def segment(payload: int, rate: float) -> Segments:
    """TS 38.212, sections 7.2.1 and 5.2.2."""
    crc, graph = CRC16 if payload <= _LONGEST_WITH_CRC16 else CRC24A, choose_graph(payload, rate)
    size, longest = payload + LENGTHS[crc], base_graph(graph).message_columns * MAX_Z
    if size <= longest:
        return Segments(crc, graph, 1, size)
    blocks = math.ceil(size / (longest - LENGTHS[CRC24B]))
    return Segments(crc, graph, blocks, size + blocks * LENGTHS[CRC24B])


def plan_transport(symbols: int, scheme: Scheme) -> Record | None:
    """The CODE of the largest payload that fits, with its CRCs, in floor(coded bits x rate) bits.

    None if that is less than the smallest transport block.
    """
    room = math.floor(symbols * scheme.bits * scheme.rate)
    for payload in range(room - LENGTHS[CRC16], MIN_PAYLOAD - 1, -1):
        crc, graph, blocks, total = segment(payload, scheme.rate)
        if total <= room and total % blocks == 0:
            code = plan_block(total // blocks, math.ceil(symbols / blocks), scheme.bits, graph)
            code["symbols"], code["payload"] = symbols, payload
            code["crc"], code["blocks"] = crc, blocks
            return code
    return None


def plan_block(k: int, symbols: int, bits: int, graph: int = 0, version: int = 0) -> Record:
    """The CODE of one bare block of `k` bits, with no CRC. `version` is the redundancy version."""
    graph = graph or choose_graph(k, k / (symbols * bits))
    base = base_graph(graph)
    if not 0 < k <= base.message_columns * MAX_Z:
        raise ValueError(
            f"base graph {graph} takes 1 to {base.message_columns * MAX_Z} bits; got {k}"
        )
    filled = 22 if graph == 1 else 10 if k > 640 else 9 if k > 560 else 8 if k > 192 else 6
    z = next(z for z in LIFTING_SETS if filled * z >= k)
    parity, all_rows = base.message_columns * z, base.rows[-1] + 1
    start = base.versions[version] * z
    start = parity if k <= start < parity else start
    end = start + symbols * bits + (parity - k) * (start < k)
    code = np.zeros(1, CODE)[0]
    code["symbols"], code["bits"], code["payload"], code["blocks"] = symbols, bits, k, 1
    code["k"], code["graph"], code["z"], code["parity"] = k, graph, z, parity
    code["length"], code["start"] = parity + all_rows * z, start
    code["rows"] = min(max(math.ceil((end - parity) / z), CORE_ROWS), all_rows)
    code["edges"] = np.searchsorted(base.rows, np.arange(MAX_ROWS + 2))
    code["columns"][: len(base.rows)] = base.columns
    code["shifts"][: len(base.rows)] = base.shifts[LIFTING_SETS[z]] % z
    _route(code)
    return code


def _route(code: Record) -> None:
    """Where in the rings the decoder reads and writes.

    It takes the rows from last to first, and writes each column back as it read it, rotated by the
    edge's shift. So `turns` has each column's rotation between iterations, `writes` each edge's
    ring, and `reads` the place of each value that a row loads, in the order in which it does.
    """
    z, edges = code["z"], code["edges"][: code["rows"] + 1].astype(int)
    columns, shifts = (code[name][: edges[-1]].astype(int) for name in ("columns", "shifts"))
    used, earliest = np.unique(columns, return_index=True)
    code["turns"][used], code["writes"][: edges[-1]] = shifts[earliest], columns * RING
    turns, lanes = code["turns"].astype(int), np.arange(0, z, BYTES)[:, None]
    for row in reversed(range(code["rows"])):
        own = slice(edges[row], edges[row + 1])
        places = columns[own] * RING + (lanes + shifts[own] - turns[columns[own]]) % z
        code["reads"][own.start * len(lanes) : own.stop * len(lanes)] = places.ravel()
        turns[columns[own]] = shifts[own]
