"""A waveform compiled into the tables that the kernels run on."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from isac_gym.config import Config
from isac_gym.phy.costs import Costs, build_costs
from isac_gym.phy.layout import Layout, apply, lay_out, lay_out_patterns, probes
from isac_gym.phy.pilots import choose_pattern, tabulate
from isac_gym.phy.radar.design import Radar, build_radar
from isac_gym.phy.radar.detection import Detector, build_detector
from isac_gym.phy.receiver.receiver import Receiver, build_receiver
from isac_gym.phy.transmitter import Transmitter, build_transmitter
from isac_gym.phy.waveforms import Waveform, resolve
from isac_gym.scene import Records

_libraries, _building = cache(ThreadpoolController), threading.RLock()


class Transceiver(NamedTuple):
    transmitter: Transmitter
    receiver: Receiver
    radar: Radar
    #: None unless the config asks for detection.
    detector: Detector | None
    costs: Costs


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Eigenvectors magnify the last bit, which can depend on the number of BLAS threads."""
    with _building, _libraries().limit(limits=1):
        yield


class Transceivers:
    """A waveform's transceiver for each pilot pattern on offer, built when it is first needed."""

    def __init__(self, layouts: list[Layout], config: Config) -> None:
        self.layouts, self._config = layouts, config
        # The patterns differ only in their samples, so they share a radar.
        self._radar = build_radar(layouts[0].grid, config)
        self._detector = build_detector(self._radar, config) if config.detection else None
        self._built: dict[int, Transceiver] = {}
        #: The pattern of least overhead, which is sent where there is no channel to follow.
        self.first = self[0]
        self._rule = tabulate(layouts) if len(layouts) > 1 else None

    def __getitem__(self, pattern: int) -> Transceiver:
        if pattern not in self._built:
            layout, config = self.layouts[pattern], self._config
            with _one_blas_thread():
                receiver = build_receiver(layout, config)
                self._built[pattern] = Transceiver(
                    build_transmitter(layout),
                    receiver,
                    self._radar,
                    self._detector,
                    build_costs(layout, config, receiver.equalizer.multiplies),
                )
        return self._built[pattern]

    def choose(self, paths: Records, snr: NDArray[np.float64], bandwidth_hz: float) -> Transceiver:
        """The one that the pilot rule picks for users with these arguments of `serve`."""
        if self._rule is None:
            return self.first
        return self[choose_pattern(*self._rule, paths, snr, bandwidth_hz)]


@dataclass(frozen=True)
class _Identified:
    """A waveform that compares by what it sends, since a user's object may change between calls."""

    identity: str
    waveform: str | Waveform = field(compare=False)


def _layouts(waveform: str | Waveform, config: Config) -> list[Layout]:
    if config.csi == "perfect":  # More pilots would gain nothing.
        return [lay_out(resolve(waveform), config.grid)]
    return lay_out_patterns(resolve(waveform), config.grid)


def identity(waveform: str | Waveform, config: Config) -> str:
    """A built-in waveform's name, or a digest of a user's frames."""
    if isinstance(waveform, str):
        return waveform
    digest = hashlib.sha256()
    for layout in _layouts(waveform, config):
        entries = [factor.nnz for factor in layout.spreading]
        digest.update(f"{layout.grid}{layout.max_bits_per_symbol}{entries}".encode())
        spread = apply(layout.spreading, probes(layout.symbols))
        across = [] if layout.block_spreading is None else [layout.block_spreading]
        for array in (layout.frequencies, layout.sources, layout.weights, spread, *across):
            # Rounded, so that machines whose libraries differ in the last bit agree.
            digest.update((np.round(array, 6) + 0.0).tobytes())
    return f"{waveform.name}:{digest.hexdigest()}"


def build_transceivers(waveform: str | Waveform, config: Config) -> Transceivers:
    shared = config.replace(waveforms="ofdm", objective=None)
    return _build_transceivers(_Identified(identity(waveform, config), waveform), shared)


def build_transceiver(waveform: str | Waveform, config: Config) -> Transceiver:
    """With the pilot pattern that the waveform names, or else the one of least overhead."""
    return build_transceivers(waveform, config).first


@lru_cache(maxsize=64)
def _build_transceivers(identified: _Identified, config: Config) -> Transceivers:
    with _one_blas_thread():
        return Transceivers(_layouts(identified.waveform, config), config)
