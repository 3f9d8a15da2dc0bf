"""How the ranking of the waveforms depends on the receiver and the frame: docs/receivers.md.

python benchmarks/receivers.py [cells]
"""

import sys

import numpy as np

from isac_gym import Config
from isac_gym.experiments.datasets import scenario_dataset
from isac_gym.metrics import METRICS

SEED = 31_415
#: Each keeps the default's least share of pilots.
LONG, SHORT = {"blocks": 56, "pilots": 8}, {"blocks": 7, "pilots": 1}
RECEIVERS = {
    "Default: one-tap, pilots, matched": {},
    "LMMSE": {"equalizer": "lmmse"},
    "Perfect CSI": {"csi": "perfect"},
    "LMMSE, perfect CSI": {"equalizer": "lmmse", "csi": "perfect"},
    "Pilots fixed: a comb for OTFS, two blocks for the rest": {
        "waveforms": tuple(f"{name}(pilots=2)" for name in Config.waveforms)
    },
    "Reciprocal radar": {"radar_receiver": "reciprocal"},
    "Clutter cancelled": {"cancel_clutter": True},
    "7 blocks": {"grid": SHORT},
    "56 blocks": {"grid": LONG},
    "56 blocks, LMMSE": {"grid": LONG, "equalizer": "lmmse"},
    "56 blocks, LMMSE, perfect CSI": {"grid": LONG, "equalizer": "lmmse", "csi": "perfect"},
}
#: Doppler spread over subcarrier spacing, above which a cell counts as fast.
FAST = 0.03


def row(label: str, config: Config, cells: int) -> list[str]:
    recording = scenario_dataset(cells, SEED, config)
    *_, doppler_hz, bandwidth_hz, _ = recording.scenarios[:, 0].T
    fast = doppler_hz * config.grid.samples / bandwidth_hz > FAST
    utilities, metrics = recording.objectives[:, 0].sum(axis=-1), recording.metrics[:, 0]
    rates = metrics[..., METRICS.index("spectral_efficiency")]
    wins = np.bincount(utilities.argmax(axis=1), minlength=utilities.shape[1]) / cells
    return [
        label,
        " > ".join(Config.waveforms[k].upper() for k in np.argsort(-utilities.mean(axis=0))),
        joined(100 * wins, ".0f"),
        joined(rates.mean(axis=0), ".2f"),
        joined(rates[fast].mean(axis=0), ".2f"),
        joined(metrics[..., METRICS.index("sidelobe_db")].mean(axis=0), ".0f"),
    ]


def joined(values: np.ndarray, style: str) -> str:
    return " / ".join(format(value, style) for value in values)


if __name__ == "__main__":
    cells = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    print(
        "| Receiver and frame | By mean utility | Cells won, % | Rate | Rate in fast cells "
        "| Sidelobes, dB |\n|---|---|---|---|---|---|"
    )
    for label, settings in RECEIVERS.items():
        print("|", " | ".join(row(label, Config(**settings), cells)), "|", flush=True)
