"""The receiving array against theory: its gain, its beam width and its bearing error."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import j0

from isac_gym.bench.radar import RadarBench, form_beams
from isac_gym.bench.validation.detection import COLUMN, ROW, echo_gain
from isac_gym.bench.validation.theory import from_db
from isac_gym.bench.validation.trial import Estimate, Finding, Trial, curve, in_db, mean
from isac_gym.numerics.scalars import wrapped
from isac_gym.phy.radar.array import SPACING
from isac_gym.scene import TARGET
from isac_gym.viz.curves import Curve, Panel

_ELEMENTS = np.array([4, 8, 16])
#: 2 pi r / lambda of a ring whose neighbours are SPACING wavelengths apart.
_APERTURES = np.pi * SPACING / np.sin(np.pi / _ELEMENTS)


def check(trial: Trial) -> Finding:
    radars = [RadarBench("ofdm", stride=100, array_elements=n, detection=True) for n in _ELEMENTS]
    gains = [_gain_db(trial, radar) for radar in radars]
    gain = curve("10 log N", _ELEMENTS, gains, 10 * np.log10(_ELEMENTS), allowance=0.02)
    half_power = brentq(lambda x: j0(x) ** 2 - 0.5, 0, 2)
    expected_deg = np.degrees(4 * np.arcsin(half_power / (2 * _APERTURES)))
    widths = [_width_deg(trial, radar) for radar in radars]
    width = curve("a ring's J0", _ELEMENTS, widths, expected_deg, allowance=0.02 * expected_deg)
    errors = [_bearing_curve(trial, *each) for each in zip(radars, _APERTURES, strict=True)]
    return Finding(
        "The array",
        "Gain is a beam's SNR over one element's. A ring of radius r has the pattern "
        "J0(2 k r sin(angle / 2)); 2% is allowed in its half-power width, for there being few "
        "elements. The Cramer-Rao bound on the bearing's variance is 1 / (SNR (k r)^2), at the "
        "beam's SNR after the windows; 0.5 dB is allowed for the finite SNR.",
        [
            Panel("Gain", "Elements", "SNR gain (dB)", [gain]),
            Panel("Beam width", "Elements", "Half-power width (degrees)", [width]),
            Panel(
                "Bearing error against the Cramer-Rao bound",
                "SNR of the beam (dB)",
                "Mean square error over the bound (dB)",
                errors,
            ),
        ],
    )


def _target(radar: RadarBench, gain: float, bearing_rad: float) -> list[tuple[float, ...]]:
    return [(gain, ROW, COLUMN / radar.radar.doppler_filters.shape[1], TARGET, bearing_rad)]


def _first_beam(
    radar: RadarBench, gain: float, bearing_rad: float, key: int
) -> NDArray[np.float32]:
    seen = radar.listen(_target(radar, gain, bearing_rad), key)
    return form_beams(radar.radar.array, seen.maps)[0, 1:-1, 1:-1]


def _gain_db(trial: Trial, radar: RadarBench) -> Estimate:
    single, ratios = RadarBench("ofdm", stride=100), []
    for key in trial.keys(200):
        beam, alone = (
            _first_beam(each, 1e3, 0, key)[ROW, COLUMN] / _first_beam(each, 0, 0, key).mean()
            for each in (radar, single)
        )
        ratios.append(np.log(beam / alone))
    value, error = mean(ratios)
    return Estimate(10 * value / np.log(10), 10 * error / np.log(10))


def _width_deg(trial: Trial, radar: RadarBench) -> float:
    key = trial.key()

    def level(bearing_rad: float) -> float:
        return float(_first_beam(radar, 1e3, bearing_rad, key)[ROW, COLUMN])

    half = level(0) / 2
    return 2 * np.degrees(
        brentq(lambda x: level(x) - half, 0, radar.radar.array.lobe_rad, xtol=1e-4)
    )


def _bearing_curve(trial: Trial, radar: RadarBench, aperture: float) -> Curve:
    elements, snrs_db, excess_db = radar.radar.array.elements, (20, 25, 30), []
    for snr_db in snrs_db:
        # Hann's window loses a factor of 1.5 on each axis.
        gain, squares = echo_gain(radar, snr_db) * 1.5 / np.sqrt(elements), []
        for key in trial.keys(600):
            bearing_rad = trial.generator.uniform(-np.pi, np.pi)
            strongest = radar.detect(radar.listen(_target(radar, gain, bearing_rad), key))[0]
            squares.append(wrapped(strongest["bearing_rad"] - bearing_rad, 2 * np.pi) ** 2)
        excess_db.append(in_db(mean(np.array(squares) * from_db(snr_db) * aperture**2)))
    return curve(f"{elements} elements", snrs_db, excess_db, 0, allowance=0.5)
