"""The control env's trade-offs under schedules that learn nothing, and the speed of its replay.

Usage: python benchmarks/control.py FILE.parquet, from `isac-gym dataset --env ISACControl-v0`.
"""

import sys
import time
from collections import Counter

import gymnasium as gym
import numpy as np
from timing import steps_per_s

from isac_gym.envs.control.planning import Rehearsal

replay = gym.make("ISACControl-v0", recording=sys.argv[1], actions="flat")
description = replay.unwrapped.description
actions, steps = description.actions, description.episode_steps
rehearsals = [Rehearsal(description, index) for index in range(len(description.recording.seeds))]
everything = list(range(1, len(actions)))
radar = [index for index, action in enumerate(actions) if action.waveform == "fmcw"]
rounds = [(0,), *((a,) for a in everything), *((a, 0) for a in everything)]
rounds += [(a, b, 0) for a in everything for b in radar if a not in radar]

rehearsals[0].play(rehearsals[0].start(), 0)
started = time.process_time()
reports = np.array([[r.play(r.start(), np.resize(x, steps)) for r in rehearsals] for x in rounds])
rehearsed_us = (time.process_time() - started) * 1e6 / reports.size
served = reports["vector_reward"].sum(axis=-1).mean(axis=-1)
fixed, chosen = served[: len(actions)].mean(axis=1), served.argmax(axis=0)
best = reports[chosen, np.arange(len(chosen))]
dropped = best["dropped_bits"].sum(axis=1) / best["arrived_bits"].sum(axis=1).clip(1)
print(f"sleep {fixed[0]:.3f}, mean fixed action {fixed[1:].mean():.3f}")
print(f"best fixed action {fixed.max():.3f}: {actions[fixed.argmax()]}")
print(f"each episode's best round {served.max(axis=0).mean():.3f}, which uses")
for field in ("waveform", "power_db", "sensing_share"):
    used = Counter(getattr(actions[index], field) for row in chosen for index in rounds[row])
    print(f"  {field}: {dict(used)}")
print(f"  and drops {np.percentile(dropped, [10, 50, 90]).round(2)} of bits (10, 50, 90%)")
print(f"  and loses {best['lost_tracks'].sum(axis=1).mean():.0f} tracks an episode")
awake = reports["awake"][1 : len(actions)].mean(axis=(1, 2))
print(f"the store pays for {awake.min():.0%} to {awake.max():.0%} of a fixed action's intervals")

print(
    f"a replayed step takes {1e6 / steps_per_s(replay, 5000):.0f} us, rehearsed {rehearsed_us:.1f}"
)
