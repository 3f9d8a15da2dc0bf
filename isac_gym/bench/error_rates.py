"""`measure_link` and `measure_ber`: a link's error rates and goodput, with their error bars."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, stdtrit

from isac_gym.bench.fading import Channel, OwnPaths, as_channel
from isac_gym.bench.link import MAX_FRAMES, Link, Measurement, fit_band, link_settings
from isac_gym.cell import Cell
from isac_gym.checks import check_count, check_number, check_seed
from isac_gym.config import Config, Grid
from isac_gym.config.serial import ConfigLike
from isac_gym.jobs.progress import progress_bar
from isac_gym.scenario import LIMITS, SPEED_OF_LIGHT_MPS

#: Without a config, a link has the defaults of `measure_ber`.
LINK_DEFAULTS = Config(
    waveforms=("ofdm", "ocdm", "otfs", "sc"), channel=Channel.profile, csi="perfect"
)
MAX_POINTS = 1000
#: What a 95% interval leaves out at each end.
_TAIL = 0.025


class LinkResult(NamedTuple):
    """Numbers for one point, or arrays for a curve. `_low` and `_high` end 95% intervals."""

    #: Of the decoded payload if the link is coded.
    ber: Any
    ber_low: Any
    ber_high: Any
    #: The share of frames that were lost. An uncoded frame is lost to one wrong bit.
    bler: Any
    bler_low: Any
    bler_high: Any
    #: The payload of the other frames, over the airtime and the bandwidth.
    goodput_bps_per_hz: Any
    goodput_bps_per_hz_low: Any
    goodput_bps_per_hz_high: Any
    #: How many frames were sent, and how many lost.
    frames: Any
    errors: Any


class Point(NamedTuple):
    """One point of a curve, checked and ready to be measured."""

    link: Link
    channel: Channel | OwnPaths
    snr_db: float
    frames: int
    errors: float
    seed: int

    def measure(self) -> LinkResult:
        generator = np.random.default_rng(self.seed)
        return _summarise(
            self.link.measure(self.channel, self.snr_db, self.frames, generator, self.errors)
        )


def measure_link(
    waveform: Any,
    mcs: int | None = None,
    snr_db: ArrayLike = 20.0,
    channel: str | Cell | None = None,
    **options: Any,
) -> LinkResult:
    """The bit and block error rates and the goodput of one link, counted by the env's kernels.

    With an `mcs` of `mcs_table` (1 or 2), each frame carries one transport block of NR's LDPC code.
    With `coding="ldpc"` alone, link adaptation chooses each frame's MCS. Otherwise the link is
    uncoded: it sends `modulation`, or with `coding="none"` the MCS's.

    It takes the arguments of `measure_ber`, a `config`, any setting of `Config`, and these:
    - `speed_mps` sets the largest Doppler shift, at `carrier_hz`.
    - `errors` stops a point once so many of its `frames` are lost.
    Either `snr_db` or `speed_mps` may be a list, and then each field of the result is an array.

    >>> measure_link("ofdm", mcs=16, snr_db=[7, 10], channel="awgn", frames=20).bler.tolist()
    [1.0, 0.0]
    """
    points = list(plan_points(waveform, mcs, snr_db, channel, **options))
    if np.ndim(snr_db) == np.ndim(options.get("speed_mps", 0)) == 0:
        return points[0].measure()
    results = []
    with progress_bar("Measuring", len(points)) as report:
        for point in points:
            results.append(point.measure())
            report(len(results))
    return LinkResult(*map(np.array, zip(*results, strict=True)))


def measure_ber(
    waveform: Any,
    modulation: str = "qpsk",
    snr_db: float = 20.0,
    channel: str | Cell = Channel.profile,
    *,
    delay_spread_s: float | None = None,
    max_doppler_hz: float | None = None,
    bandwidth_hz: float | None = None,
    whole_sample_delays: bool | None = None,
    csi: str = "perfect",
    equalizer: str = "one-tap",
    grid: Grid | Mapping[str, int] | None = None,
    frames: int = 2000,
    seed: int = 0,
    **settings: Any,
) -> float:
    """The uncoded bit error rate of one link, counted by the kernels that the environment uses.

    `waveform` is a name, a variant such as "ofdm(cp=32)", or a waveform object. `modulation` is
    "qpsk", "16qam", "64qam" or "256qam", Gray-labelled. `snr_db` is the mean Es/N0 in an occupied
    bin; the prefix's energy is not charged.

    `channel` is "AWGN", flat "Rayleigh", "EVA", or "TDL-A" to "TDL-E" (the default is TDL-C), drawn
    afresh for each frame with a mean gain of 1. The delay spread is by default 100 ns for TDL and
    357 ns for EVA, and AWGN has no Doppler (by default 0). `bandwidth_hz` (3.84 MHz) is the sample
    rate, so bins are `bandwidth_hz / grid.samples` apart. Delays are fractional unless
    `whole_sample_delays` rounds them. `channel` may also be a `Cell`: frames then take its users'
    paths in turn, at its bandwidth and at `snr_db`.

    `csi` is "perfect" or "pilots", and `equalizer` is "one-tap", "lmmse" or "ep". With "pilots",
    the pilot pattern follows the channel and the SNR unless the waveform names one. With one seed,
    all waveforms and SNRs meet the same channels.

    `settings` are further fields of `Config`. With `subcarrier_spacing_hz`, the bandwidth sets the
    number of subcarriers, and by default it is the grid's own.
    """
    settings |= {"csi": csi, "equalizer": equalizer, "grid": {} if grid is None else grid}
    if "coding" in settings:
        raise ValueError("measure_ber is for uncoded links; measure_link takes coding")
    config, bandwidth_hz = fit_band(None, channel, bandwidth_hz, **settings)
    link = Link(waveform, modulation, **link_settings(config))
    fading = as_channel(
        channel,
        delay_spread_s=delay_spread_s,
        max_doppler_hz=max_doppler_hz,
        bandwidth_hz=bandwidth_hz,
        whole_sample_delays=whole_sample_delays,
    )
    generator = np.random.default_rng(check_seed(seed))
    return float(link.measure(fading, snr_db, frames, generator).ber.mean())


def plan_points(
    waveform: Any,
    mcs: int | None,
    snr_db: ArrayLike,
    channel: str | Cell | None,
    *,
    modulation: str | None = None,
    speed_mps: ArrayLike | None = None,
    delay_spread_s: float | None = None,
    max_doppler_hz: float | None = None,
    bandwidth_hz: float | None = None,
    whole_sample_delays: bool | None = None,
    frames: int = 2000,
    errors: int | None = None,
    seed: int = 0,
    config: ConfigLike = None,
    **settings: Any,
) -> Iterator[Point]:
    """The points that `measure_link` measures for these arguments."""
    given = {"coding": "ldpc"} if mcs is not None else {}
    given |= {name: value for name, value in settings.items() if value is not None}
    config = LINK_DEFAULTS if config is None else config
    config, bandwidth_hz = fit_band(config, channel, bandwidth_hz, **given)
    if modulation is not None and (mcs is not None or config.coding != "none"):
        raise ValueError("an MCS has its own modulation; give modulation only for an uncoded link")
    link = Link(waveform, modulation or "qpsk", mcs=mcs, **link_settings(config))

    snrs_db, dopplers_hz = _listed("snr_db", snr_db), [max_doppler_hz]
    if speed_mps is not None:
        if max_doppler_hz is not None or isinstance(channel, Cell):
            other = "max_doppler_hz" if max_doppler_hz is not None else "your own paths"
            raise ValueError(f"give a speed or {other}, not both: each sets the Doppler shifts")
        dopplers_hz = [
            v * config.carrier_hz / SPEED_OF_LIGHT_MPS for v in _listed("speed_mps", speed_mps)
        ]
    if len(snrs_db) > 1 and len(dopplers_hz) > 1:
        raise ValueError("a curve is against SNR or against speed; give one value of the other")
    frames = check_count("frames", frames, 1, MAX_FRAMES)
    stop = np.inf if errors is None else check_count("errors", errors, 1, MAX_FRAMES)
    for doppler_hz in dopplers_hz:
        fading = as_channel(
            channel or config.channel,
            delay_spread_s=delay_spread_s,
            max_doppler_hz=doppler_hz,
            bandwidth_hz=bandwidth_hz,
            whole_sample_delays=whole_sample_delays,
        )
        yield from (Point(link, fading, db, frames, stop, check_seed(seed)) for db in snrs_db)


def _listed(name: str, values: Any) -> list[float]:
    listed = list(values) if np.ndim(values) else [np.asarray(values).item()]
    check_count(f"the number of values of {name}", len(listed), 1, MAX_POINTS)
    return [check_number(name, each, *LIMITS[name]) for each in listed]


def _summarise(measured: Measurement) -> LinkResult:
    """BLER has Clopper and Pearson's interval. The others have Student's, over the frames, since
    bit errors come in bursts. Where few frames differ from the rest, BLER's interval widens theirs.
    """
    frames, lost = len(measured.lost), int(measured.lost.sum())
    low = float(betaincinv(lost, frames - lost + 1, _TAIL)) if lost else 0.0
    high = float(betaincinv(lost + 1, frames - lost, 1 - _TAIL)) if lost < frames else 1.0
    ber, ber_low, ber_high = _mean(measured.ber)
    goodput, least, most = _mean(measured.goodput_bps_per_hz)
    if lost < 2:
        ber_low, ber_high = 0.0, max(high / 2, ber)
    if lost < frames:
        each = goodput * frames / (frames - lost)
        least, most = min(least, each * (1 - high)), max(most, each * (1 - low))
    bler = lost / frames
    return LinkResult(ber, ber_low, ber_high, bler, low, high, goodput, least, most, frames, lost)


def _mean(values: NDArray[np.float64]) -> tuple[float, float, float]:
    count, mean = len(values), float(values.mean())
    half = (
        float(stdtrit(count - 1, 1 - _TAIL) * values.std(ddof=1) / np.sqrt(count))
        if count > 1
        else 0.0
    )
    return mean, max(mean - half, 0.0), mean + half
