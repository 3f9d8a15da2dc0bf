"""CFAR detection against its design false-alarm rate, detection theory and the Cramer-Rao bound."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import beta, ncx2, norm

from isac_gym.bench.radar import RadarBench, cell_dwell, crossings
from isac_gym.bench.validation.radar import lone_user
from isac_gym.bench.validation.theory import from_db
from isac_gym.bench.validation.trial import Estimate, Finding, Trial, curve, in_db, mean
from isac_gym.cell.tables import CROSS_SECTIONS
from isac_gym.config import Config, Grid
from isac_gym.phy.radar.cfar import threshold_factors
from isac_gym.phy.radar.scan import Scan
from isac_gym.phy.transceiver import Transceiver
from isac_gym.phy.transmitter import PHASES
from isac_gym.scenario import SPEED_OF_LIGHT_MPS
from isac_gym.scene import TARGET
from isac_gym.viz.curves import Curve, Panel

_RADARS: dict[str, dict[str, Any]] = {
    "default": {},
    "5 range bins": {"range_bins": 5},
    "no window": {"radar_window": "none"},
    "clutter\ncancelled": {"cancel_clutter": True},
    "reciprocal,\n64-QAM": {"radar_receiver": "reciprocal", "modulation": "64qam"},
    "8 elements": {"array_elements": 8},
}
#: A window's equivalent noise bandwidth in bins, which is its loss of SNR on each axis.
_WINDOW_LOSS = {"none": 1.0, "hann": 1.5}
_DESIGN_RATE = Config.false_alarm_rate
#: A cell that has all 62 references.
ROW, COLUMN, _REFERENCES = 14, 9, 62


def check(trial: Trial) -> Finding:
    false_alarms = _false_alarm_curves(trial)
    detections = [_detection_curve(trial, window) for window in _WINDOW_LOSS]
    ranges, speeds = zip(*(_error_curves(trial, window) for window in _WINDOW_LOSS), strict=True)
    by_snr = [_vehicle_curve(trial, n, np.arange(-15, 1, 5), 90) for n in (1, 8)]
    by_range = [_vehicle_curve(trial, n, 10, np.arange(60, 421, 90)) for n in (1, 8)]
    snr, excess = "SNR of the whole dwell (dB)", "Mean square error over the bound (dB)"
    return Finding(
        "CFAR detection",
        "OFDM. The false-alarm rate is measured on noise; 10% is allowed for what correlation is "
        "left between reference cells. Detection is of a steady target in its own cell, against "
        "Marcum's Q function averaged over the ordered-statistic threshold. A lone vehicle is a "
        "user of a cell at 50 MHz with no clutter, against the radar equation and its log-normal "
        "cross-section. With no window the "
        "errors must meet the Cramer-Rao bound, within 0.5 dB for the finite SNR; a window can "
        "only raise them.",
        [
            Panel("False alarms", "", "Measured / design rate", false_alarms),
            Panel(f"Detection at a false-alarm rate of {_DESIGN_RATE}", snr, "Pd", detections),
            Panel("A lone vehicle at 90 m", "The cell's SNR (dB)", "Pd", by_snr),
            Panel("A lone vehicle in a cell at 10 dB", "Range (m)", "Pd", by_range),
            Panel("Range error against the Cramer-Rao bound", snr, excess, ranges),
            Panel("Velocity error against the Cramer-Rao bound", snr, excess, speeds),
        ],
    )


def _crossed(transceiver: Transceiver, seen: Scan) -> NDArray[np.bool_]:
    assert transceiver.detector is not None
    return crossings(transceiver.radar.array, transceiver.detector.cfar, seen.maps)


def _false_alarm_curves(trial: Trial) -> list[Curve]:
    def ratio(design: float, settings: dict[str, Any]) -> Estimate:
        radar = RadarBench("ofdm", detection=True, false_alarm_rate=design, **settings)
        keys = trial.keys(50_000 // (radar.range_bins * radar.radar.array.elements))
        return mean(
            [_crossed(radar.transceiver, radar.listen([], k)).mean() / design for k in keys]
        )

    return [
        curve(
            f"design rate {rate}",
            list(_RADARS),
            [ratio(rate, s) for s in _RADARS.values()],
            1,
            allowance=0.1,
        )
        for rate in (1e-2, 1e-3)
    ]


def echo_gain(radar: RadarBench, snr_db: float) -> float:
    """The echo whose energy over the whole dwell is this far above the noise density."""
    return float(np.sqrt(from_db(snr_db) / (Grid.occupied * radar.pulses)))


def _chance(snrs: ArrayLike) -> float:
    """Of detecting a steady target, averaged over these SNRs in its cell."""
    # Evenly spaced quantiles of the ordered statistic of exponential references.
    rank, shares = _REFERENCES // 2 + 1, (np.arange(200) + 0.5) / 200
    medians = -np.log1p(-beta.ppf(shares, rank, _REFERENCES + 1 - rank))
    thresholds = threshold_factors(_DESIGN_RATE)[_REFERENCES] * medians
    return float(ncx2.sf(2 * thresholds[:, None], 2, 2 * np.asarray(snrs)).mean())


def _chance_curve(label: str, x: Any, found: list[list[bool]], chances: list[float]) -> Curve:
    count = len(found[0])
    errors = np.sqrt(np.multiply(chances, np.subtract(1, chances)) / count)
    measured = list(map(Estimate, np.mean(found, axis=1), errors))
    # The count is a whole number, so one miss must fit where the chance is nearly 1.
    return curve(label, x, measured, chances, allowance=1 / count)


def _detection_curve(trial: Trial, window: str) -> Curve:
    radar = RadarBench("ofdm", stride=100, radar_window=window, detection=True)
    snrs_db = range(4, 19, 2)
    turns, found = COLUMN / radar.radar.doppler_filters.shape[1], []
    for snr_db in snrs_db:
        target = [(echo_gain(radar, snr_db), ROW, turns, TARGET)]
        dwells = (radar.listen(target, key) for key in trial.keys(1200))
        found.append([_crossed(radar.transceiver, seen)[0, ROW, COLUMN] for seen in dwells])
    chances = [_chance(from_db(snr_db) / _WINDOW_LOSS[window] ** 2) for snr_db in snrs_db]
    return _chance_curve(f"window: {window}", snrs_db, found, chances)


def _vehicle_curve(trial: Trial, elements: int, snrs_db: Any, ranges_m: Any) -> Curve:
    """One of `snrs_db` and `ranges_m` is a sequence. The ranges are whole bins of 3 m."""
    config = Config(
        waveforms=("ofdm",),
        array_elements=elements,
        detection=True,
        clutter_per_km2=0,
        cell_radius_m=np.max(ranges_m) + 40,
    )
    mean_dbsm, sigma_db = CROSS_SECTIONS["vehicle"]
    sections = from_db(sigma_db * norm.ppf((np.arange(100) + 0.5) / 100))
    sections *= from_db(mean_dbsm) / np.exp((sigma_db * np.log(10) / 10) ** 2 / 2)
    # The samples of 42 pulses, less the windows' loss; an array gets half the power.
    gain = Grid.occupied * 42 / _WINDOW_LOSS["hann"] ** 2 * (elements / 2 if elements > 1 else 1)
    found, chances = [], []
    for snr_db, range_m in np.broadcast(snrs_db, ranges_m):
        cell = lone_user(range_m, 0, SPEED_OF_LIGHT_MPS / 6, float(snr_db))
        dwells = (cell_dwell(cell, key, config) for key in trial.keys(300))
        found.append([_crossed(*each)[0, range_m // 3, 0] for each in dwells])
        chances.append(_chance(from_db(snr_db - 30) * min(100 / range_m, 1) ** 4 * gain * sections))
    label = f"{elements} element{'s' * (elements > 1)}"
    return _chance_curve(label, max(snrs_db, ranges_m, key=np.size), found, chances)


def _error_curves(trial: Trial, window: str) -> tuple[Curve, Curve]:
    radar = RadarBench("ofdm", stride=100, radar_window=window, detection=True)
    snrs_db = (20, 24, 28)
    band_hz = radar.bandwidth_hz * Grid.occupied / Grid.samples
    dwell_s = radar.pulses * radar.pulse_interval_s
    resolutions = np.array(
        [SPEED_OF_LIGHT_MPS / (2 * band_hz), radar.radar.wavelength_m / (2 * dwell_s)]
    )
    excess_db = []
    for snr_db in snrs_db:
        errors = []
        for key in trial.keys(1200):
            delay = ROW - trial.generator.integers(PHASES) / PHASES
            target = [(echo_gain(radar, snr_db), delay, trial.generator.uniform(-0.5, 0.5), TARGET)]
            measured = radar.measure(radar.listen(target, key))
            if measured["detection_probability"]:
                errors.append((measured["range_error_m"], measured["velocity_error_mps"]))
        bounds = resolutions**2 * 6 / ((2 * np.pi) ** 2 * from_db(snr_db))
        ratios = np.reshape(errors, (-1, 2)) ** 2 / bounds
        excess_db.append([in_db(mean(each)) for each in ratios.T])
    relation = "equals" if window == "none" else "at least"
    ranges, speeds = (
        curve(f"window: {window}", snrs_db, measured, 0, allowance=0.5, relation=relation)
        for measured in zip(*excess_db, strict=True)
    )
    return ranges, speeds
