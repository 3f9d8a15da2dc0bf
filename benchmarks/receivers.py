"""How the ranking of the waveforms depends on the receiver and the hardware: docs/receivers.md.

python benchmarks/receivers.py [cells]
"""

import sys

import numpy as np
from timing import heading, row

from isac_gym import Config
from isac_gym.experiments.datasets import scenario_dataset

SEED = 31_415
EP, LDPC, RAPP = {"equalizer": "ep"}, {"coding": "ldpc"}, {"amplifier": "rapp"}
RECEIVERS = {
    "Default": {},
    "Two pilot blocks for all but OTFS": {
        "waveforms": tuple(f"{name}(pilots=2)" for name in Config.waveforms)
    },
    "LMMSE": {"equalizer": "lmmse"},
    "EP": EP,
    "EP, perfect CSI": EP | {"csi": "perfect"},
    "LDPC": LDPC,
    "LDPC, EP": LDPC | EP,
    "Rapp": RAPP,
    "3.5 GHz": {"carrier_hz": 3.5e9},
    "3.5 GHz, Rapp": RAPP | {"carrier_hz": 3.5e9},
    "Reciprocal radar": {"radar_receiver": "reciprocal"},
    "56 blocks, EP": EP | {"grid": {"blocks": 56, "pilots": 8}},
    "120 kHz spacing": {"subcarrier_spacing_hz": 120e3},
}


def play(config: Config, cells: int):
    """The recording, and for each waveform: its mean metrics, utilities and share of wins."""
    recording = scenario_dataset(cells, SEED, config)
    utilities = recording.objectives[:, 0].sum(axis=-1)
    means = dict(zip(config.metric_names, recording.metrics[:, 0].mean(axis=0).T, strict=True))
    wins = np.bincount(utilities.argmax(axis=1), minlength=utilities.shape[1]) / cells
    return recording, means, utilities, wins


def columns(label: str, config: Config, cells: int) -> list[str]:
    _, means, utilities, wins = play(config, cells)
    return [
        label,
        joined(100 * wins, ".0f"),
        joined(utilities.mean(axis=0), ".3f"),
        joined(means["spectral_efficiency"], ".2f"),
        joined(means.get("back_off_db", means["papr_db"]), ".1f"),
    ]


def joined(values: np.ndarray, style: str) -> str:
    return " / ".join(format(value, style) for value in values)


if __name__ == "__main__":
    cells = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    heading("Settings", "Cells won, %", "Mean utility", "Rate", "Back-off, dB")
    for label, settings in RECEIVERS.items():
        row(*columns(label, Config(**settings), cells))
