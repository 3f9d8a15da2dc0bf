"""One link on its own, with a chosen modulation and channel."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isac_gym.bench.fading import Channel, OwnPaths
from isac_gym.cell import Cell
from isac_gym.checks import check_choice, check_count, check_number
from isac_gym.config import Config
from isac_gym.config.serial import ConfigLike, differences, resolve_config
from isac_gym.phy.coding.adaptation import Coder, build_coder
from isac_gym.phy.coding.plan import MIN_PAYLOAD
from isac_gym.phy.coding.tables import MCS_TABLES
from isac_gym.phy.link import FRAME, serve
from isac_gym.phy.receiver.receiver import Receiver
from isac_gym.phy.transceiver import Transceiver, build_transceivers
from isac_gym.phy.transmitter import Transmitter, count_symbols
from isac_gym.scenario import LIMITS
from isac_gym.scene import Records
from isac_gym.simulation import next_episode_seed
from isac_gym.simulation.probe import LinkSignals, probe_link

BITS_PER_SYMBOL = {"qpsk": 2, "16qam": 4, "64qam": 6, "256qam": 8}
MAX_FRAMES = 10**7
#: Frames that carry the same data, as a cell's users do. Each has its own channel and noise.
BATCH = 8
#: Far above the precision of the samples.
NOISELESS_DB = 200.0
_Arguments = tuple[Transmitter, Receiver, Records, NDArray[np.float64], float, int, np.uint64]


class Measurement(NamedTuple):
    """Each has a value for each frame. With a code, they are those of the decoded payload."""

    ber: NDArray[np.float64]
    #: In bits a symbol.
    information: NDArray[np.float64]
    #: 1 unless every bit arrived, and then the bit/s/Hz that did.
    lost: NDArray[np.float64]
    goodput_bps_per_hz: NDArray[np.float64]


def link_settings(config: Config) -> dict[str, Any]:
    """A config as the keyword arguments of `Link`."""
    shared = config.replace(waveforms=Config.waveforms, objective=None)
    return differences(shared, Config()) | {"csi": config.csi}


def fit_band(
    config: ConfigLike, channel: Any, bandwidth_hz: float | None, **settings: Any
) -> tuple[Config, float | None]:
    """The config with these settings, and the `bandwidth_hz` to give the link's channel.

    A fixed spacing must suit that bandwidth, which is by default the grid's own.
    """
    spacing_hz = settings.pop("subcarrier_spacing_hz", None)
    config = resolve_config(config, **settings)
    spacing_hz = config.subcarrier_spacing_hz if spacing_hz is None else spacing_hz
    if spacing_hz is None:
        return config, bandwidth_hz
    if isinstance(channel, Cell):
        band_hz: float = channel.scenario.bandwidth_hz
    elif bandwidth_hz is None:
        spacing_hz = check_number("subcarrier_spacing_hz", spacing_hz, 1, np.inf, "Hz")
        band_hz = bandwidth_hz = spacing_hz * config.grid.samples
    else:
        band_hz = bandwidth_hz
    band = {"bandwidth_hz": (band_hz, band_hz)}
    return config.replace(subcarrier_spacing_hz=spacing_hz, ranges=band), bandwidth_hz


def prepare(waveform: Any, modulation: str, **settings: Any) -> tuple[Transceiver, int]:
    """A waveform's plan with no channel to follow, and the modulation's bits a symbol."""
    link = Link(waveform, modulation, **settings)
    return link.plans.first, link.bits


class Link:
    """A transmitter and its receiver. `settings` are fields of `Config`.

    Its pilots follow the paths and the SNR that it is given, by the same rule as in a cell.
    `transmitter` and `bits_per_frame` are those of the pattern of least overhead.
    """

    def __init__(
        self,
        waveform: Any,
        modulation: str = "qpsk",
        csi: str = "perfect",
        mcs: int | None = None,
        **settings: Any,
    ) -> None:
        """`mcs` replaces the `modulation`. With coding, it also replaces link adaptation."""
        self.config = config = Config(waveforms=(waveform,), csi=csi, **settings)
        self.plans = build_transceivers(config.waveforms[0], config)
        self.transmitter, self._mcs = self.plans.first.transmitter, None
        name = check_choice("modulation", str(modulation).replace("-", ""), BITS_PER_SYMBOL)
        self.bits, self._scheme = BITS_PER_SYMBOL[name], f"modulation {name!r}"
        if mcs is not None:
            table = MCS_TABLES[config.mcs_table]
            self._mcs = check_count(f"mcs, in table {config.mcs_table},", mcs, 0, len(table) - 1)
            self.bits = table[self._mcs].bits
            self._scheme = f"MCS {mcs} of table {config.mcs_table}"
        if self.bits > (most := self.transmitter.max_bits_per_symbol):
            raise ValueError(
                f"{config.waveform_names[0]!r} carries at most {most} bits a symbol; "
                f"{self._scheme} has {self.bits}"
            )
        self._coder(self.transmitter)

    def _coder(self, transmitter: Transmitter) -> Coder | None:
        coder = build_coder(transmitter, self.config)
        if coder is not None and self._mcs is not None:
            coder = coder._replace(codes=coder.codes[coder.codes["mcs"] == self._mcs])
        if coder is not None and not len(coder.codes):
            raise ValueError(
                f"{self.config.waveform_names[0]!r} cannot carry "
                f"{'any MCS' if self._mcs is None else self._scheme}: its frame's "
                f"{count_symbols(transmitter)} symbols cannot hold the smallest transport block, "
                f"{MIN_PAYLOAD} bits and a CRC"
            )
        return coder

    @property
    def bits_per_frame(self) -> int:
        return self.bits * count_symbols(self.transmitter)

    def send(self, paths: Records, snr_db: float, bandwidth_hz: float, key: int) -> Measurement:
        """One frame of data over each row of `paths`. The key fixes the data and the noise."""
        plan, arguments = self._prepare(paths, snr_db, bandwidth_hz, key)
        frames, coder = np.zeros(len(paths), FRAME), self._coder(plan.transmitter)
        serve(*arguments, frames, coder)
        lost = frames["lost"] if coder else (frames["ber"] > 0).astype(float)
        delivered = frames["information"] if coder else self.bits * (1 - lost)
        goodput = delivered * plan.costs.symbols_per_sample
        return Measurement(frames["ber"], frames["information"], lost, goodput)

    def capture(self, paths: Records, snr_db: float, bandwidth_hz: float, key: int) -> LinkSignals:
        """Send one frame over one set of paths, and return the samples of every stage."""
        plan, arguments = self._prepare(paths[None], snr_db, bandwidth_hz, key)
        return probe_link(*arguments, self._coder(plan.transmitter))

    def _prepare(
        self, paths: Records, snr_db: float, bandwidth_hz: float, key: int
    ) -> tuple[Transceiver, _Arguments]:
        """The transceiver for these paths, and the first arguments of `serve`."""
        snr = np.full(len(paths), 10 ** (snr_db / 10))
        paths = np.ascontiguousarray(paths)
        plan = self.plans.choose(paths, snr, float(bandwidth_hz))
        medium = paths, snr, plan.link_rate_hz(float(bandwidth_hz))
        return plan, (plan.transmitter, plan.receiver, *medium, self.bits, np.uint64(key))

    def sent(self, key: int) -> LinkSignals:
        """The frame of this key, received with no channel and no noise."""
        paths = Channel("AWGN").draw(np.random.default_rng(0), 1)[0]
        return self.capture(paths, NOISELESS_DB, self.config.ranges.bandwidth_hz[1], key)

    def measure(
        self,
        channel: Channel | OwnPaths,
        snr_db: float,
        frames: int,
        generator: np.random.Generator,
        errors: float = np.inf,
    ) -> Measurement:
        """Frames over independent draws of a channel. It stops early once `errors` are lost."""
        snr_db = check_number("snr_db", snr_db, *LIMITS["snr_db"])
        frames = check_count("frames", frames, 1, MAX_FRAMES)
        results = np.empty((len(Measurement._fields), frames))
        for first in range(0, frames, BATCH):
            paths = channel.draw(generator, min(BATCH, frames - first), first)
            batch = self.send(paths, snr_db, channel.bandwidth_hz, next_episode_seed(generator))
            results[:, first : first + BATCH] = batch
            if (lost := batch.lost.sum()) >= errors:
                last = first + np.searchsorted(batch.lost.cumsum(), errors)
                return Measurement(*results[:, : last + 1])
            errors -= lost
        return Measurement(*results)
