"""The receiver that all waveforms share: from one frame's samples to estimates of its symbols."""

from collections.abc import Callable
from typing import Any, NamedTuple

from isac_gym.checks import check_choice
from isac_gym.config import Config
from isac_gym.numerics.fft import fft
from isac_gym.numerics.jit import inline, stage
from isac_gym.numerics.lanes import load, store
from isac_gym.phy.layout import Layout
from isac_gym.phy.receiver.buffers import Buffers
from isac_gym.phy.receiver.despreading import Despreader, build_despreader
from isac_gym.phy.receiver.ep import build_ep
from isac_gym.phy.receiver.equalizer import build_one_tap, equalise
from isac_gym.phy.receiver.estimator import Perfect, learn_channel
from isac_gym.phy.receiver.lmmse import build_lmmse
from isac_gym.phy.receiver.priors import build_wiener
from isac_gym.phy.transmitter import Transmitter
from isac_gym.scene import Record, Records

#: What builds each choice of `Config.equalizer`, from the layout.
EQUALIZERS: dict[str, Callable[..., Any]] = {
    "one-tap": build_one_tap,
    "lmmse": build_lmmse,
    "ep": build_ep,
}


class Receiver(NamedTuple):
    identity: int
    occupied: int
    #: `Wiener` or `Perfect`.
    estimator: Any
    equalizer: Any
    despreader: Despreader


def build_receiver(layout: Layout, config: Config) -> Receiver:
    estimator = Perfect() if config.csi == "perfect" else build_wiener(layout)
    build = EQUALIZERS[check_choice("a name in EQUALIZERS", config.equalizer, EQUALIZERS)]
    equalizer = build(layout)
    if type(equalizer) not in equalise.registry:
        raise TypeError(f"{type(equalizer).__name__} needs a body under @equalise.register")
    return Receiver(
        layout.identity, layout.grid.occupied, estimator, equalizer, build_despreader(layout)
    )


@inline
def receive(
    transmitter: Transmitter,
    receiver: Receiver,
    rays: Records,
    known: Record,
    bits: int,
    buffers: Buffers,
) -> float:
    """From `buffers.received` to its `estimates`. `known` holds the STATISTICS of the `rays`.

    Returns the equaliser's multiplications.
    """
    known["distortion"] = transmitter.amplifier.distortion[bits // 2 - 1]
    to_bins(transmitter, buffers)
    learn_channel(receiver.estimator, transmitter, rays, known, buffers)
    return equalise(receiver.equalizer, receiver.despreader, buffers, bits)


@stage
def to_bins(transmitter: Transmitter, buffers: Buffers) -> None:
    """The unitary DFT of each received block, in the occupied bins."""
    size, occupied, spectrum = transmitter.samples, buffers.bins.shape[1], buffers.scratch[0]
    scale = size**-0.5
    for group in range(len(buffers.received)):
        fft(buffers.received[group], spectrum, size, transmitter.twiddles, False)
        bins = buffers.bins[group]
        for row in range(occupied):
            store(bins, row, load(spectrum, (row - occupied // 2) & (size - 1)) * scale)
