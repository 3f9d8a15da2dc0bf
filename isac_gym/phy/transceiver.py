"""A waveform compiled into the tables that the kernels run on."""

import hashlib
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from isac_gym.config import Config
from isac_gym.phy.costs import Costs, build_costs
from isac_gym.phy.layout import lay_out
from isac_gym.phy.radar.design import Radar, build_radar
from isac_gym.phy.radar.detection import Detector, build_detector
from isac_gym.phy.receiver.receiver import Receiver, build_receiver
from isac_gym.phy.transmitter import Transmitter, build_transmitter
from isac_gym.phy.waveforms import Waveform, resolve

_libraries = cache(ThreadpoolController)


class Transceiver(NamedTuple):
    transmitter: Transmitter
    receiver: Receiver
    radar: Radar
    #: None unless the config asks for detection.
    detector: Detector | None
    costs: Costs


@dataclass(frozen=True)
class _Identified:
    """A waveform that compares by what it sends, since a user's object may change between calls."""

    identity: str
    waveform: str | Waveform = field(compare=False)


def identity(waveform: str | Waveform, config: Config) -> str:
    """A built-in waveform's name, or a digest of a user's frame."""
    if isinstance(waveform, str):
        return waveform
    layout = lay_out(waveform, config.grid)
    entries = [factor.nnz for factor in layout.spreading]
    digest = hashlib.sha256(f"{layout.grid}{layout.max_bits_per_symbol}{entries}".encode())
    across = [] if layout.block_spreading is None else [layout.block_spreading]
    for array in (layout.frequencies, layout.sources, layout.weights, layout.spread, *across):
        # Rounded, so that machines whose libraries differ in the last bit agree.
        digest.update((np.round(array, 6) + 0.0).tobytes())
    return f"{waveform.name}:{digest.hexdigest()}"


def build_transceiver(waveform: str | Waveform, config: Config) -> Transceiver:
    shared = config.replace(waveforms="ofdm", objective=None)
    return _build_transceiver(_Identified(identity(waveform, config), waveform), shared)


@lru_cache(maxsize=64)
def _build_transceiver(identified: _Identified, config: Config) -> Transceiver:
    # Eigenvectors magnify the last bit, which can depend on the number of BLAS threads.
    with _libraries().limit(limits=1):
        layout = lay_out(resolve(identified.waveform), config.grid)
        receiver, radar = build_receiver(layout, config), build_radar(layout.grid, config)
        return Transceiver(
            build_transmitter(layout),
            receiver,
            radar,
            build_detector(radar, config) if config.detection else None,
            build_costs(layout, config, receiver.equalizer.multiplies),
        )
