"""A waveform compiled into the tables that the kernels run on."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from isac_gym.config import Config, Grid
from isac_gym.config.grid import resized
from isac_gym.config.numerology import allocation, band_size
from isac_gym.phy.back_off import aclr_limit_db, backed_off
from isac_gym.phy.costs import Costs, at_bandwidth, build_costs
from isac_gym.phy.layout import Layout, apply, lay_out, lay_out_patterns, probes, widen
from isac_gym.phy.pilots import choose_pattern, tabulate
from isac_gym.phy.radar.design import Radar, build_radar
from isac_gym.phy.radar.detection import Detector, build_detector
from isac_gym.phy.receiver.receiver import Receiver, build_receiver
from isac_gym.phy.transmitter import Transmitter, build_transmitter
from isac_gym.phy.waveforms import Waveform, resolve
from isac_gym.scenario import BANDWIDTH
from isac_gym.scene import Records

_libraries, _building = cache(ThreadpoolController), threading.RLock()
#: For each size of FFT, a waveform keeps the tables of its latest bands up to so many samples.
_KEPT_SAMPLES = 2**16


class Transceiver(NamedTuple):
    transmitter: Transmitter
    receiver: Receiver
    radar: Radar
    #: None unless the config asks for detection.
    detector: Detector | None
    costs: Costs
    #: What the radar listens to: the whole band, of which `transmitter` may be one allocation.
    illuminator: Transmitter
    #: None if it follows the bandwidth, which is then the sample rate of both.
    spacing_hz: float | None

    def link_rate_hz(self, bandwidth_hz: float) -> float:
        """The sample rate of `transmitter`."""
        return self.spacing_hz * self.transmitter.samples if self.spacing_hz else bandwidth_hz

    def radar_scenario(self, z: NDArray[np.float64]) -> NDArray[np.float64]:
        """z with the sample rate of `illuminator` as its bandwidth."""
        if self.spacing_hz:
            z = z.copy()
            z[BANDWIDTH] = self.spacing_hz * self.illuminator.samples
        return z


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Eigenvectors magnify the last bit, which can depend on the number of BLAS threads."""
    with _building, _libraries().limit(limits=1):
        yield


def _transmitter(layout: Layout, config: Config) -> Transmitter:
    if config.amplifier == "ideal":
        return build_transmitter(layout)
    return backed_off(layout, aclr_limit_db(config.carrier_hz))


def _radar(grid: Grid, config: Config) -> tuple[Radar, Detector | None]:
    """Waveforms and patterns differ only in their samples, so they share a radar."""
    return _shared_radar(resized(grid, cp=0, pilots=0), config)


@lru_cache(maxsize=64)
def _shared_radar(grid: Grid, config: Config) -> tuple[Radar, Detector | None]:
    radar = build_radar(grid, config)
    return radar, build_detector(radar, config) if config.detection else None


class Transceivers:
    """A waveform's transceiver for each pilot pattern on offer, built when it is first needed."""

    def __init__(self, waveform: str | Waveform, grid: Grid, config: Config) -> None:
        self._config, self._built = config, dict[int, Transceiver]()
        with _one_blas_thread():
            self.layouts = _layouts(waveform, grid, config)
            #: The pattern of least overhead, which is sent where there is no channel to follow.
            self.first = self[0]
            self._rule = tabulate(self.layouts) if len(self.layouts) > 1 else None

    def __getitem__(self, pattern: int) -> Transceiver:
        if pattern not in self._built:
            layout, config = self.layouts[pattern], self._config
            with _one_blas_thread():
                transmitter = _transmitter(layout, config)
                self._built[pattern] = Transceiver(
                    transmitter,
                    build_receiver(layout, config),
                    *_radar(layout.grid, config),
                    build_costs(layout, config),
                    transmitter,
                    config.subcarrier_spacing_hz,
                )
        return self._built[pattern]

    def pattern(self, paths: Records, snr: NDArray[np.float64], rate_hz: float) -> int:
        """The one that the pilot rule picks for users with these arguments of `serve`."""
        return 0 if self._rule is None else choose_pattern(*self._rule, paths, snr, rate_hz)

    def choose(self, paths: Records, snr: NDArray[np.float64], bandwidth_hz: float) -> Transceiver:
        return self[self.pattern(paths, snr, bandwidth_hz)]


