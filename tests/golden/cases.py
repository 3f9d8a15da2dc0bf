"""The simulations whose outputs are pinned. Run this file to pin them again.

Do that only together with a rise in `SIMULATOR_VERSION`.
"""

from pathlib import Path

import gymnasium as gym
import numpy as np

import isac_gym
from isac_gym.simulation import record_episodes

PINNED = Path(__file__).with_name("outputs.npz")
SETTINGS = {
    "default": {},
    "detection": {"detection": True, "cancel_clutter": True},
    "perfect": {"csi": "perfect", "radar_receiver": "periodic", "radar_window": "none"},
    "lmmse": {"equalizer": "lmmse", "radar_receiver": "reciprocal", "num_users": 6},
    "variants": {"waveforms": ("afdm", "ofdm(cp=32,pilots=4)", "ofdm(comb=true)", "sc(rolloff=0)")},
    "frames": {"frames_per_step": 2, "num_users": 5, "grid": {"blocks": 20}, "detection": True},
    "array": {"array_elements": 8, "detection": True, "sensing_share": 0.3, "num_users": 8},
    "nr": {"preset": "nr-fr1", "equalizer": "ep", "amplifier": "rapp", "num_users": 4},
    "urban": {"preset": "urban", "num_users": 8},
}


def recorded(name):
    recording = record_episodes([1, 2], {"episode_steps": 3} | SETTINGS[name])
    return {part: getattr(recording, part) for part in ("scenarios", "metrics", "objectives")}


def played(name):
    env = gym.make(name, num_users=6)
    env.reset(seed=3)
    steps = [env.step(action) for action in (0, 4, 4, 3, 2, 1)]
    return {"observations": [step[0] for step in steps], "rewards": [step[1] for step in steps]}


def benched(name):
    settings = {"max_doppler_hz": 900.0, "csi": "pilots", "frames": 40}
    return {"ber": isac_gym.measure_ber("otfs", "16qam", 15, name, **settings)}


CASES = {
    **dict.fromkeys(SETTINGS, recorded),
    **dict.fromkeys(("ISACWaveform-v0", "mo-ISACWaveformSwitching-v0"), played),
    "TDL-A": benched,
}


def outputs(name):
    return {f"{name} {part}": np.asarray(values) for part, values in CASES[name](name).items()}


if __name__ == "__main__":
    np.savez_compressed(PINNED, **{k: v for name in CASES for k, v in outputs(name).items()})
