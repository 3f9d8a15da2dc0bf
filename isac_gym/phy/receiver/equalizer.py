"""What every equaliser does, and the one-tap MMSE equaliser.

An equaliser is a `NamedTuple` with the field of `OneTap`, a function that builds it, and a body of
`equalise`. docs/extending.md adds one step by step.
"""

from typing import Any, NamedTuple

from isac_gym.numerics.jit import option, stage
from isac_gym.numerics.lanes import conj, load, pair, power, real, store
from isac_gym.phy.layout import Layout
from isac_gym.phy.receiver.buffers import Buffers, Quality, store_quality
from isac_gym.phy.receiver.despreading import Despreader, combine, despread


@option
def equalise(equalizer: Any, despreader: Despreader, buffers: Buffers, bits: int) -> float:
    """Fill the `estimates` of the sent symbols, and their `quality`, from the earlier buffers.

    The symbols carry `bits` each. Returns the frame's complex multiplications, beyond one a bin.
    """
    raise TypeError(f"{type(equalizer).__name__} has no body of equalise")


class OneTap(NamedTuple):
    #: The terms of the response that it needs. With more than the mean over a block, it is taken
    #: to undo the interference between carriers.
    orders: int = 1


def build_one_tap(layout: Layout) -> OneTap:
    return OneTap()


@equalise.register(OneTap)
def _one_tap(equalizer: OneTap, despreader: Despreader, buffers: Buffers, bits: int) -> float:
    match(despreader, buffers)
    mmse(despreader, buffers)
    return 0.0


@stage
def match(despreader: Despreader, buffers: Buffers) -> None:
    """matched = conj(H) Y / N and strength = |H|^2 / N, summed over each spread symbol's bins."""
    for group in range(len(buffers.bins)):
        response, bins = buffers.response[group], buffers.bins[group]
        precision = 1.0 / real(load(buffers.noise[group], 0))
        for symbol in range(despreader.symbols):
            matched, strength = pair(0.0, 0.0), real(0.0)
            for entry in range(despreader.first_entry[symbol], despreader.first_entry[symbol + 1]):
                gain = load(response, despreader.bins[entry])
                value = conj(gain) * load(bins, despreader.bins[entry])
                matched, strength = combine(
                    despreader.weights[entry], value, power(gain), matched, strength
                )
            store(buffers.matched[group], symbol, matched * precision)
            store(buffers.strength[group], symbol, strength * precision)


@stage
def mmse(despreader: Despreader, buffers: Buffers) -> None:
    """estimate = matched / (1 + strength) for each spread symbol, and then despread."""
    for group in range(len(buffers.bins)):
        for row in range(despreader.symbols):
            snr = real(load(buffers.strength[group], row))
            loss = 1.0 / (1.0 + snr)
            store(buffers.estimates[group], row, load(buffers.matched[group], row) * loss)
            store_quality(buffers.quality[group], row, Quality(snr * loss, loss))
    despread(despreader, buffers)
