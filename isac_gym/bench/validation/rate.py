"""The achieved rate against the constellation's capacity."""

import numpy as np

from isac_gym.bench.fading import Channel
from isac_gym.bench.link import BITS_PER_SYMBOL, Link
from isac_gym.bench.validation.theory import capacity, from_db
from isac_gym.bench.validation.trial import Finding, Trial, curve, mean
from isac_gym.config import Grid
from isac_gym.config.config import BUILT_IN_WAVEFORMS
from isac_gym.viz.curves import Curve, Panel

_SNRS_DB, _SHORT_FRAME_SNRS_DB = range(-10, 25, 5), range(-40, -15, 5)
#: Where errors are too rare to be met, the sample has no spread. A third is the nat a frame.
_RARE_ERRORS_BITS = 3e-3
#: Bit/s/Hz: a fifteenth of the rate below which a user is in outage.
_NEAR_ZERO = 0.01


def check(trial: Trial) -> Finding:
    known, estimated = (
        [_awgn_curve(trial, modulation, csi) for modulation in BITS_PER_SYMBOL]
        for csi in ("perfect", "pilots")
    )
    noise = [_noise_curve(trial, csi) for csi in ("perfect", "pilots")]
    return Finding(
        "Achieved rate",
        "With the channel known, the rate must equal the constellation's capacity; with pilots, or "
        f"in FMCW's frame of 12 symbols, it must not exceed it. {_RARE_ERRORS_BITS} bits are "
        "allowed for errors too rare to be met, and for the nat that each frame gives up. "
        "On noise, the receiver expects a signal at 10 dB and none arrives.",
        [
            Panel("OFDM in AWGN, channel known", "SNR (dB)", "Bits a symbol", known),
            Panel("OFDM in AWGN, channel estimated", "SNR (dB)", "Bits a symbol", estimated),
            Panel("FMCW in AWGN", "SNR (dB)", "Bits a symbol", [_short_frame_curve(trial)]),
            Panel("Noise alone", "", "bit/s/Hz", noise),
        ],
    )


def _awgn_curve(trial: Trial, modulation: str, csi: str) -> Curve:
    link, channel = Link("ofdm", modulation, csi), Channel("AWGN")
    paths = channel.draw(trial.generator, 1)
    rates = [
        mean([link.send(paths, db, channel.bandwidth_hz, k).information for k in trial.keys(200)])
        for db in _SNRS_DB
    ]
    expected = [capacity(link.bits, snr) for snr in from_db(_SNRS_DB)]
    relation = "equals" if csi == "perfect" else "at most"
    return curve(
        modulation, _SNRS_DB, rates, expected, allowance=_RARE_ERRORS_BITS, relation=relation
    )


def _short_frame_curve(trial: Trial) -> Curve:
    """FMCW has 12 symbols a frame, each with the energy of all the occupied bins."""
    link, channel = Link("fmcw"), Channel("AWGN")
    paths = channel.draw(trial.generator, trial.count(8000))
    rates = [
        mean(link.send(paths, db, channel.bandwidth_hz, trial.key()).information)
        for db in _SHORT_FRAME_SNRS_DB
    ]
    expected = [capacity(link.bits, Grid.occupied * snr) for snr in from_db(_SHORT_FRAME_SNRS_DB)]
    return curve("qpsk", _SHORT_FRAME_SNRS_DB, rates, expected, relation="at most")


def _noise_curve(trial: Trial, csi: str) -> Curve:
    channel, rates = Channel("AWGN"), []
    silent = channel.draw(trial.generator, 1)
    silent["gain"] = 0
    for waveform in BUILT_IN_WAVEFORMS:
        link = Link(waveform, csi=csi)
        sent = link.transmitter
        per_sample = link.bits_per_frame / link.bits / (sent.blocks * (sent.samples + sent.cp))
        bits = [link.send(silent, 10, channel.bandwidth_hz, k).information for k in trial.keys(200)]
        rates.append(mean(np.multiply(bits, per_sample)))
    return curve(f"csi={csi}", BUILT_IN_WAVEFORMS, rates, _NEAR_ZERO, relation="at most")
