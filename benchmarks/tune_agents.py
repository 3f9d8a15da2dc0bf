"""Search the shipped agents' options, on episodes that nothing else uses.

    python benchmarks/tune_agents.py linucb ppo [--switching] [--seeds 3]
    python benchmarks/tune_agents.py dqn "dqn(gamma=0)" --control TRAINING VALIDATION

From the present defaults, it moves one option at a time along its ladder for as long as the regret
on validation episodes falls. With --control, and two recordings of ISACControl-v0, it tries the
same number of settings for each agent. The result belongs in isac_agents/defaults.toml.
"""

import argparse
import time
from contextlib import nullcontext
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import RecordEpisodeStatistics
from threadpoolctl import threadpool_limits

import isac_agents
from isac_gym.envs.replay import ReplayEnv
from isac_gym.envs.storage import load_recording
from isac_gym.envs.switching import SwitchingEnv
from isac_gym.evaluation.agent_sources import split_agent
from isac_gym.evaluation.episode_set import EpisodeSet
from isac_gym.evaluation.playing import play
from isac_gym.experiments.datasets import episode_dataset

TRAINING_SEED, TRAINING_EPISODES = 777_000, 300
VALIDATION_SEED, VALIDATION_EPISODES = 777_001, 100
BUDGETS = {"bandit": 7000, "rl": 20_000}
AGENTS = {cls.name: cls for cls in (getattr(isac_agents, name) for name in isac_agents.__all__)}
#: A bandit is also meant to run online, so this share of its regret while learning counts too.
ONLINE_WEIGHT = {"bandit": 0.2, "rl": 0.0}
#: A smaller gain than this is taken for noise.
LEAST_GAIN = 0.03
LADDERS = {
    "alpha": (0.002, 0.005, 0.01, 0.02, 0.05, 0.1),
    "greed": (3.0, 10.0, 30.0, 100.0, 300.0),
    "epsilon": (0.005, 0.01, 0.02, 0.05, 0.1, 0.3, 0.6),
    "ridge": (0.003, 0.01, 0.03, 0.1, 0.3, 1.0),
    "sharing": (3.0, 10.0, 30.0, 100.0, 300.0),
    "length_scale": (1.0, 1.4, 2.0, 3.0),
    "gamma": (0.5, 0.7, 0.8, 0.9, 0.95, 0.98),
    "gae_lambda": (0.0, 0.5, 0.8, 0.95),
    "ent_coef": (0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.3, 0.5),
    "learning_rate": (0.0003, 0.001, 0.003, 0.01, 0.03),
    "n_steps": (8, 16, 32, 64, 128, 256, 512, 1024, 2048),
    "tau": (0.01, 0.02, 0.05, 0.1, 0.2),
}
CONTROL_BUDGET = 50_000
#: Each validation episode is played with this many draws of traffic.
TRAFFIC_DRAWS = 6
_LINEAR = {"length_scale": (2.0, 4.0, 4.0, 4.0), "ridge": (1.0, 1.0, 10.0, 100.0)}
_PPO = {
    "gamma": (0.9, 0.9, 0.8, 0.9),
    "gae_lambda": (0.5, 0.5, 0.5, 0.8),
    "ent_coef": (0.01, 0.05, 0.01, 0.003),
    "learning_rate": (0.003, 0.003, 0.001, 0.01),
}
_Q = {
    "gamma": (0.9, 0.8, 0.9, 0.8),
    "learning_rate": (0.003, 0.001, 0.001, 0.003),
    "train_freq": (16, 16, 8, 32),
}
#: Trial i takes the i-th value of each option. A twin tries the same, at a discount of 0.
CONTROL_TRIALS = {
    "epsilon-greedy": _LINEAR | {"epsilon": (0.1, 0.3, 0.1, 0.3)},
    "squarecb": _LINEAR | {"greed": (30.0, 3.0, 10.0, 3.0)},
    "linucb": _LINEAR | {"alpha": (0.1, 0.5, 0.2, 0.5)},
    "linear-ts": _LINEAR | {"alpha": (0.05, 0.2, 0.1, 0.2)},
    "pareto-ucb": _LINEAR | {"alpha": (0.1, 0.5, 0.2, 0.5)},
    "neural-linear": {"ridge": (1.0, 1.0, 10.0, 100.0), "alpha": (0.05, 0.2, 0.1, 0.2)},
    "ppo": _PPO,
    "recurrent-ppo": _PPO,
    "a2c": _PPO | {"learning_rate": (0.001, 0.001, 0.0003, 0.003)},
    "dqn": _Q | {"epsilon": (0.1, 0.1, 0.3, 0.3)},
    "sac": _Q | {"ent_coef": (0.02, 0.05, 0.005, 0.02)},
    "factored-q": {
        "gamma": (0.95, 0.95, 0.95, 0.9),
        "weight_decay": (0.1, 0.1, 0.3, 1.0),
        "temperature": (0.02, 0.03, 0.01, 0.02),
        "scenario_scale": (0.1, 0.03, 0.1, 0.3),
    },
}


