"""Rapp's amplifier and the back-off rule, against separate calculations."""

import numpy as np

from isac_gym.bench.validation.reference import (
    RAPP,
    RAPP_ACLRS_DB,
    RAPP_BACK_OFFS_DB,
    RAPP_GRID,
    RAPP_INPUTS_DB,
)
from isac_gym.bench.validation.trial import Finding, Trial, curve, mean
from isac_gym.phy.amplifier import with_rapp
from isac_gym.phy.back_off import backed_off, measure
from isac_gym.phy.layout import lay_out
from isac_gym.phy.transmitter import Transmitter
from isac_gym.phy.waveforms import resolve
from isac_gym.viz.curves import Curve, Panel

#: Each is an independent estimate, from several frames.
_BATCHES = 10


def check(trial: Trial) -> Finding:
    aclrs, evms, outputs = zip(*(_gaussian_curves(trial, p) for p in RAPP), strict=True)
    rule = [each for p in RAPP for each in _rule_curves(trial, p)]
    x_label = "Input back-off (dB)"
    return Finding(
        "Amplifier",
        "OFDM with 1,272 subcarriers goes through Rapp's amplifier, and is compared with a "
        "numerical integration for a Gaussian signal. The rule's output back-offs are compared "
        "with a separate simulation that gives them to 0.1 dB, and 0.2 dB is allowed.",
        [
            Panel("Amplifier: leakage", x_label, "ACLR (dB)", aclrs),
            Panel("Amplifier: distortion in the band", x_label, "EVM (%)", evms, True),
            Panel("Amplifier: compression", x_label, "Output back-off (dB)", outputs),
            Panel("The back-off rule", "Least ACLR (dB)", "Output back-off (dB)", rule),
        ],
    )


def _figures(trial: Trial, transmitter: Transmitter, bits: int, frames: int) -> np.ndarray:
    """ACLR, EVM in percent and output back-off, (3, batches)."""
    keys = (np.uint64(trial.key()) for _ in range(_BATCHES))
    figures = [measure(transmitter, bits, trial.count(frames), key) for key in keys]
    return np.transpose(np.multiply(figures, [1, 100, 1]))


def _gaussian_curves(trial: Trial, p: int) -> list[Curve]:
    layout = lay_out(resolve("ofdm"), RAPP_GRID)
    figures = np.stack(
        [_figures(trial, with_rapp(layout, db, p), 4, 20) for db in RAPP_INPUTS_DB], 1
    )
    # The reference has two decimals, and 1,272 subcarriers are not quite Gaussian.
    allowances = 0.05, 0.005 * np.array(RAPP[p][1]), 0.01
    return [
        curve(f"p = {p}", RAPP_INPUTS_DB, [*map(mean, rows)], expected, allowance=allowance)
        for rows, expected, allowance in zip(figures, RAPP[p], allowances, strict=True)
    ]


def _rule_curves(trial: Trial, p: int) -> list[Curve]:
    curves = []
    for waveform, by_bits in RAPP_BACK_OFFS_DB[p].items():
        layout = lay_out(resolve(waveform), RAPP_GRID)
        senders = [backed_off(layout, aclr_db, p) for aclr_db in RAPP_ACLRS_DB]
        for bits, expected in by_bits.items():
            found = [_figures(trial, sender, bits, 10)[2].mean() for sender in senders]
            label = f"{waveform}, {2**bits}-QAM, p = {p}"
            curves.append(curve(label, RAPP_ACLRS_DB, found, expected, allowance=0.2))
    return curves
