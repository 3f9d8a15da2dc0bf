"""Train a contextual bandit, save it, and ask the reloaded agent about one cell."""

from tempfile import TemporaryDirectory

import gymnasium as gym

import isac_gym
from isac_agents import LinearThompson

env = gym.make("ISACWaveform-v0")
agent = LinearThompson(env, seed=0).learn(2000)

with TemporaryDirectory() as directory:
    agent.save(directory)
    agent = LinearThompson.load(directory, env)

z = isac_gym.Scenario(
    rho_s=0.2,
    rho_c=0.5,
    rho_sc=0.3,
    snr_db=18,
    delay_spread_s=80e-9,
    doppler_spread_hz=900,
    bandwidth_hz=40e6,
    speed_mps=15,
)
outcome = isac_gym.simulate(z, seed=0)
estimates = agent.utilities(z.observation())
for name, estimated, simulated in zip(outcome.waveforms, estimates, outcome.utilities, strict=True):
    print(f"{name:5} estimated utility {estimated:.3f}, one simulated draw {simulated:.3f}")
action, _ = agent.predict(z.observation(), deterministic=True)
print("chosen:", outcome.waveforms[action])