class FixedSpacing:
    """As `Transceivers`, with links on an allocation, and the radar and costs of the whole band."""

    def __init__(self, waveform: str | Waveform, spacing_hz: float, config: Config) -> None:
        # Later bands are built from the waveform as it is now.
        self._waveform, self._spacing_hz, self._config = deepcopy(waveform), spacing_hz, config
        self._links = cache(
            lambda bins: Transceivers(self._waveform, replace(config.grid, occupied=bins), config)
        )
        self._bands = cache(lambda size: lru_cache(_KEPT_SAMPLES // size)(self._build_band))
        self.first = self._links(config.grid.occupied).first
        # A waveform that needs more bins than the narrowest band has is refused now.
        self._build_band(*band_size(config.grid, spacing_hz, config.ranges.bandwidth_hz[0]), 0)

    def choose(self, paths: Records, snr: NDArray[np.float64], bandwidth_hz: float) -> Transceiver:
        subcarriers, samples = band_size(self._config.grid, self._spacing_hz, bandwidth_hz)
        links = self._links(allocation(self._config.grid, subcarriers))
        rate_hz = links.first.link_rate_hz(bandwidth_hz)
        made = self._bands(samples)(subcarriers, samples, links.pattern(paths, snr, rate_hz))
        frame_s = links.first.costs.frame_samples / rate_hz
        return made._replace(costs=at_bandwidth(made.costs, frame_s * bandwidth_hz))

    def _build_band(self, subcarriers: int, samples: int, pattern: int) -> Transceiver:
        config, bins = self._config, allocation(self._config.grid, subcarriers)
        link, layout = self._links(bins)[pattern], self._links(bins).layouts[pattern]
        with _one_blas_thread():
            band = widen(resolve(self._waveform), layout, subcarriers, samples)
            radar, detector = _radar(band.grid, config)
            return link._replace(
                radar=radar,
                detector=detector,
                costs=build_costs(band, config, subcarriers / bins),
                illuminator=_transmitter(band, config),
            )


@dataclass(frozen=True)
class _Identified:
    """A waveform that compares by what it sends, since a user's object may change between calls."""

    identity: str
    waveform: str | Waveform = field(compare=False)


def _layouts(waveform: str | Waveform, grid: Grid, config: Config) -> list[Layout]:
    if config.csi == "perfect":  # More pilots would gain nothing.
        return [lay_out(resolve(waveform), grid)]
    return lay_out_patterns(resolve(waveform), grid)


def identity(waveform: str | Waveform, config: Config) -> str:
    """A built-in waveform's name, or a digest of a user's frames."""
    if isinstance(waveform, str):
        return waveform
    digest = hashlib.sha256()
    for layout in _layouts(waveform, config.grid, config):
        entries = [factor.nnz for factor in layout.spreading]
        digest.update(f"{layout.grid}{layout.max_bits_per_symbol}{entries}".encode())
        spread = apply(layout.spreading, probes(layout.symbols))
        across = [] if layout.block_spreading is None else [layout.block_spreading]
        for array in (layout.frequencies, layout.sources, layout.weights, spread, *across):
            # Rounded, so that machines whose libraries differ in the last bit agree.
            digest.update((np.round(array, 6) + 0.0).tobytes())
    return f"{waveform.name}:{digest.hexdigest()}"


def build_transceivers(waveform: str | Waveform, config: Config) -> Transceivers | FixedSpacing:
    shared = config.replace(waveforms="ofdm", objective=None)
    return _build_transceivers(_Identified(identity(waveform, config), waveform), shared)


@lru_cache(maxsize=64)
def _build_transceivers(identified: _Identified, config: Config) -> Transceivers | FixedSpacing:
    if config.subcarrier_spacing_hz is None:
        return Transceivers(identified.waveform, config.grid, config)
    return FixedSpacing(identified.waveform, config.subcarrier_spacing_hz, config)
