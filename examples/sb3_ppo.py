"""Stable-Baselines3 on the environment, with no wrapper. `isac_agents.PPO` has tuned settings."""

from stable_baselines3 import PPO

import isac_gym

# A choice does not affect later steps, so a discount would only add noise.
model = PPO("MlpPolicy", "ISACWaveform-v0", gamma=0, n_steps=512, learning_rate=3e-3, seed=0)
model.learn(2048)
print(isac_gym.evaluate(model, episodes=3)[["utility", "regret", "top1_inclusion"]])
