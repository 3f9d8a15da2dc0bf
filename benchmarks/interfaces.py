"""Times each way of calling the simulator, on small and large inputs.

python benchmarks/interfaces.py [calls corners vector memory]
"""

import itertools
import sys

import gymnasium as gym
import numpy as np
import psutil
from timing import heading, median_s, row, steps_per_s

import isac_gym
from isac_gym.simulation import episode_seeds, sample_scenarios

ID = "ISACWaveform-v0"
VECTOR_STEPS = 3200
SCENARIOS = sample_scenarios(episode_seeds(424242, 24))


def mean_ms(env, call, scenarios=SCENARIOS):
    """The mean over the scenarios of the call's median time."""

    def at(z):
        return median_s(lambda: call(z), lambda: env.reset(options={"scenario": z}), budget_s=0.01)

    env.reset(seed=0)
    return 1e3 * np.mean([at(z) for z in scenarios])


def step_ms(env, scenarios=SCENARIOS):
    return np.mean(
        [mean_ms(env, lambda _, a=a: env.step(a), scenarios) for a in range(env.action_space.n)]
    )


def calls():
    sizes = (3, 30, 300)
    heading("Call, ms", *(f"{users} users" for users in sizes))

    def each(name, measure, **settings):
        row(name, *(measure(gym.make(ID, num_users=users, **settings)) for users in sizes))

    each("`reset`", lambda env: mean_ms(env, lambda _: env.reset()))
    each("`step`", step_ms)
    each("`step`, 64 blocks", step_ms, grid={"blocks": 64, "pilots": 9})
    each("`outcome`", lambda env: mean_ms(env, lambda _: env.unwrapped.outcome()))
    each(
        "`simulate`",
        lambda env: mean_ms(env, lambda z: isac_gym.simulate(z, 0, env.unwrapped.config)),
    )
    for mode in ("ansi", "rgb_array"):
        each(
            f"`render`, {mode}",
            lambda env: mean_ms(env, lambda _: env.render(), SCENARIOS[:3]),
            render_mode=mode,
        )


def corners():
    env, found = gym.make(ID), {}
    for demand, snr, delay, speed, band in itertools.product(
        np.eye(3), (0, 30), (1e-8, 3e-7), (0, 70), (5e6, 1e8)
    ):
        z = isac_gym.Scenario(*demand, snr, delay, 60 * speed, band, speed)
        found[z] = step_ms(env, [z])
    heading("Corner of z", "Step, ms", "z")
    for name, pick in (("Fastest", min), ("Slowest", max)):
        z = pick(found, key=found.get)
        row(name, found[z], ", ".join(f"{value:g}" for value in np.array(z)))


def vector():
    heading("Envs", "Steps a second", "Times the single env")
    envs = {1: gym.make(ID)} | {count: gym.make_vec(ID, count) for count in (2, 8, 64)}
    # In turns, since a shared machine's speed drifts.
    rates = np.array([[steps_per_s(e, VECTOR_STEPS) for e in envs.values()] for _ in range(7)])
    for count, rate, ratio in zip(envs, rates.T, (rates / rates[:, :1]).T, strict=True):
        row(count, round(np.median(rate)), np.median(ratio))


def memory():
    heading("Steps", "Resident memory, MB")
    env = gym.make(ID)
    env.reset(seed=0)
    for step in range(1, 100_001):
        if env.step(step % 5)[3]:
            env.reset()
        if step in (1_000, 10_000, 100_000):
            row(step, round(psutil.Process().memory_info().rss / 1e6))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (calls, corners, vector, memory)}
    for name in sys.argv[1:] or parts:
        parts[name]()