def validation_utility(agent, recording):
    """The mean utility of the greedy policy, which plays all episodes side by side."""
    episodes = EpisodeSet(recording, agent.description.switch_cost)
    return episodes.score(play(agent, episodes, nullcontext))["utility"].mean()


def best_utility(recording):
    return recording.objectives.sum(axis=-1).max(axis=-1).mean()


def shuffled(recording, seed, episodes):
    order = np.random.default_rng(seed).permutation(len(recording.seeds))[:episodes]
    return EpisodeSet(recording).part(order, recording.config.episode_steps).recording


def loss(cls, options, envs, validation):
    """The share of utility lost, against the best waveform of each step with switching free."""
    regrets = []
    for seed, env in enumerate(envs):
        counted = RecordEpisodeStatistics(env, buffer_length=TRAINING_EPISODES)
        agent = cls(counted, seed, **options).learn(BUDGETS[cls.family])
        greedy = validation_utility(agent, validation)
        learning = sum(counted.return_queue) / agent.num_timesteps
        played = env.recording
        regrets.append((1 - greedy / best_utility(validation), 1 - learning / best_utility(played)))
    greedy, learning = np.mean(regrets, axis=0)
    print(f"  {options}: greedy {greedy:.3%}, while learning {learning:.3%}", flush=True)
    return greedy + ONLINE_WEIGHT[cls.family] * learning


def search(cls, names, envs, validation):
    defaults, changes = cls(envs[0]).options, {}
    lowest = loss(cls, changes, envs, validation)
    for name in filter(defaults.__contains__, names):
        if name in ("gamma", "gae_lambda") and defaults["gamma"] == 0:
            continue
        above = [value for value in LADDERS[name] if value > defaults[name]]
        below = [value for value in LADDERS[name] if value < defaults[name]]
        for rungs in (above, below[::-1]):
            for value in rungs:
                trial = loss(cls, changes | {name: value}, envs, validation)
                if trial > (1 - LEAST_GAIN) * lowest:
                    break
                changes[name], lowest = value, trial
            if name in changes:
                break
    print(f"{cls.name}: change {changes}")


def served(agent, validation):
    """The share of users that the greedy policy serves."""
    replay = {"recording": validation, "actions": "flat", "fresh_traffic": True}
    envs, rewards = gym.make_vec("ISACControl-v0", len(validation.seeds), **replay), []
    for draw in range(TRAFFIC_DRAWS):
        (observations, _), state = envs.reset(seed=draw * envs.num_envs), None
        for _ in range(validation.config.episode_steps):
            actions, state = agent.predict(observations, state, deterministic=True)
            observations, paid, *_ = envs.step(actions)
            rewards.append(paid)
    return np.mean(rewards)


def search_control(agent, training, validation, seeds):
    name, fixed = split_agent(agent)
    replay = {"recording": training, "actions": "flat", "fresh_traffic": True, "shuffle": True}
    trials = []
    for values in zip(*CONTROL_TRIALS[name].values(), strict=True):
        options = dict(zip(CONTROL_TRIALS[name], values, strict=True)) | fixed
        started, scores = time.process_time(), []
        for seed in range(seeds):
            learner = AGENTS[name](gym.make("ISACControl-v0", **replay), seed, **options)
            scores.append(served(learner.learn(CONTROL_BUDGET), validation))
        cost = (time.process_time() - started) / seeds
        print(f"  {options}: serves {np.mean(scores):.2%}, in {cost:.0f} s of CPU", flush=True)
        trials.append((np.mean(scores), options))
    print(f"{agent}: take {max(trials, key=lambda trial: trial[0])[1]}", flush=True)


@threadpool_limits.wrap(1)
def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("agents", nargs="+", help=", ".join(AGENTS))
    parser.add_argument("--options", nargs="+", choices=LADDERS, default=list(LADDERS))
    parser.add_argument("--switching", action="store_true")
    parser.add_argument("--control", nargs=2, type=load_recording, metavar="RECORDING")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cache", type=Path, help="keep the simulated episodes in this directory")
    arguments = parser.parse_args()
    if arguments.control:
        for agent in arguments.agents:
            search_control(agent, *arguments.control, arguments.seeds)
        return
    training = episode_dataset(TRAINING_EPISODES, TRAINING_SEED, directory=arguments.cache)
    validation = episode_dataset(VALIDATION_EPISODES, VALIDATION_SEED, directory=arguments.cache)
    make = SwitchingEnv if arguments.switching else ReplayEnv
    for cls in (AGENTS[name] for name in arguments.agents):
        episodes = BUDGETS[cls.family] // training.config.episode_steps
        envs = [make(recording=shuffled(training, s, episodes)) for s in range(arguments.seeds)]
        search(cls, arguments.options, envs, validation)


if __name__ == "__main__":
    main()
