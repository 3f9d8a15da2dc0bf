"""Resolution against c / 2B and lambda / 2T, and planted targets against where they appear."""

from typing import Any

import numpy as np

from isac_gym.bench.radar import RadarBench, cell_dwell
from isac_gym.bench.validation.trial import Finding, Trial, curve, mean
from isac_gym.cell import Cell
from isac_gym.config import Config
from isac_gym.config.config import BUILT_IN_WAVEFORMS
from isac_gym.phy.radar.detection import bin_sizes, detect
from isac_gym.scenario import SPEED_OF_LIGHT_MPS
from isac_gym.scene import TARGET
from isac_gym.simulation import simulate
from isac_gym.viz.curves import Curve, Panel

#: A window's -3 dB width, in bins (Harris, Proc. IEEE 66, 1978).
_WIDTHS = {"none": 0.886, "hann": 1.44}
_BANDWIDTHS_MHZ = np.array([5, 10, 20, 50, 100])
#: Range in m, and speed towards the base station in m/s. The last is at the cell's edge.
_TARGETS = np.array([(12, 30), (45, -70), (80, 0), (115, -12), (150, 70)])
_WAVELENGTH_M = SPEED_OF_LIGHT_MPS / Config.carrier_hz


def check(trial: Trial) -> Finding:
    ranges, speeds = zip(*(_resolution_curves(trial, w) for w in _WIDTHS), strict=True)
    places, motions = zip(*(_planted_curves(trial, w) for w in BUILT_IN_WAVEFORMS), strict=True)
    return Finding(
        "Radar resolution and planted targets",
        "Resolution is the main lobe's -3 dB width: 0.886 (no window) or 1.44 (Hann) times c / 2B "
        "and lambda / 2T, where B is the occupied band and T the dwell; 1% is allowed. On the map, "
        "a target half that width from a bin must give it half the power; 0.04 is allowed for its "
        "delay's rounding. Each planted target is a user of a cell at 100 MHz, and must appear "
        "within a tenth of a bin. Speed is positive towards the base station.",
        [
            Panel("Range resolution", "Bandwidth (MHz)", "Resolution (m)", ranges, True),
            Panel("Velocity resolution", "Bandwidth (MHz)", "Resolution (m/s)", speeds),
            Panel("Planted range", "Planted (m)", "Seen - planted (m)", places),
            Panel("Planted speed", "Planted (m/s)", "Seen - planted (m/s)", motions),
            Panel(
                "Half a resolution from the bin",
                "",
                "Power over the peak's",
                [_half_power_curve(trial, axis) for axis in ("range", "velocity")],
            ),
        ],
    )


def lone_user(range_m: float, speed_mps: float, bandwidth_hz: float, snr_db: float = 10) -> Cell:
    return Cell.from_paths(
        [[(1, 0, 0)]],
        bandwidth_hz=bandwidth_hz,
        snr_db=snr_db,
        positions_m=[(range_m, 0)],
        velocities_mps=[(-speed_mps, 0)],
    )


def _resolution_curves(trial: Trial, window: str) -> tuple[Curve, Curve]:
    config, measured, dwells_s = Config(waveforms=("ofdm",), radar_window=window), [], []
    for bandwidth_hz in _BANDWIDTHS_MHZ * 1e6:
        cell, seed = lone_user(80, 0, bandwidth_hz), trial.key()
        metrics, (_, seen) = simulate(cell, seed, config).metrics, cell_dwell(cell, seed, config)
        measured.append((metrics["range_resolution_m"][0], metrics["velocity_resolution_mps"][0]))
        dwells_s.append(len(seen.powers) * seen.pulse_interval_s)
    occupied_hz = _BANDWIDTHS_MHZ * 1e6 * config.grid.occupied / config.grid.samples
    ideals = SPEED_OF_LIGHT_MPS / (2 * occupied_hz), _WAVELENGTH_M / (2 * np.array(dwells_s))
    ranges, speeds = (
        curve(f"window: {window}", _BANDWIDTHS_MHZ, widths, expected, allowance=0.01 * expected)
        for widths, expected in zip(
            np.transpose(measured), (_WIDTHS[window] * ideal for ideal in ideals), strict=True
        )
    )
    return ranges, speeds


def _half_power_curve(trial: Trial, axis: str) -> Curve:
    ratios = []
    for waveform in BUILT_IN_WAVEFORMS:
        radar = RadarBench(waveform, range_bins=8, stride=8)
        centred = [(1, 4, 0, TARGET)]
        widths = radar.measure(radar.listen(centred, trial.key()))
        range_m, speed_mps = widths["range_resolution_m"], widths["velocity_resolution_mps"]
        moved: Any = {
            "range": (1, 4 + range_m * radar.bandwidth_hz / SPEED_OF_LIGHT_MPS, 0, TARGET),
            "velocity": (1, 4, speed_mps * radar.pulse_interval_s / _WAVELENGTH_M, TARGET),
        }[axis]
        peaks = [
            [radar.echoes(e, key)[0, 4, 0] for e in ([moved], centred)] for key in trial.keys(100)
        ]
        ratios.append(mean([abs(beside / peak) ** 2 for beside, peak in peaks]))
    return curve(f"in {axis}", BUILT_IN_WAVEFORMS, ratios, 0.5, allowance=0.04)


def _planted_curves(trial: Trial, waveform: str) -> tuple[Curve, Curve]:
    bandwidth_hz, errors = 100e6, []
    for target in _TARGETS:
        cell, seed = lone_user(target[0], target[1], bandwidth_hz, 30), trial.key()
        config = Config(waveforms=(waveform,), detection=True, clutter_per_km2=0)
        transceiver, seen = cell_dwell(cell, seed, config)
        assert transceiver.detector is not None
        strongest = detect(transceiver.radar, transceiver.detector, seen)[0]
        errors.append((strongest["range_m"], strongest["radial_speed_mps"]) - target)
    bin_m, bin_mps = bin_sizes(transceiver.radar, seen)
    ranges, speeds = (
        curve(waveform, [str(x) for x in planted], error, 0, allowance=size / 10)
        for planted, error, size in zip(
            _TARGETS.T, np.transpose(errors), (bin_m, bin_mps), strict=True
        )
    )
    return ranges, speeds
