"""A supervised selector, a bandit and PPO, each with the same number of simulator calls.

This is a miniature, and its figures are no result: `isac-gym compare` does it at full size.
"""

import gymnasium as gym

import isac_gym
from isac_agents import PPO, LinUCB
from isac_baselines.agents import ScoreSelectorAgent

CALLS = 2000  # A step costs one call. A label costs five, so the selector gets 400 of them.

config = isac_gym.Config(num_users=9, episode_steps=10)
held_out = isac_gym.held_out_episodes(30, config=config, workers=1)

for agent_class in (ScoreSelectorAgent, LinUCB, PPO):
    agent = agent_class(gym.make("ISACWaveform-v0", config=config), seed=0)
    agent.learn(CALLS)
    score = isac_gym.evaluate(agent, held_out)
    print(
        f"{agent.family:<10} {agent_class.__name__:<18} regret {score.regret:.1%} "
        f"[{score.regret_low:.1%}, {score.regret_high:.1%}]"
    )
