"""Enter your own agent. From a shell, the same comparison is

isac-gym compare --agents linucb examples/custom_agent.py:DemandTable
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import isac_gym


class DemandTable:
    """Tries waveforms at random, and keeps each one's mean reward under each dominant demand."""

    def __init__(self, env, seed=0):
        self.env = env
        self.rng = np.random.default_rng(seed)
        self.totals = np.zeros((3, env.action_space.n))
        self.counts = np.zeros((3, env.action_space.n))
        self.observation, _ = env.reset(seed=seed)

    def learn(self, total_timesteps):
        for _ in range(total_timesteps):
            demand, action = (
                self.observation[:3].argmax(),
                self.rng.integers(self.env.action_space.n),
            )
            self.observation, reward, terminated, truncated, _ = self.env.step(action)
            self.totals[demand, action] += reward
            self.counts[demand, action] += 1
            if terminated or truncated:
                self.observation, _ = self.env.reset()
        return self

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        demand = observation[:3].argmax()
        return (self.totals[demand] / np.maximum(self.counts[demand], 1)).argmax(), None

    # Optional: with these two, `train` and `compare` save the agent.
    def save(self, directory):
        np.save(Path(directory, "table.npy"), [self.totals, self.counts])

    @classmethod
    def load(cls, directory, env):
        agent = cls(env)
        agent.totals, agent.counts = np.load(Path(directory, "table.npy"))
        return agent


if __name__ == "__main__":
    config = isac_gym.Config(num_users=9, episode_steps=10)  # Small, so that this takes seconds.
    isac_gym.check_agent(DemandTable, config=config)
    plan = isac_gym.Plan(
        agents=["linucb", DemandTable], steps=700, seeds=2, episodes=20, config=config
    )
    with TemporaryDirectory() as out:
        comparison = isac_gym.compare(plan, out, workers=1)
    print(comparison.tables.summary[["agent", "family", "utility", "regret"]])
