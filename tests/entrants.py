"""Users' agents, well and badly behaved, which the tests load from this file."""

import os
from pathlib import Path

import numpy as np


class Steady:
    """Spends its budget exactly, and then always plays 1."""

    def __init__(self, env, seed=0):
        self.env, self.seen, self.action = env, [], 1
        self.observation, _ = env.reset(seed=seed + 99)

    def learn(self, total_timesteps):
        for _ in range(total_timesteps):
            self.seen.append(self.observation)
            self.observation, _, _, truncated, _ = self.env.step(0)
            if truncated:
                self.observation, _ = self.env.reset()

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return self.action, None


class Saving(Steady):
    def learn(self, total_timesteps):
        self.action = 3

    def save(self, directory):
        Path(directory, "action.txt").write_text(str(self.action))

    @classmethod
    def load(cls, directory, env):
        agent = cls(env)
        agent.action = int(Path(directory, "action.txt").read_text())
        return agent


class Forgetful(Saving):
    @classmethod
    def load(cls, directory, env):
        return cls(env)


class Greedy(Steady):
    """Labels for ever, and swallows errors."""

    def learn(self, total_timesteps):
        while True:
            try:
                self.env.unwrapped.outcome()
                super().learn(1)
            except Exception:
                continue


class Peeking(Steady):
    def __init__(self, env, seed=0):
        super().__init__(env, seed)
        self.outcome = env.get_wrapper_attr("outcome")

    def predict(self, observation, **_):
        return self.outcome().utilities.argmax(), None


class Unseeded(Steady):
    def predict(self, observation, **_):
        return np.random.default_rng().integers(5), None


class BadBatches(Steady):
    predicts_batches = True

    def predict(self, observation, **_):
        return (np.zeros(len(observation), int) if observation.ndim == 2 else 1), None


class BadAction(Steady):
    def predict(self, observation, **_):
        return 7, None


class Crashing(Steady):
    def __init__(self, env, seed=0):
        super().__init__(env, seed)
        if seed == 1:
            raise ZeroDivisionError("<b>unlucky</b> seed")


class Quitting(Steady):
    def learn(self, total_timesteps):
        raise SystemExit(0)


class Dying(Steady):
    def learn(self, total_timesteps):
        os._exit(3)


for name in ("<script>alert(1)</script>", "=1+1", "/$\\x{$|_&%"):
    globals()[name] = Saving
