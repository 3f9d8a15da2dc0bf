"""Symbol division and clutter cancellation against theory."""

import numpy as np
from numpy.typing import ArrayLike

from isac_gym.bench.link import BITS_PER_SYMBOL
from isac_gym.bench.validation.signals import GRID, reference_radar, sidelobe_db
from isac_gym.bench.validation.theory import from_db, point_powers
from isac_gym.bench.validation.trial import Finding, Trial, curve, in_db, mean
from isac_gym.phy.radar.sensing import SIDELOBE_FLOOR_DB
from isac_gym.scene import TARGET
from isac_gym.simulation.probe import radar_maps
from isac_gym.viz.curves import Curve, Panel

#: The formulas are for plain division, and 256-QAM's weakest points lie below the receiver's floor.
_MODULATIONS = ["qpsk", "16qam", "64qam"]
_POWERS = [point_powers(BITS_PER_SYMBOL[name]) for name in _MODULATIONS]
#: Division weighs each bin's noise by the inverse of its symbol's power.
_NOISE_GAINS = np.array([np.mean(1 / powers) for powers in _POWERS])
_CELLS = GRID.samples * GRID.blocks


def check(trial: Trial) -> Finding:
    noise = [_noise_curve(trial, "periodic", 1), _noise_curve(trial, "reciprocal", _NOISE_GAINS)]
    return Finding(
        "Radar receivers",
        "OFDM on 64 bins by 16 blocks, with no window and the echo inside the prefix. The periodic "
        "matched filter leaves sidelobes of (kurtosis - 1) / NM. Division leaves only the "
        "interference between carriers of a moving target, and raises the noise by the mean of "
        "1 / |symbol|^2. The canceller subtracts the mean over the pulses, so it keeps "
        "1 - sinc^2 of an echo's energy.",
        [
            Panel("Sidelobes", "", "Level over the peak (dB)", _sidelobe_curves(trial)),
            Panel("Noise after the receiver", "", "Over the ideal filter's (dB)", noise),
            Panel(
                "Clutter cancellation",
                "Doppler (bins)",
                "Echo's energy kept",
                [_cancellation_curve(trial)],
            ),
        ],
    )


def _sidelobe_curves(trial: Trial) -> list[Curve]:
    kurtosis, doppler_bins = np.array([np.mean(powers**2) for powers in _POWERS]), 2
    spacings = doppler_bins / GRID.blocks * GRID.samples / (GRID.samples + GRID.cp)
    interference = 1 / np.sinc(spacings) ** 2 - 1
    cases = {
        "periodic": ("periodic", 0, kurtosis - 1),
        "reciprocal": ("reciprocal", 0, np.zeros(len(_POWERS))),
        "reciprocal, moving target": ("reciprocal", doppler_bins, interference * _NOISE_GAINS),
    }
    return [
        curve(
            label,
            _MODULATIONS,
            [sidelobe_db(trial, reference_radar("ofdm", m, receiver), bins) for m in _MODULATIONS],
            10 * np.log10(np.maximum(leaked / _CELLS, from_db(SIDELOBE_FLOOR_DB))),
            allowance=1e-9,
        )
        for label, (receiver, bins, leaked) in cases.items()
    ]


def _noise_curve(trial: Trial, receiver: str, expected: ArrayLike) -> Curve:
    levels = []
    for modulation in _MODULATIONS:
        radar, ratios = reference_radar("ofdm", modulation, receiver), []
        for key in trial.keys(200):
            noise = radar_maps(radar.listen([], key))
            peak = radar.echoes([(1, 5, 0, TARGET)], key)[0, 5, 0]
            ratios.append(np.mean(np.abs(noise / peak) ** 2) * _CELLS)
        levels.append(in_db(mean(ratios)))
    return curve(receiver, _MODULATIONS, levels, 10 * np.log10(expected))


def _cancellation_curve(trial: Trial) -> Curve:
    # A long stride keeps the Doppler far below the spacing of the bins.
    radars = [
        reference_radar("ofdm", "qpsk", "periodic", stride=100, cancel_clutter=on)
        for on in (True, False)
    ]
    dopplers, kept = np.linspace(-2, 2, 17), []
    for bins in dopplers:
        key, echo = trial.key(), [(1, 5, bins / GRID.blocks, TARGET)]
        after, before = (np.sum(abs(r.echoes(echo, key)) ** 2) for r in radars)
        kept.append(float(after / before))
    static_share = (np.sinc(dopplers) / np.sinc(dopplers / GRID.blocks)) ** 2
    return curve("cancel_clutter=True", dopplers, kept, 1 - static_share, allowance=1e-4)
