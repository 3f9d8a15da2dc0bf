"""What every equaliser does, and the one-tap MMSE equaliser.

An equaliser is a `NamedTuple` with the fields of `OneTap`, a function that builds it, and a body of
`equalise`. docs/extending.md adds one step by step.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.numerics.jit import option, stage
from isac_gym.numerics.lanes import conj, load, pair, power, real, store
from isac_gym.phy.layout import Layout
from isac_gym.phy.receiver.buffers import Buffers, Quality, Window, store_quality
from isac_gym.phy.receiver.despreading import Despreader, combine, despread


@option
def equalise(equalizer: Any, despreader: Despreader, buffers: Buffers, window: Window) -> None:
    """Fill the `estimates` of the sent symbols, and their `quality`, from the earlier buffers.

    The estimator took the channel to lie in `window`.
    """
    raise TypeError(f"{type(equalizer).__name__} has no body of equalise")


class OneTap(NamedTuple):
    #: The terms of the response that it needs. With more than the mean over a block, it is taken
    #: to undo the interference between carriers.
    orders: int = 1
    #: Complex multiplications for each block of data, beyond one a bin.
    multiplies: int = 0


def build_one_tap(layout: Layout, windows: NDArray[np.float64]) -> OneTap:
    return OneTap()


@equalise.register(OneTap)
def _one_tap(equalizer: OneTap, despreader: Despreader, buffers: Buffers, window: Window) -> None:
    match(despreader, buffers)
    mmse(despreader, buffers)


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
