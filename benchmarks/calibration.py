"""Is the choice of waveform a real decision, and how much does that rest on each weight?

python benchmarks/calibration.py
"""

from dataclasses import fields

import numpy as np

from isac_gym import Calibration
from isac_gym.evaluation.statistics import regret
from isac_gym.simulation import episode_seeds, record_scenarios, sample_scenarios

#: The calibration and epsilon were set on these, which serve nothing else.
CALIBRATION_SEED, NOISE_SEED = 990001, 990002


def row(name, recording):
    utilities = recording.objectives[:, 0].sum(axis=-1)
    count, waveforms = utilities.shape
    shares = np.bincount(utilities.argmax(axis=1), minlength=waveforms) / count
    fixed = min(
        regret(recording.objectives[:, 0], np.full(count, action)).mean()
        for action in range(waveforms)
    )
    print(f"| {name} | " + " | ".join(f"{100 * value:.1f}" for value in (*shares, fixed)) + " |")


def main():
    seeds = episode_seeds(0, 2000)
    recording = record_scenarios(sample_scenarios(seeds), seeds)
    names = recording.config.waveform_names
    print(f"| Best in, % | {' | '.join(names)} | Best fixed regret |\n" + "|---" * 7 + "|")
    row("Default", recording)
    for field in fields(Calibration):
        term = getattr(recording.config.calibration, field.name)
        for factor in (0.75, 1.25):
            changed = {field.name: term._replace(weight=factor * term.weight)}
            row(f"`{field.name}` x {factor}", recording.rescored(calibration=changed))
    for name, speed_mps in (("3 m/s", 3), ("60 m/s", 60)):
        z = [0.05, 0.9, 0.05, 15, 50e-9, 50 * speed_mps, 10e6, speed_mps]
        row(f"90% communication, 10 MHz, {name}", record_scenarios([z] * 200, seeds[:200]))

    scenarios, repeats = sample_scenarios(episode_seeds(CALIBRATION_SEED, 60)), 8
    again = record_scenarios(
        scenarios.repeat(repeats, axis=0), episode_seeds(NOISE_SEED, 60 * repeats)
    )
    objectives = again.objectives.reshape(60, repeats, len(names), 3)
    a, b = np.triu_indices(len(names), 1)
    noise = np.sqrt((objectives[:, :, a] - objectives[:, :, b]).var(axis=1, ddof=1).mean())
    print(f"\nRMS noise in the difference between two waveforms' objectives: {noise:.4f}")


if __name__ == "__main__":
    main()
