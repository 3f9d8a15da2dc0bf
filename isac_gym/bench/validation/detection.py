"""CFAR detection against its design false-alarm rate, detection theory and the Cramer-Rao bound."""

from typing import Any

import numpy as np
from scipy.stats import beta, ncx2

from isac_gym.bench.radar import RadarBench
from isac_gym.bench.validation.theory import from_db
from isac_gym.bench.validation.trial import Estimate, Finding, Trial, curve, in_db, mean
from isac_gym.config import Grid
from isac_gym.phy.transmitter import PHASES
from isac_gym.scenario import SPEED_OF_LIGHT_MPS
from isac_gym.scene import TARGET
from isac_gym.simulation.detection import (
    cfar,
    radar_image,
    reference_cells,
    threshold_factor,
)
from isac_gym.viz.curves import Curve, Panel

_RADARS: dict[str, dict[str, Any]] = {
    "default": {},
    "5 range bins": {"range_bins": 5},
    "no window": {"radar_window": "none"},
    "clutter\ncancelled": {"cancel_clutter": True},
    "reciprocal,\n64-QAM": {"radar_receiver": "reciprocal", "modulation": "64qam"},
}
#: A window's equivalent noise bandwidth in bins, which is its loss of SNR on each axis.
_WINDOW_LOSS = {"none": 1.0, "hann": 1.5}
_DESIGN_RATE, _ROW, _COLUMN = 1e-3, 14, 9


def check(trial: Trial) -> Finding:
    false_alarms = _false_alarm_curves(trial)
    detections = [_detection_curve(trial, window) for window in _WINDOW_LOSS]
    ranges, speeds = zip(*(_error_curves(trial, window) for window in _WINDOW_LOSS), strict=True)
    snr, excess = "SNR of the whole dwell (dB)", "Mean square error over the bound (dB)"
    return Finding(
        "CFAR detection",
        "OFDM. The false-alarm rate is measured on noise; 10% is allowed for what correlation is "
        "left between reference cells. Detection is of a steady target in its own cell, against "
        "Marcum's Q function averaged over the ordered-statistic threshold. With no window the "
        "errors must meet the Cramer-Rao bound, within 0.5 dB for the finite SNR; a window can "
        "only raise them.",
        [
            Panel("False alarms", "", "Measured / design rate", false_alarms),
            Panel(f"Detection at a false-alarm rate of {_DESIGN_RATE}", snr, "Pd", detections),
            Panel("Range error against the Cramer-Rao bound", snr, excess, ranges),
            Panel("Velocity error against the Cramer-Rao bound", snr, excess, speeds),
        ],
    )


def _false_alarm_curves(trial: Trial) -> list[Curve]:
    designs, ratios = (1e-2, 1e-3), []
    for settings in _RADARS.values():
        radar = RadarBench("ofdm", **settings)
        dwells = (radar.listen([], key) for key in trial.keys(50_000 // radar.range_bins))
        powers = [np.abs(radar_image(seen)) ** 2 for seen in dwells]
        ratios.append([mean([cfar(radar.plan, p, d).mean() / d for p in powers]) for d in designs])
    return [
        curve(f"design rate {design}", list(_RADARS), measured, 1, allowance=0.1)
        for design, measured in zip(designs, zip(*ratios, strict=True), strict=True)
    ]


def _gain(radar: RadarBench, snr_db: float) -> float:
    """The echo whose energy over the whole dwell is this far above the noise density."""
    return float(np.sqrt(from_db(snr_db) / (Grid.occupied * radar.pulses)))


def _detection_curve(trial: Trial, window: str) -> Curve:
    radar, snrs_db = RadarBench("ofdm", stride=100, radar_window=window), range(4, 19, 2)
    shape = radar_image(radar.listen([], 0)).shape
    count = int(np.isfinite(reference_cells(radar.plan, np.ones(shape))[:, _ROW, _COLUMN]).sum())
    # Evenly spaced quantiles of the ordered statistic of exponential references.
    medians = -np.log1p(-beta.ppf((np.arange(500) + 0.5) / 500, count // 2 + 1, count - count // 2))
    thresholds = threshold_factor(count, _DESIGN_RATE) * medians
    expected, measured = [], []
    for snr_db in snrs_db:
        chance = ncx2.sf(2 * thresholds, 2, 2 * from_db(snr_db) / _WINDOW_LOSS[window] ** 2).mean()
        target = [(_gain(radar, snr_db), _ROW, _COLUMN / shape[1], TARGET)]
        powers = (np.abs(radar_image(radar.listen(target, key))) ** 2 for key in trial.keys(1200))
        found = [cfar(radar.plan, power, _DESIGN_RATE)[_ROW, _COLUMN] for power in powers]
        expected.append(chance)
        measured.append(Estimate(np.mean(found), np.sqrt(chance * (1 - chance) / len(found))))
    # The count is a whole number, so one miss must fit where the chance is nearly 1.
    return curve(f"window: {window}", snrs_db, measured, expected, allowance=1 / len(found))


def _error_curves(trial: Trial, window: str) -> tuple[Curve, Curve]:
    radar, snrs_db = RadarBench("ofdm", stride=100, radar_window=window), (20, 24, 28)
    band_hz = radar.bandwidth_hz * Grid.occupied / Grid.samples
    dwell_s = radar.pulses * radar.pulse_interval_s
    resolutions = np.array(
        [SPEED_OF_LIGHT_MPS / (2 * band_hz), radar.plan.coverage.wavelength_m / (2 * dwell_s)]
    )
    excess_db = []
    for snr_db in snrs_db:
        errors = []
        for key in trial.keys(1200):
            delay = _ROW - trial.generator.integers(PHASES) / PHASES
            target = [(_gain(radar, snr_db), delay, trial.generator.uniform(-0.5, 0.5), TARGET)]
            seen = radar.listen(target, key)
            found, _, *error = radar.detect(seen, _DESIGN_RATE)
            errors += [error] * int(found)
        bounds = resolutions**2 * 6 / ((2 * np.pi) ** 2 * from_db(snr_db))
        ratios = np.reshape(errors, (-1, 2)) ** 2 / bounds
        excess_db.append([in_db(mean(each)) for each in ratios.T])
    relation = "equals" if window == "none" else "at least"
    ranges, speeds = (
        curve(f"window: {window}", snrs_db, measured, 0, allowance=0.5, relation=relation)
        for measured in zip(*excess_db, strict=True)
    )
    return ranges, speeds
