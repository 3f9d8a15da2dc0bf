"""Whether every waveform's channel estimator is of the same quality, and what each one pays."""

import numpy as np
import pandas as pd

from isac_gym.bench.validation.trial import Finding, Trial, curve, ratio_of_sums
from isac_gym.config import Config, Grid
from isac_gym.config.config import BUILT_IN_WAVEFORMS
from isac_gym.metrics import METRICS
from isac_gym.phy.layout import lay_out
from isac_gym.phy.waveforms import resolve
from isac_gym.scenario import Scenario
from isac_gym.simulation import record_scenarios
from isac_gym.viz.curves import Curve, Panel

_WAVEFORMS = ("ofdm", "ocdm", "otfs", "sc", "afdm")
_LEAST_SHARE = 0.85
#: The prefix lasts 800 ns at 20 MHz. At 90 ns, a typical user's last TDL-C path just fits in it.
_DELAY_SPREADS_NS = (10, 50, 90)
_CELLS = {
    **{
        f"delay spread {ns} ns": Scenario(0, 1, 0, 20, ns * 1e-9, 100, 20e6, 3)
        for ns in _DELAY_SPREADS_NS
    },
    "fast": Scenario(0, 1, 0, 20, 50e-9, 3000, 10e6, 60),
}


def check(trial: Trial) -> Finding:
    shares = [_share_curve(trial, *cell) for cell in _CELLS.items()]
    return Finding(
        "Fairness of the estimators",
        "The environment's cells at 20 dB, 20 MHz, 3 m/s and 100 Hz of Doppler spread, and a fast "
        "one at 10 MHz, 50 ns, 60 m/s and 3 kHz. Both rates pay for the grid's pilots, and the "
        "estimated one for any that the pilot rule adds. The table counts each waveform's least "
        "overhead on the default grid, as a share of what earlier columns leave.",
        [Panel("Rate with pilots over rate with perfect CSI", "", "Share kept", shares)],
        overhead_table(Grid()),
    )


def _share_curve(trial: Trial, label: str, cell: Scenario) -> Curve:
    seeds = trial.keys(60)
    scenarios = [np.array(cell)] * len(seeds)
    recordings = (
        record_scenarios(scenarios, seeds, Config(waveforms=_WAVEFORMS, csi=csi))
        for csi in ("pilots", "perfect")
    )
    rates = np.array([r.metrics[:, 0, :, METRICS.index("spectral_efficiency")] for r in recordings])
    shares = [ratio_of_sums(own) for own in rates.T]
    return curve(label, _WAVEFORMS, shares, _LEAST_SHARE, relation="at least")


def overhead_table(grid: Grid) -> pd.DataFrame:
    rows = []
    for name in BUILT_IN_WAVEFORMS:
        layout = lay_out(resolve(name), grid)
        pilots = layout.pilot_overhead
        prefix, band_edge = grid.cp / (grid.samples + grid.cp), 1 - grid.occupied / grid.samples
        left = (1 - prefix) * (1 - band_edge) * (1 - pilots)
        shaping = round(1 - layout.symbols_per_sample / left, 9) + 0.0
        shares = (f"{share:.1%}" for share in (prefix, band_edge, pilots, shaping))
        rows.append((name, *shares, layout.symbols_per_sample))
    columns = ["waveform", "prefix", "band edge", "pilots", "roll-off or chirp", "symbols a sample"]
    return pd.DataFrame(rows, columns=columns)
