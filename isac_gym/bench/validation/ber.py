"""Bit error rates against closed forms, and against Sionna under Doppler."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.bench.fading import Channel
from isac_gym.bench.link import BITS_PER_SYMBOL, Link
from isac_gym.bench.validation import reference
from isac_gym.bench.validation.theory import awgn_ber, from_db, rayleigh_ber
from isac_gym.bench.validation.trial import Estimate, Finding, Trial, curve, frame_mean, mean
from isac_gym.config import Grid
from isac_gym.config.config import BUILT_IN_WAVEFORMS
from isac_gym.phy.layout import Layout, lay_out
from isac_gym.phy.waveforms import resolve
from isac_gym.scene import PATH
from isac_gym.viz.curves import Curve, Panel

_GRID = Grid()
#: What each modulation needs, beyond QPSK's SNR, for a like error rate.
_EXTRA_DB = {"qpsk": 0, "16qam": 7, "64qam": 13, "256qam": 19}
#: Gain, and delay in samples. The delays are fractional, and the response has deep notches.
_STATIC_PATHS = ((0.7, 0.0), (0.5j, 1.3125), (-0.4, 4.75), (0.1 + 0.3j, 11.5))


def check(trial: Trial) -> Finding:
    by_modulation = [awgn_curve(trial, m, "ofdm", m) for m in BITS_PER_SYMBOL]
    by_waveform = [awgn_curve(trial, w, w, "qpsk") for w in BUILT_IN_WAVEFORMS]
    rayleigh = [_rayleigh_curve(trial, modulation) for modulation in BITS_PER_SYMBOL]
    static = [_static_curve(trial, waveform) for waveform in ("ocdm", "otfs", "sc", "afdm")]
    sionna = [_sionna_curve(trial, *case) for case in reference.SIONNA_BER]
    return Finding(
        "Bit error rate",
        "The receiver knows the channel. SNR is Es/N0 in an occupied bin, so a waveform with fewer "
        "symbols than bins has more energy in each: 0.9 dB for SC and 20.5 dB for FMCW. The MMSE "
        "formula takes the residual interference as Gaussian, for which 3% is allowed. Against "
        "Sionna the tolerance is 4 standard errors of the difference, plus 3%.",
        [
            Panel("OFDM in AWGN", "SNR (dB)", "BER", by_modulation, True),
            Panel("Every waveform in AWGN, QPSK", "SNR (dB)", "BER", by_waveform, True),
            Panel("OFDM in flat Rayleigh fading", "SNR (dB)", "BER", rayleigh, True),
            Panel("MMSE formula in a static channel, QPSK", "SNR (dB)", "BER", static, True),
            Panel("OFDM under Doppler, against Sionna 2.2", "SNR (dB)", "BER", sionna, True),
        ],
    )


def _symbol_gains(layout: Layout, response: NDArray[np.complex128]) -> NDArray[Any]:
    """The energy with which each spread symbol arrives, given the occupied bins' response."""
    data = (layout.sources < layout.symbols) & layout.in_band
    arriving = layout.weights[data] * response[layout.frequencies[data] + len(response) // 2]
    return np.bincount(layout.sources[data], np.abs(arriving) ** 2)


def awgn_curve(
    trial: Trial,
    label: str,
    waveform: Any,
    modulation: str,
    grid: Grid = _GRID,
    equalizer: str = "one-tap",
    bandwidth_hz: float = Channel.bandwidth_hz,
) -> Curve:
    """The standard error is that of a binomial count."""
    link = Link(waveform, modulation, grid=grid, equalizer=equalizer)
    layout = lay_out(resolve(waveform), grid)
    # Counted, not read from the weights, so that a wrong transmit power would show.
    pilot_bins = layout.is_pilot.sum()
    data_bins = grid.occupied - pilot_bins * np.any(layout.pilot_phases[layout.data_blocks])
    symbol_gain = data_bins / layout.symbols
    snrs_db = np.arange(0, 10, 3) + _EXTRA_DB[modulation] - round(10 * np.log10(symbol_gain))
    expected = awgn_ber(link.bits, from_db(snrs_db) * symbol_gain)
    channel, rates = Channel("AWGN", bandwidth_hz=bandwidth_hz), []
    frames = min(-(-trial.count(1_000_000) // link.bits_per_frame), trial.count(4000))
    for snr_db in snrs_db:
        # One at a time, since frames that shared their data would not be independent.
        sent = [link.measure(channel, snr_db, 1, trial.generator).ber for _ in range(frames)]
        rates.append(float(np.mean(sent)))
    errors = np.sqrt(expected * (1 - expected) / (frames * link.bits_per_frame))
    return curve(label, snrs_db, list(map(Estimate, rates, errors)), expected)


def _rayleigh_curve(trial: Trial, modulation: str) -> Curve:
    link = Link("ofdm", modulation, grid=Grid(samples=32, occupied=28))
    snrs_db = [snr_db + _EXTRA_DB[modulation] for snr_db in range(0, 20, 5)]
    rates = [
        frame_mean(link.measure(Channel("Rayleigh"), snr, trial.count(20_000), trial.generator).ber)
        for snr in snrs_db
    ]
    return curve(modulation, snrs_db, rates, rayleigh_ber(link.bits, from_db(snrs_db)))


def _static_curve(trial: Trial, waveform: str) -> Curve:
    grid, link, snrs_db = _GRID, Link(waveform), range(0, 13, 3)
    paths = np.array([[(g, delay / 1e6, 0, abs(g) ** 2) for g, delay in _STATIC_PATHS]], PATH)
    turns = (np.arange(grid.occupied) - grid.occupied // 2) / grid.samples
    response = sum(gain * np.exp(-2j * np.pi * turns * delay) for gain, delay in _STATIC_PATHS)
    gains = _symbol_gains(lay_out(resolve(waveform), grid), np.asarray(response))
    sinr = 1 / np.mean(1 / (1 + np.outer(from_db(snrs_db), gains)), axis=1) - 1
    rates = [
        mean([link.send(paths, snr_db, 1e6, key).ber[0] for key in trial.keys(300)])
        for snr_db in snrs_db
    ]
    expected = awgn_ber(link.bits, sinr)
    return curve(waveform, snrs_db, rates, expected, allowance=0.03 * expected)


def _sionna_curve(trial: Trial, modulation: str, doppler: float) -> Curve:
    grid, spacing_hz = reference.SIONNA_GRID, reference.SIONNA_SPACING_HZ
    link = Link("ofdm", modulation, grid=grid)
    channel = Channel(
        "TDL-A",
        reference.SIONNA_DELAY_SPREAD_S,
        doppler * spacing_hz,
        grid.samples * spacing_hz,
        whole_sample_delays=True,
    )
    # A still channel is cheap, and needs more draws to meet its rare fades.
    frames = 2400 if doppler else 16_000
    label = f"{modulation}, Doppler {doppler:g} of the spacing"
    theirs = reference.SIONNA_SNRS_DB, *reference.SIONNA_BER[modulation, doppler]
    return reference_curve(trial, label, link, channel, frames, theirs, 0.03)


def reference_curve(
    trial: Trial,
    label: str,
    link: Link,
    channel: Channel,
    frames: int,
    theirs: tuple[Sequence[float], ...],
    allowed_share: float,
) -> Curve:
    """Against another simulation's SNRs, BERs and standard errors. Both samples' errors count."""
    snrs_db, expected, their_errors = theirs
    rates = []
    for snr_db, their_error in zip(snrs_db, their_errors, strict=True):
        sent = link.measure(channel, snr_db, trial.count(frames), trial.generator)
        rate, our_error = frame_mean(sent.ber)
        rates.append(Estimate(rate, np.hypot(our_error, their_error)))
    allowance = allowed_share * np.array(expected)
    return curve(label, snrs_db, rates, expected, allowance=allowance, standard_errors=4)
