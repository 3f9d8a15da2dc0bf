"""Users' agents, for the suite's tests."""

import numpy as np


class OnlyZ:
    """Written for the eight values of z and nothing more."""

    def __init__(self, env, seed=0):
        self.weights = np.random.default_rng(seed).normal(size=(8, 5))

    def learn(self, total_timesteps):
        pass

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return int((observation @ self.weights).argmax()), None


class Faulty(OnlyZ):
    def learn(self, total_timesteps):
        raise ValueError("a slip")
