"""Your own loop: choose a waveform, play it, and update a bandit with the outcome."""

import gymnasium as gym
import numpy as np

from isac_agents import LinUCB

env = gym.make("isac_gym:ISACWaveform-v0")
agent = LinUCB(env, seed=0)
names = env.unwrapped.config.waveform_names

for episode in range(10):
    observation, info = env.reset(seed=episode)
    rewards, actions, truncated = [], [], False
    while not truncated:
        action, _ = agent.predict(observation)
        next_observation, reward, _, truncated, info = env.step(action)
        agent.update(observation, action, info["vector_reward"])
        observation = next_observation
        rewards.append(reward)
        actions.append(action)
    favourite = names[np.bincount(actions).argmax()]
    print(f"episode {episode}: mean utility {np.mean(rewards):.3f}, mostly {favourite}")
