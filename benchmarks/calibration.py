"""Is the choice of waveform a real decision, and how much does that rest on each weight?

python benchmarks/calibration.py
"""

from dataclasses import fields

import numpy as np

from isac_gym import Calibration
from isac_gym.evaluation.measures import regret
from isac_gym.experiments.reproduction.tables import difference_noise
from isac_gym.metrics import METRICS
from isac_gym.simulation import episode_seeds, record_scenarios, sample_scenarios

#: The calibration and epsilon were set on these, which serve nothing else.
CALIBRATION_SEED, NOISE_SEED = 990001, 990002


def figures(recording):
    """The share of cells that each waveform wins, the best fixed regret and the oracle's outage."""
    objectives = recording.objectives[:, 0]
    best, (count, waveforms, _) = objectives.sum(axis=-1).argmax(axis=1), objectives.shape
    fixed = min(regret(objectives, np.full(count, action)).mean() for action in range(waveforms))
    outage = recording.metrics[np.arange(count), 0, best, METRICS.index("outage")].mean()
    return 100 * np.array([*np.bincount(best, minlength=waveforms) / count, fixed, outage])


def row(name, *recordings):
    """Each figure, or its range over several recordings."""
    columns = np.transpose([figures(recording) for recording in recordings])
    ends = (dict.fromkeys(f"{end:.1f}" for end in (min(each), max(each))) for each in columns)
    print(f"| {name} | " + " | ".join(" to ".join(each) for each in ends) + " |")


def reweighted(recording):
    for field in fields(Calibration):
        term = getattr(recording.config.calibration, field.name)
        for factor in (0.75, 1.25):
            changed = {field.name: term._replace(weight=factor * term.weight)}
            yield recording.rescored(calibration=changed)


def main():
    seeds = episode_seeds(0, 2000)
    recording = record_scenarios(sample_scenarios(seeds), seeds)
    names = recording.config.waveform_names
    print(f"| | {' | '.join(names).upper()} | Regret | Oracle's outage |\n" + "|---" * 8 + "|")
    row("Default", recording)
    row("One weight changed", *reweighted(recording))

    scenarios, repeats = sample_scenarios(episode_seeds(CALIBRATION_SEED, 60)), 8
    again = record_scenarios(
        scenarios.repeat(repeats, axis=0), episode_seeds(NOISE_SEED, 60 * repeats)
    )
    noise = difference_noise(again.objectives.reshape(60, repeats, len(names), 3))
    print(f"\nRMS noise in the difference between two waveforms' objectives: {noise:.4f}")


if __name__ == "__main__":
    main()
