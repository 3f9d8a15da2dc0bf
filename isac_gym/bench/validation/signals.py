"""PAPR and sidelobe levels against reference figures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isac_gym.bench.radar import RadarBench, block_powers
from isac_gym.bench.validation import reference
from isac_gym.bench.validation.theory import from_db
from isac_gym.bench.validation.trial import Estimate, Finding, Trial, curve, in_db, mean
from isac_gym.config import Grid
from isac_gym.phy.radar.sensing import SIDELOBE_FLOOR_DB
from isac_gym.scene import POINT, TARGET
from isac_gym.viz.curves import Panel

GRID = Grid(samples=64, occupied=64, blocks=16, cp=16, pilots=0)
_EXCEEDED_BY = 1e-3
#: The reference figures are simulated too, and rounded to 0.1 dB.
_ALLOWANCE_DB = 0.15


def check(trial: Trial) -> Finding:
    names, expected = zip(*reference.PAPR_DB.items(), strict=True)
    paprs = [
        _papr_db(block_powers(name, "qpsk", trial.count(200_000), trial.generator, grid=GRID))
        for name in names
    ]
    papr = curve("QPSK", names, paprs, expected, allowance=_ALLOWANCE_DB)
    cases, expected = zip(*reference.SIDELOBE_DB.items(), strict=True)
    levels = [sidelobe_db(trial, reference_radar(name, m, "periodic")) for name, m in cases]
    sidelobes = [
        curve("reference", list(map("\n".join, cases)), levels, expected, allowance=_ALLOWANCE_DB),
        curve(
            "none, so the metric's floor",
            ["ofdm\nqpsk"],
            [sidelobe_db(trial, reference_radar("ofdm", "qpsk", "periodic"))],
            SIDELOBE_FLOOR_DB,
            allowance=1e-9,
        ),
    ]
    return Finding(
        "PAPR and sidelobes",
        "64 bins by 16 blocks, with no pilots. Sidelobes are those of the periodic matched filter "
        "with no window (theory: arXiv 2407.06691). The reference figures were simulated "
        f"separately and rounded, for which {_ALLOWANCE_DB} dB is allowed.",
        [
            Panel("PAPR that one block in 1,000 exceeds", "", "PAPR (dB)", [papr]),
            Panel("Mean range-Doppler sidelobe", "", "Level over the peak (dB)", sidelobes),
        ],
    )


def _papr_db(powers: NDArray[Any]) -> Estimate:
    """The standard error comes from the binomial spread of the quantile's rank."""
    shares = 1 - _EXCEEDED_BY + np.array([-2, 0, 2]) * np.sqrt(_EXCEEDED_BY / len(powers))
    low, level, high = 10 * np.log10(np.quantile(powers["peak"] / powers["mean"].mean(), shares))
    return Estimate(level, (high - low) / 4)


def reference_radar(waveform: str, modulation: str, receiver: str, **settings: Any) -> RadarBench:
    """One frame of GRID, over every range bin and with no window."""
    fixed: Any = {"grid": GRID, "radar_pulses": GRID.blocks, "radar_window": "none"}
    return RadarBench(
        waveform, modulation, GRID.samples, radar_receiver=receiver, **fixed | settings
    )


def sidelobe_db(trial: Trial, radar: RadarBench, doppler_bins: int = 0) -> Estimate:
    """The `sidelobe_db` metric, for an echo inside the prefix."""
    echoes = [(1, 5, doppler_bins / GRID.blocks, kind) for kind in (TARGET, POINT)]
    levels_db = [radar.measure(radar.listen(echoes, key))["sidelobe_db"] for key in trial.keys(200)]
    return in_db(mean(from_db(levels_db)))
