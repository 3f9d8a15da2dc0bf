"""Envelope Q-learning from morl-baselines on the vector reward. It needs the `morl` extra."""

import mo_gymnasium as mo_gym
import numpy as np
from morl_baselines.multi_policy.envelope.envelope import Envelope

import isac_gym

env = mo_gym.make("mo-ISACWaveform-v0", episode_steps=10)
agent = Envelope(
    env,
    gamma=0,  # A choice does not affect later steps.
    net_arch=[64, 64],
    learning_rate=3e-3,
    batch_size=32,
    initial_epsilon=0.5,
    per=False,
    log=False,  # No Weights & Biases.
    seed=0,
)
agent.train(total_timesteps=1000)

observation = isac_gym.Scenario(1 / 3, 1 / 3, 1 / 3, 18, 80e-9, 900, 40e6, 15).observation()
names = env.unwrapped.config.waveform_names
for objective, weights in zip(("sensing", "communication", "joint"), np.eye(3), strict=True):
    print(f"for {objective} alone: {names[agent.eval(observation, weights)]}")
