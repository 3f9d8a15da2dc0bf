"""The channel's statistics, measured on received samples, against the request."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import j0

from isac_gym.bench.fading import Channel
from isac_gym.bench.link import NOISELESS_DB, Link
from isac_gym.bench.validation.trial import (
    Estimate,
    Finding,
    Trial,
    curve,
    in_db,
    jackknife,
    mean,
)
from isac_gym.cell.descriptors import observe
from isac_gym.cell.evolution import publish
from isac_gym.config import Config, Grid
from isac_gym.config.config import BUILT_IN_WAVEFORMS, CHANNELS
from isac_gym.numerics.jit import kernel
from isac_gym.scenario import SPEED_OF_LIGHT_MPS, Scenario
from isac_gym.scene import Records
from isac_gym.simulation.runs import build_cell
from isac_gym.viz.curves import Curve, Panel

_CELL = Scenario(0, 1, 0, 15, 0, 0, 10e6, 30)
#: Its prefix covers the last path of every user.
_GRID = Grid(cp=128)
_DELAY_SPREADS_NS = (30, 50, 70)
_DOPPLER_SPREADS_HZ = (200, 1000, 3000)


def check(trial: Trial) -> Finding:
    correlations = [_link_autocorrelation(trial), _cell_autocorrelation(trial)]
    snrs = [_snr_curve(trial, snr_db, hz) for snr_db, hz in ((0, 5e6), (15, 20e6), (30, 100e6))]
    delays = [spread_curve(trial, p, "delay_spread_s", _DELAY_SPREADS_NS, 1e-9) for p in CHANNELS]
    dopplers = [spread_curve(trial, p, "doppler_spread_hz", _DOPPLER_SPREADS_HZ) for p in CHANNELS]
    return Finding(
        "Channel",
        "The cells are those that the environment builds from z. SNR is the received signal's "
        "power over the noise's in the occupied bins, averaged over users and fading. The spreads "
        "come from how fast the received signal's gain changes between bins and between blocks, "
        "averaged over the users as in eq. 11; 2% is allowed for finite differences and for delays "
        "rounded to 1/16 of a sample.",
        [
            Panel("Fading against J0", "Lag x largest Doppler", "Autocorrelation", correlations),
            Panel("Realised SNR", "", "Realised - requested (dB)", snrs),
            Panel("Realised delay spread", "Requested (ns)", "Realised / requested", delays),
            Panel("Realised Doppler spread", "Requested (Hz)", "Realised / requested", dopplers),
        ],
    )


def _received(link: Link, paths: Records, bandwidth_hz: float, key: int) -> NDArray[Any]:
    return link.capture(paths, NOISELESS_DB, bandwidth_hz, key).received.astype(complex)


def _occupied(samples: NDArray[Any]) -> NDArray[Any]:
    edge = (_GRID.samples - _GRID.occupied) // 2
    return np.fft.fftshift(np.fft.fft(samples, axis=0), axes=0)[edge:-edge]


def _link_autocorrelation(trial: Trial) -> Curve:
    """Within a block, then across blocks: the kernel turns the phase differently for each."""
    link, key, period = Link("fmcw"), trial.key(), Grid.samples + Grid.cp
    channel = Channel("Rayleigh", max_doppler_hz=4e3, bandwidth_hz=1e6)
    lags = np.array([0, 24, 48, 72, 96, 120, *range(period, 3 * period + 1, period // 3)])
    sent, products = link.sent(key).received, []
    for paths in channel.draw(trial.generator, trial.count(2000)):
        gains = _received(link, paths, channel.bandwidth_hz, key) / sent
        later = [gains[lag % period, lag // period :][:10] for lag in lags]
        products.append(np.mean(later * gains[0, :10].conj(), axis=1).real)
    turns = lags * channel.max_doppler_hz / channel.bandwidth_hz
    estimates = [mean(each) for each in np.transpose(products)]
    return curve("received samples", turns, estimates, j0(2 * np.pi * turns))


def _cell_autocorrelation(trial: Trial) -> Curve:
    """The paths of a cell's users, under scattering from all sides."""
    config = Config(num_users=trial.count(10_000))
    cells = build_cell(_CELL, trial.key(), config)
    cell, users, scene = cells.states[0], cells.users[0], cells.scene
    cell["angular_spread"], cell["scatterer_speed_mps"], cell["los_share"] = 1, 0, 0
    kernel(observe)(cells.site, cell, users, scene.paths[0, 0], scene.scenarios[0])
    kernel(publish)(cells.site, cell, users, scene, 0)
    blocked = users["line_of_sight"] == 0
    paths, turns = scene.paths[0, 0, blocked], np.linspace(0, 1.75, 15)
    largest_hz = users["speed_mps"][blocked, None] * config.carrier_hz / SPEED_OF_LIGHT_MPS
    gains = [
        np.sum(paths["gain"] * np.exp(2j * np.pi * paths["doppler_hz"] * lag / largest_hz), axis=1)
        for lag in turns
    ]
    estimates = [mean((later * gains[0].conj()).real) for later in gains]
    return curve("a cell's paths", turns, estimates, j0(2 * np.pi * turns))


