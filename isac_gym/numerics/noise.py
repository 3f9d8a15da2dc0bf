"""Noise that is drawn once for all the actions of an interval, which meet the same noise."""

from typing import NamedTuple

import numpy as np

from isac_gym.numerics.jit import stage
from isac_gym.numerics.lanes import WIDTH, load, store
from isac_gym.numerics.random import Key, fill_gaussian
from isac_gym.numerics.tiles import Stack, Tile, new_stack
from isac_gym.scene import Records

_DRAW = np.dtype([("key", "u8"), ("variance", "f8"), ("groups", "i8"), ("rows", "i8")])
#: Beyond these, noise is drawn again: reading it back from memory would be no quicker.
_MOST_DRAWS, _MOST_BYTES = 256, 2**22


class Kept(NamedTuple):
    """The `draws` so far, whose `samples` lie end to end. One of no rows is unused."""

    draws: Records
    samples: Tile


def keeping() -> Kept:
    """Room for one thread's draws."""
    rows = _MOST_BYTES // (8 * WIDTH)
    return Kept(np.zeros(_MOST_DRAWS, _DRAW), new_stack(1, rows)[0])


NOTHING_KEPT = Kept(np.zeros(0, _DRAW), np.zeros((0, 2 * WIDTH), np.float32))


@stage
def fill_noise(kept: Kept, stack: Stack, rows: int, key: Key, variance: float) -> None:
    """As `fill_gaussian`, to the bit."""
    start, groups = 0, len(stack)
    for draw in kept.draws:
        same = draw["key"] == key and draw["variance"] == variance
        if same and draw["groups"] == groups and draw["rows"] == rows:
            for group in range(groups):
                for row in range(rows):
                    store(stack[group], row, load(kept.samples, start + group * rows + row))
            return
        if not draw["rows"]:
            break
        start += draw["groups"] * draw["rows"]
    fill_gaussian(stack, rows, key, variance)
    for draw in kept.draws:
        if not draw["rows"] and start + groups * rows <= len(kept.samples):
            draw["key"] = key
            draw["variance"] = variance
            draw["groups"] = groups
            draw["rows"] = rows
            for group in range(groups):
                for row in range(rows):
                    store(kept.samples, start + group * rows + row, load(stack[group], row))
            return
