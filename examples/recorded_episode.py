"""Simulate episodes once, then replay, rescore and plan on them without simulating again."""

from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium as gym

import isac_gym
from isac_gym.envs.storage import load_recording, save_recording
from isac_gym.experiments.datasets import episode_dataset
from isac_gym.experiments.hindsight import hindsight_optimum


def greedy_return(env: gym.Env) -> float:
    """Play the first episode of seed 0, always choosing what pays most in this interval."""
    env.reset(seed=0)
    total, truncated = 0.0, False
    while not truncated:
        action = env.unwrapped.outcome().utilities.argmax()
        _, reward, _, truncated, _ = env.step(action)
        total += reward
    return total


config = isac_gym.Config(episode_steps=50)
with TemporaryDirectory() as directory:
    path = Path(directory, "episodes.parquet")
    save_recording(episode_dataset(2, seed=0, config=config, workers=1), path)
    recording = load_recording(path)

live = greedy_return(gym.make("ISACWaveform-v0", config=config))
replayed = greedy_return(gym.make("ISACWaveformReplay-v0", recording=recording))
print(f"return live {live:.4f}, replayed {replayed:.4f}")
assert live == replayed

for epsilon in (0.0, 0.01, 0.05):
    size = recording.rescored(epsilon=epsilon).pareto.sum(axis=-1).mean()
    print(f"epsilon {epsilon:.2f}: {size:.2f} waveforms in the Pareto set on average")

greedy = greedy_return(gym.make("ISACWaveformSwitching-v0", recording=recording, switch_cost=0.2))
_, rewards = hindsight_optimum(recording, switch_cost=0.2)
print(f"with a switching cost: greedy {greedy:.4f}, hindsight optimum {rewards[0].sum():.4f}")
