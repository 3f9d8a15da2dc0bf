"""Radio plots, one call each. Each returns a matplotlib `Figure`; save it with `savefig`.

A waveform is a name, a variant such as "ofdm(cp=32)", or a waveform object. `config` is a
`Config`, a mapping or a TOML path. It supplies the waveforms, the channel and the
link's settings that a call leaves out.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import welch

from isac_gym.bench.error_rates import LINK_DEFAULTS, measure_ber
from isac_gym.bench.fading import as_channel
from isac_gym.bench.link import Link, fit_band, link_settings
from isac_gym.bench.radar import block_powers, cell_dwell, form_beams
from isac_gym.bench.signal import ambiguity_db, transmitted
from isac_gym.cell import Cell
from isac_gym.checks import check_count, check_number, check_seed
from isac_gym.config import Config, Grid
from isac_gym.config.serial import ConfigLike, resolve_config
from isac_gym.experiments.link_curves import LinkCurves
from isac_gym.phy.papr import OVERSAMPLING
from isac_gym.phy.radar.detection import bin_sizes
from isac_gym.scenario import LIMITS, SPEED_OF_LIGHT_MPS, Scenario
from isac_gym.scene import CLUTTER, TARGET
from isac_gym.simulation import episode_seeds, next_episode_seed
from isac_gym.simulation.runs import build_cell
from isac_gym.simulation.simulator import simulator_for
from isac_gym.viz.link_curves import draw_link_curves
from isac_gym.viz.radio import draw_constellation, draw_lines, draw_map
from isac_gym.viz.style import waveform_label

__all__ = [
    "ambiguity",
    "ber",
    "bler",
    "constellation",
    "papr_ccdf",
    "range_doppler",
    "spectrum",
    "tradeoff",
]

AnyGrid = Grid | Mapping[str, int] | None
_CELL = Scenario(0.1, 0.7, 0.2, 20, 50e-9, 1000, 80e6, 40)
_SHARED_CELL = Scenario(0.3, 0.4, 0.3, 10, 50e-9, 1000, 80e6, 40)


def constellation(
    waveform: Any,
    modulation: str = "qpsk",
    snr_db: float = 20.0,
    channel: str | Cell | None = None,
    *,
    csi: str | None = None,
    equalizer: str | None = None,
    grid: AnyGrid = None,
    config: ConfigLike = None,
    frames: int = 4,
    seed: int = 0,
    **options: Any,
) -> Figure:
    """The equalised symbols of a few frames. The arguments are those of `measure_ber`."""
    config = _settings(config, LINK_DEFAULTS, csi=csi, equalizer=equalizer, grid=grid)
    settings = {name: options.pop(name) for name in vars(config).keys() & options.keys()}
    config, bandwidth_hz = fit_band(config, channel, options.pop("bandwidth_hz", None), **settings)
    link = Link(waveform, modulation, **_uncoded(config))
    medium = as_channel(channel or config.channel, bandwidth_hz=bandwidth_hz, **options)
    generator = _generator(seed)
    snr_db = check_number("snr_db", snr_db, *LIMITS["snr_db"])
    received: list[Any] = []
    sent: list[Any] = []
    for paths in medium.draw(generator, check_count("frames", frames, 1, 1000)):
        key = next_episode_seed(generator)
        seen = link.capture(paths, snr_db, medium.bandwidth_hz, key)
        received.append(seen.equalised.ravel())
        sent.append(seen.symbols.round(2).ravel())
    title = f"{_label(waveform)}, {medium.profile}, {snr_db:g} dB"
    return draw_constellation(np.hstack(received), np.unique(np.hstack(sent)), title)


def spectrum(
    waveforms: Any = None,
    modulation: str = "qpsk",
    *,
    grid: AnyGrid = None,
    config: ConfigLike = None,
    frames: int = 50,
    seed: int = 0,
) -> Figure:
    """The power spectral density of each waveform on its `grid`, before any amplifier or filter."""
    lines, frames = {}, check_count("frames", frames, 1, 1000)
    config = _settings(config, waveforms=waveforms, grid=grid)
    for name, waveform in _named(config).items():
        stream = transmitted(waveform, modulation, frames, _generator(seed), grid=config.grid)
        frequencies, density = welch(
            stream,
            OVERSAMPLING,
            nperseg=min(1024, len(stream)),
            detrend=False,
            return_onesided=False,
        )
        lines[name] = np.fft.fftshift(frequencies), 10 * np.log10(np.fft.fftshift(density))
    return draw_lines(
        lines,
        xlabel="Frequency / bandwidth",
        ylabel="Power spectral density (dB)",
        xlim=(-1.25, 1.25),
        ylim=(-50, 10),
    )


def papr_ccdf(
    waveforms: Any = None,
    modulation: str = "qpsk",
    *,
    grid: AnyGrid = None,
    config: ConfigLike = None,
    blocks: int = 50_000,
    seed: int = 0,
) -> Figure:
    """The share of blocks, pilots included, whose peak is so far above the mean power.

    As the `papr_db` metric, it is taken before the amplifier.
    """
    lines, blocks = {}, check_count("blocks", blocks, 100, 10**7)
    shares = np.geomspace(1, 10 / blocks, 200)
    config = _settings(config, waveforms=waveforms, grid=grid)
    for name, waveform in _named(config).items():
        powers = block_powers(waveform, modulation, blocks, _generator(seed), grid=config.grid)
        peaks = np.quantile(powers["peak"], 1 - shares)
        lines[name] = 10 * np.log10(peaks / powers["mean"].mean()), shares
    return draw_lines(lines, xlabel="PAPR (dB)", ylabel="Share of blocks above", yscale="log")


def ambiguity(
    waveform: Any,
    modulation: str = "qpsk",
    *,
    grid: AnyGrid = None,
    config: ConfigLike = None,
    max_delay_samples: int = 24,
    seed: int = 0,
) -> Figure:
    """The ambiguity function of one frame on its `grid`, with no window and no amplifier."""
    lags = OVERSAMPLING * check_count("max_delay_samples", max_delay_samples, 1, 4096)
    grid = _settings(config, grid=grid).grid
    stream = transmitted(waveform, modulation, 1, _generator(seed), grid=grid)
    spacings, samples = np.linspace(-2, 2, 321), grid.samples
    return draw_map(
        np.arange(-lags, lags + 1) / OVERSAMPLING,
        spacings,
        ambiguity_db(stream, lags, spacings / (samples * OVERSAMPLING)),
        title=f"Ambiguity function of {_label(waveform)}",
        xlabel="Delay (samples)",
        ylabel="Doppler / subcarrier spacing",
    )


def range_doppler(
    waveform: Any, scenario: Any = _CELL, seed: int = 0, config: ConfigLike = None
) -> Figure:
    """What the radar sees in `simulate(scenario, seed, config)`, and where the reflectors are.

    With an array, each bin shows its strongest beam.
    """
    transceiver, seen = cell_dwell(scenario, seed, resolve_config(config, waveforms=(waveform,)))
    strongest = form_beams(transceiver.radar.array, seen.maps).max(axis=0)[1:-1, 1:-1]
    power = np.fft.fftshift(strongest, axes=1).T
    bin_m, bin_mps = bin_sizes(transceiver.radar, seen)
    to_m, to_mps = SPEED_OF_LIGHT_MPS / 2, transceiver.radar.wavelength_m / 2
    truth, kinds = seen.reflectors, seen.reflectors["kind"]
    places = np.column_stack([truth["delay_s"] * to_m, truth["doppler_hz"] * to_mps])
    return draw_map(
        np.arange(power.shape[1]) * bin_m,
        (np.arange(len(power)) - len(power) // 2) * bin_mps,
        10 * np.log10(np.maximum(power / power.max(), 1e-20)),
        {"targets": places[kinds == TARGET], "clutter": places[kinds == CLUTTER]},
        title=f"Range-Doppler map of {_label(waveform)}",
        xlabel="Range (m)",
        ylabel="Speed towards the base station (m/s)",
    )


def tradeoff(
    scenario: Any = _SHARED_CELL,
    config: ConfigLike = None,
    *,
    shares: Sequence[float] = (0, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1),
    cells: int = 20,
    seed: int = 0,
) -> Figure:
    """Each waveform's rate against its detection probability, for each sensing share.

    Each point is the mean of so many `cells` of the scenario. The radar has 8 elements unless the
    config gives it more than one.
    """
    config = resolve_config(config, detection=True)
    if config.array_elements == 1:
        config = config.replace(array_elements=8)
    shares = [check_number("each of shares", share, 0, 1) for share in shares]
    check_count("the number of shares", len(shares), 1, 1000)
    simulator, actions = simulator_for(config), range(len(config.waveforms))
    axes = [config.metric_names.index(n) for n in ("detection_probability", "spectral_efficiency")]
    points = []
    for each in episode_seeds(check_seed(seed), check_count("cells", cells, 1, 10_000)):
        scene = build_cell(scenario, each, config).scene
        points.append(
            [[simulator.run(scene, 0, a, 0, s).metrics[axes] for s in shares] for a in actions]
        )
    return draw_lines(
        dict(zip(config.waveform_names, np.mean(points, axis=0).swapaxes(1, 2), strict=True)),
        marked=True,
        title=f"Sensing share from {shares[0]:g} to {shares[-1]:g}",
        xlabel="Detection probability",
        ylabel="Spectral efficiency (bit/s/Hz)",
    )


def ber(
    waveforms: Any = None,
    modulation: str = "qpsk",
    snr_db: Sequence[float] = (0, 5, 10, 15, 20, 25),
    channel: str | Cell | None = None,
    *,
    grid: AnyGrid = None,
    config: ConfigLike = None,
    **options: Any,
) -> Figure:
    """BER against SNR. `options` go to `measure_ber`. Points with no errors are left out."""
    lines, snrs_db = {}, np.atleast_1d(snr_db)
    config = _settings(config, LINK_DEFAULTS, waveforms=waveforms, grid=grid)
    channel, options = channel or config.channel, _uncoded(config) | options
    for name, waveform in _named(config).items():
        rates = np.array(
            [measure_ber(waveform, modulation, s, channel, **options) for s in snrs_db]
        )
        lines[name] = snrs_db[rates > 0], rates[rates > 0]
    title = f"{modulation.upper()}, {as_channel(channel).profile}"
    return draw_lines(lines, True, title=title, xlabel="SNR (dB)", ylabel="BER", yscale="log")


def bler(
    waveforms: Any = None,
    mcs: int | Sequence[int] | None = 9,
    snr_db: float | Sequence[float] = tuple(range(0, 21, 2)),
    channel: str | Cell | None = None,
    *,
    uncoded: bool = False,
    errors: int | None = 200,
    config: ConfigLike = None,
    **options: Any,
) -> Figure:
    """BLER against SNR or speed, with 95% error bars. `options` go to `measure_link`.

    Each waveform has a curve for each `mcs`, or with None for link adaptation. `uncoded` adds the
    same modulations with no code. Points with no errors are left out.
    """
    config = _settings(config, LINK_DEFAULTS, waveforms=waveforms)
    schemes = np.atleast_1d(np.array(mcs, object)).tolist()
    curves = LinkCurves(config, schemes, snr_db, channel, uncoded=uncoded, errors=errors, **options)
    return draw_link_curves(curves.measure(), curves.title, ["bler"])


def _settings(config: ConfigLike, default: Config | None = None, **arguments: Any) -> Config:
    """The config, changed by those arguments that were given."""
    given = {name: value for name, value in arguments.items() if value is not None}
    return resolve_config(default if config is None else config, **given)


def _uncoded(config: Config) -> dict[str, Any]:
    """Its settings for a link with no code."""
    return link_settings(config.replace(coding="none", channel=Config.channel))


def _named(config: Config) -> dict[str, Any]:
    return dict(zip(config.waveform_names, config.waveforms, strict=True))


def _label(waveform: Any) -> str:
    return waveform_label(*_named(Config(waveforms=(waveform,))))


def _generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(check_seed(seed))
