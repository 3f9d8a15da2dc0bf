"""Run a base station by a simple rule, and write the episode as a GIF.

Usage: python control_gif.py episode.gif. With no path, a short episode is written and discarded.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium as gym
from PIL import Image

from isac_gym import SLEEP, Action

# Send the packets, look for the targets, and then save energy for the next round.
ROUND = (Action("ofdm", -6, 0.5), Action("fmcw", 0, 0.9), SLEEP)

env = gym.make("ISACControl-v0", render_mode="rgb_array", episode_steps=100 if sys.argv[1:] else 9)
env.reset(seed=3)
frames, rewards, truncated = [], [], False
while not truncated:
    _, reward, _, truncated, _ = env.step(ROUND[len(rewards) % len(ROUND)])
    rewards.append(reward)
    frames.append(Image.fromarray(env.render()))

# With one small palette, the GIF stores only the pixels that change.
palette = frames[len(frames) // 2].quantize(32, method=Image.Quantize.FASTOCTREE)
frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]

with TemporaryDirectory() as scratch:
    path = Path(sys.argv[1] if sys.argv[1:] else f"{scratch}/episode.gif")
    with path.open("xb") as file:
        frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=200, loop=0)
    print(
        f"served {sum(rewards) / len(rewards):.0%} of users; wrote {len(frames)} frames to {path}"
    )
