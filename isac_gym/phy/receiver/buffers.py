"""What a receiver holds of one frame, stage by stage."""

from typing import NamedTuple

from isac_gym.numerics.jit import allocating, inline
from isac_gym.numerics.lanes import Lanes, imag, load, pair, real, store
from isac_gym.numerics.tiles import Stack, Tile, new_stack


class Buffers(NamedTuple):
    """Each is a stack with a column for each block, in the order in which they are filled."""

    #: After the channel and the noise, without the prefixes: a row for each sample.
    received: Stack
    #: Their spectrum Y, with a row for each occupied bin, from the lowest frequency.
    bins: Stack
    #: The channel's response H in those bins, as `estimator.py` describes it.
    response: Stack
    #: Row 0 is the power N of all that the equaliser must treat as noise.
    noise: Stack
    #: conj(H) Y / N and |H|^2 / N of each spread symbol, summed over the bins that carry it.
    matched: Stack
    strength: Stack
    #: The equaliser's estimate of each symbol, and its `Quality`. Despreading works in place.
    estimates: Stack
    quality: Stack
    #: The unbiased estimates in level numbers, and the inverse of their predicted error power.
    positions: Stack
    precision: Stack
    #: Holds nothing from one stage to the next.
    scratch: Stack


class Quality(NamedTuple):
    """An estimate is `bias` times its symbol, plus an error of power `bias * loss`.

    So its SINR is bias / loss. Of a linear MMSE estimate, the two sum to 1.
    """

    bias: Lanes
    loss: Lanes


@inline
def load_quality(tile: Tile, row: int) -> Quality:
    return Quality(real(load(tile, row)), imag(load(tile, row)))


@inline
def store_quality(tile: Tile, row: int, quality: Quality) -> None:
    """The two share a row, so that one real matrix mixes both."""
    store(tile, row, pair(quality.bias, quality.loss))


@allocating
def new_buffers(groups: int, samples: int, occupied: int, orders: int) -> Buffers:
    return Buffers(
        new_stack(groups, samples),
        new_stack(groups, occupied),
        new_stack(orders * groups, occupied),
        new_stack(groups, 1),
        new_stack(groups, occupied),
        new_stack(groups, occupied),
        new_stack(groups, occupied),
        new_stack(groups, occupied),
        new_stack(groups, occupied),
        new_stack(groups, occupied),
        new_stack((1 + orders) * groups, samples),
    )
