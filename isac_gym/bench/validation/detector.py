"""The LMMSE equaliser and the iterative detector at 500 km/h, against a separate simulation."""

from isac_gym.bench.fading import Channel
from isac_gym.bench.link import Link
from isac_gym.bench.validation.ber import reference_curve
from isac_gym.bench.validation.reference import (
    DETECTOR_BER,
    DETECTOR_DOPPLER_HZ,
    DETECTOR_GRID,
    DETECTOR_SNRS_DB,
    DETECTOR_SPACING_HZ,
)
from isac_gym.bench.validation.trial import Finding, Trial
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
    theirs = DETECTOR_SNRS_DB, *DETECTOR_BER[waveform, equalizer]
    return reference_curve(trial, f"{waveform}, {equalizer}", link, _CHANNEL, 8000, theirs, 0.1)
