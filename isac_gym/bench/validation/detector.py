"""The LMMSE equaliser and the iterative detector at 500 km/h, against a separate simulation."""

import numpy as np

from isac_gym.bench.fading import Channel
from isac_gym.bench.link import Link
from isac_gym.bench.validation.reference import (
    DETECTOR_BER,
    DETECTOR_DOPPLER_HZ,
    DETECTOR_GRID,
    DETECTOR_SNRS_DB,
    DETECTOR_SPACING_HZ,
)
from isac_gym.bench.validation.trial import Estimate, Finding, Trial, curve, frame_mean
from isac_gym.cell.tables import EVA_DELAY_SPREAD_S
from isac_gym.viz.curves import Curve, Panel

_CHANNEL = Channel(
    "EVA",
    EVA_DELAY_SPREAD_S,
    DETECTOR_DOPPLER_HZ,
    DETECTOR_GRID.samples * DETECTOR_SPACING_HZ,
    whole_sample_delays=True,
    rays_per_tap=1,
)


def check(trial: Trial) -> Finding:
    curves = [_curve(trial, *receiver) for receiver in DETECTOR_BER]
    return Finding(
        "Iterative detection",
        "QPSK in EVA at 500 km/h, 4 GHz and 15 kHz, with perfect knowledge of the channel, against "
        "a separate simulation with exact solves. Its blocks end in 4 zeros where ours have a "
        "prefix of 4 samples, for which 10% is allowed. The errors of both samples count.",
        [Panel("BER at 500 km/h", "SNR (dB)", "BER", curves, True)],
    )


def _curve(trial: Trial, waveform: str, equalizer: str) -> Curve:
    link = Link(waveform, grid=DETECTOR_GRID, equalizer=equalizer)
    expected, their_errors = DETECTOR_BER[waveform, equalizer]
    estimates = []
    for snr_db, theirs in zip(DETECTOR_SNRS_DB, their_errors, strict=True):
        ber, ours = frame_mean(
            link.measure(_CHANNEL, snr_db, trial.count(8000), trial.generator).ber
        )
        estimates.append(Estimate(ber, np.hypot(ours, theirs)))
    label, allowance = f"{waveform}, {equalizer}", 0.1 * np.array(expected)
    return curve(
        label, DETECTOR_SNRS_DB, estimates, expected, allowance=allowance, standard_errors=4
    )