def _snr_curve(trial: Trial, snr_db: float, bandwidth_hz: float) -> Curve:
    wanted = replace(_CELL, snr_db=snr_db, bandwidth_hz=bandwidth_hz, delay_spread_s=50e-9)
    config = Config(num_users=4, frames_per_step=trial.count(400))
    scene = build_cell(replace(wanted, doppler_spread_hz=500), trial.key(), config).scene
    estimates = []
    for waveform in BUILT_IN_WAVEFORMS:
        link, powers = Link(waveform), []
        for frame in scene.paths[0]:
            for paths, snr in zip(frame, scene.snr[0], strict=True):
                key = trial.key()
                signal = _received(link, paths, bandwidth_hz, key)
                noise = link.capture(paths, 10 * np.log10(snr), bandwidth_hz, key).received - signal
                powers.append([np.mean(np.abs(_occupied(x)) ** 2) for x in (signal, noise)])
        signal, noise = np.reshape(powers, (-1, config.num_users, 2)).T
        level_db, error_db = in_db(mean(np.mean(signal / noise, axis=0)))
        estimates.append(Estimate(level_db - snr_db, error_db))
    return curve(f"{snr_db} dB, {bandwidth_hz / 1e6:g} MHz", BUILT_IN_WAVEFORMS, estimates, 0)


def spread_curve(
    trial: Trial, profile: str, field: str, requests: tuple[int, ...], unit: float = 1.0
) -> Curve:
    """`field` is "delay_spread_s" or "doppler_spread_hz"."""
    config = Config(
        num_users=3, frames_per_step=trial.count(1000), channel=profile, los_channel=profile
    )
    link, key = Link("ofdm", grid=_GRID), trial.key()
    sent, over_blocks = _occupied(link.sent(key).received), field == "doppler_spread_hz"
    bandwidth_hz = 100e6 if over_blocks else _CELL.bandwidth_hz
    spacing_hz = bandwidth_hz / _GRID.samples
    step = (_GRID.samples + _GRID.cp) / bandwidth_hz if over_blocks else spacing_hz
    estimates = []
    for request in np.multiply(requests, unit):
        wanted = replace(_CELL, bandwidth_hz=bandwidth_hz, **{field: request})
        frames = build_cell(wanted, trial.key(), config).scene.paths[0]
        moments = []
        for paths in frames.reshape(-1, frames.shape[-1]):
            response = _occupied(_received(link, paths, bandwidth_hz, key)) / sent
            moments.append(_moments(response.mean(axis=0) if over_blocks else response[:, 0]))
        radians = jackknife(_mean_spread, np.reshape(moments, (len(frames), -1, 3)))
        estimates.append(Estimate(*np.divide(radians, 2 * np.pi * step * request)))
    return curve(profile, [str(each) for each in requests], estimates, 1, allowance=0.02)


def _moments(gains: NDArray[Any]) -> tuple[Any, Any, Any]:
    """The spectrum's zeroth, first and second moments, in radians a step."""
    value, slope = (gains[1:] + gains[:-1]) / 2, np.diff(gains)
    return np.vdot(value, value).real, np.vdot(value, slope).imag, np.vdot(slope, slope).real


def _mean_spread(moments: NDArray[np.float64]) -> float:
    power, first, second = moments.sum(axis=0).T
    return np.sqrt(second / power - (first / power) ** 2).mean()
