"""A layered offset min-sum LDPC decoder on bytes. The Z checks of a row run side by side."""

import numpy as np

from isac_gym.numerics.bytes import (
    BYTES,
    add,
    any_negative,
    every,
    excess,
    first,
    larger,
    load,
    magnitude,
    shift_down,
    smaller,
    store,
    subtract,
    where_equal,
    with_sign,
    xor,
)
from isac_gym.numerics.jit import inline, stage
from isac_gym.phy.coding.plan import CORE_ROWS
from isac_gym.phy.coding.workspace import Workspace, close_ring, fill, fill_ring, read_ring
from isac_gym.scene import Record

#: A soft bit is its log-likelihood ratio times this.
STEPS_PER_NAT = 7
#: At most. One does the work of nearly two in which all checks act at once.
ITERATIONS = 15
#: A minimum overstates what a check knows, by about 0.43 nats.
_OFFSET = 3
#: No one check may overturn a belief that has saturated.
_STRONGEST = 63
#: The limit of a received soft bit. One check can overturn it, which matters since interference is
#: not Gaussian, and now and then makes a wrong bit look certain.
SUREST = 56


@stage
def decode(code: Record, work: Workspace) -> None:
    """Replace the `word`'s first `k` soft bits by decided bits."""
    z, rows, edges = code["z"], code["rows"], code["edges"]
    message_columns, values = code["parity"] // z, -(-z // BYTES)
    for column in range(message_columns + rows):
        fill_ring(work, column, code["turns"][column], z)
    fill(work.messages, 0, edges[rows] * values * BYTES, every(0))
    for _ in range(ITERATIONS):
        # Backwards, since the short rows at the end are the first to learn the unsent columns.
        for row in range(rows - 1, -1, -1):
            start, degree = edges[row], edges[row + 1] - edges[row]
            # The parity of a row beyond the core is in no other check, so it needs no answer.
            answered = degree - (row >= CORE_ROWS)
            _listen(code, work, start, degree, values)
            _answer(code, work, start, degree, answered, values)
        if _core_holds(code, work):
            break
    for column in range(message_columns):
        for lane in range(0, z, BYTES):
            belief = read_ring(work.rings, column, lane - code["turns"][column], z)
            store(work.word, column * z + lane, shift_down(belief, 7))


@inline
def _listen(code: Record, work: Workspace, start: int, degree: int, values: int) -> None:
    """Replace each message by what its bit believes without it, and sum these up for each check."""
    reads, message = code["reads"], start * values
    for value in range(values):
        least = second = every(127)
        signs = every(0)
        for _ in range(degree):
            belief = load(work.rings, reads[np.uintp(message)])
            heard = subtract(belief, load(work.messages, message * BYTES))
            store(work.messages, message * BYTES, heard)
            size = magnitude(heard)
            second = smaller(second, larger(least, size))
            least, signs = smaller(least, size), xor(signs, heard)
            message += 1
        store(work.checks, 3 * value * BYTES, least)
        store(work.checks, (3 * value + 1) * BYTES, second)
        store(work.checks, (3 * value + 2) * BYTES, signs)


@inline
def _answer(
    code: Record, work: Workspace, start: int, degree: int, answered: int, values: int
) -> None:
    """Each check tells each bit the parity of the others, as surely as the least sure of them."""
    writes = code["writes"][start:]
    for value in range(values):
        least = load(work.checks, 3 * value * BYTES)
        second = load(work.checks, (3 * value + 1) * BYTES)
        signs = load(work.checks, (3 * value + 2) * BYTES)
        to_least = smaller(excess(second, every(_OFFSET)), every(_STRONGEST))
        to_others = smaller(excess(least, every(_OFFSET)), every(_STRONGEST))
        message = (start * values + value * degree) * BYTES
        for edge in range(answered):
            heard = load(work.messages, message)
            size = where_equal(magnitude(heard), least, to_least, to_others)
            belief = add(heard, with_sign(size, xor(signs, heard)))
            store(work.rings, writes[edge] + value * BYTES, belief)
            # Only what saturation let in may be taken out again, or strong beliefs would erode.
            store(work.messages, message, subtract(belief, heard))
            message += BYTES
        if answered < degree:
            store(work.messages, message, every(0))
    for edge in range(answered):
        close_ring(work.rings, writes[edge], code["z"])


@inline
def _core_holds(code: Record, work: Workspace) -> bool:
    """The core's checks cover every bit of the message."""
    z, edges = code["z"], code["edges"]
    for row in range(CORE_ROWS - 1, -1, -1):
        for lane in range(0, z, BYTES):
            signs = every(0)
            for edge in range(edges[row], edges[row + 1]):
                column = code["columns"][edge]
                place = lane + code["shifts"][edge] - code["turns"][column]
                signs = xor(signs, read_ring(work.rings, column, place, z))
            if any_negative(first(signs, z - lane)):
                return False
    return True
