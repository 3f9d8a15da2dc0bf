"""The bandits beside Vowpal Wabbit and MABWiser, on one recorded stream (the `benchmark` extra).

    python benchmarks/bandits.py [--steps 10000] [--streams 3]

Vowpal Wabbit's setting is chosen on a tuning stream. All are then scored on the same other streams
by cumulative regret, exploration included. Timing covers a decision and an update, through each
library's Python interface; Vowpal Wabbit's observations become text before the clock starts.
"""

import argparse
from itertools import product
from pathlib import Path
from time import process_time

import numpy as np
from mabwiser.mab import MAB, LearningPolicy
from threadpoolctl import threadpool_limits
from vowpalwabbit import Workspace

from isac_agents import EpsilonGreedy, LinearThompson, LinUCB, NeuralLinear, SquareCB
from isac_gym.envs.replay import ReplayEnv
from isac_gym.evaluation.measures import regret
from isac_gym.experiments.datasets import episode_dataset

TUNING_SEED, FIRST_STREAM_SEED = 777_000, 555_000
#: What our bandits would be without the structure of J, sharing or a feature map.
PLAIN = {"features": "linear", "structured": False, "sharing": 0, "ridge": 1.0}
# Namespaces: z is the observation, d the demand shares, and a the waveform.
VW_MODELS = ("-q za", "-q za --cubic zza", "-q da --cubic dza", "-q da --cubic dza -q dz")
VW_MODELS += ("-q za -q zz --cubic zza", "-q da --cubic dza --interactions dzza")
VW_EXPLORERS = (
    *(f"--epsilon {epsilon}" for epsilon in (0.02, 0.05, 0.2)),
    *(f"--squarecb --gamma_scale {scale}" for scale in (10, 30, 100, 300, 1000)),
    *(f"--softmax --lambda {sharpness}" for sharpness in (30, 100)),
    *("--bag 5", "--cover 3", "--regcbopt", "--rnd 3"),
)
VW_OPTIMISERS = (*(f"-l {rate}" for rate in (0.01, 0.03, 0.1, 0.3, 1, 2, 4, 10)), "--coin")
VW_OPTIMISERS += ("-l 0.01 --power_t 0", "-l 0.1 --power_t 0")
VW_ESTIMATORS = ("--cb_type mtr", "--cb_type dr")


class Stream:
    def __init__(self, steps, seed, cache):
        self.recording = episode_dataset(-(-steps // 100), seed, directory=cache)
        self.observations = np.concatenate(self.recording.observations[:, :-1])[:steps]
        self.objectives = np.concatenate(self.recording.objectives)[:steps]
        self.utilities = self.objectives.sum(axis=-1)
        demands = np.concatenate(self.recording.scenarios[:, :-1, :3])[:steps]
        self.texts = [
            f"shared |z {_text(z)} |d {_text(d)}"
            for z, d in zip(self.observations, demands, strict=True)
        ]


def _text(values):
    return " ".join(f"f{index}:{value:.5f}" for index, value in enumerate(values))


def play_ours(stream, cls, **options):
    """The actions taken, and the seconds they took."""
    agent, actions = cls(ReplayEnv(stream.recording), **options), []
    start = process_time()
    for observation, objectives in zip(stream.observations, stream.objectives, strict=True):
        action = int(agent.predict(observation)[0])
        agent.update(observation, action, objectives[action])
        actions.append(action)
    return actions, process_time() - start


def play_vw(stream, setting):
    model, actions = Workspace(f"--cb_explore_adf --quiet {' '.join(setting)}"), []
    arms = [f"|a waveform{arm}" for arm in range(stream.utilities.shape[1])]
    costs = (
        stream.utilities.mean() - stream.utilities
    ).tolist()  # It learns best from centred costs.
    draws = np.random.default_rng(0).random(len(costs)).tolist()
    start = process_time()
    for text, cost, draw in zip(stream.texts, costs, draws, strict=True):
        lines = [text, *arms]
        for action, probability in enumerate(model.predict(lines)):  # noqa: B007
            if (draw := draw - probability) < 0:
                break
        lines[action + 1] = f"0:{cost[action]:.5f}:{probability:.6g} {arms[action]}"
        model.learn(lines)
        actions.append(action)
    seconds = process_time() - start
    model.finish()
    return actions, seconds


def tune_vw(stream):
    """Every model with every optimiser, then every explorer, until neither grid improves."""
    regrets = {}

    def cumulative_regret(setting):
        if setting not in regrets:
            regrets[setting] = regret(stream.objectives, play_vw(stream, setting)[0]).sum()
        return regrets[setting]

    best, previous = (VW_MODELS[0], VW_OPTIMISERS[0], VW_EXPLORERS[5], VW_ESTIMATORS[0]), None
    while best != previous:
        previous = best
        best = min(product(VW_MODELS, VW_OPTIMISERS, best[2:3], best[3:]), key=cumulative_regret)
        explorers = product(best[:1], best[1:2], VW_EXPLORERS, VW_ESTIMATORS)
        # SquareCB and RegCB take only the first estimator.
        allowed = (s for s in explorers if "cb" not in s[2] or s[3] == VW_ESTIMATORS[0])
        best = min(allowed, key=cumulative_regret)
    print(f"Vowpal Wabbit's best of {len(regrets)} settings: {' '.join(best)}")
    return best


def agreement_with_mabwiser(stream, steps=2000, alpha=0.5):
    """How many decisions are equal, and the largest difference of an arm's estimated utility."""
    arms = list(range(stream.utilities.shape[1]))
    ours = LinUCB(ReplayEnv(stream.recording), alpha=alpha, **PLAIN)
    theirs, greedy = (MAB(arms, LearningPolicy.LinUCB(a, PLAIN["ridge"])) for a in (alpha, 0))
    equal, difference = [], 0.0
    for step, observation in enumerate(stream.observations[:steps]):
        context, action = np.append(1.0, observation)[None], step
        if step >= len(arms):  # Each is first played once, as untried arms tie.
            action = int(ours.predict(observation)[0])
            equal.append(action == theirs.predict(context))
            estimates = list(greedy.predict_expectations(context).values())
            difference = max(difference, np.abs(estimates - ours.utilities(observation)).max())
        ours.update(observation, action, reward := stream.utilities[step, action])
        for model in (theirs, greedy):
            model.partial_fit([action], [reward], context)
    print(
        f"Plain LinUCB and MABWiser's: {sum(equal)} of {len(equal)} decisions equal, "
        f"estimates within {difference:.1e}"
    )


def report(name, streams, play, *arguments, **options):
    runs = [play(stream, *arguments, **options) for stream in streams]
    totals = [regret(s.objectives, run[0]).sum() for s, run in zip(streams, runs, strict=True)]
    rate = max(len(actions) / seconds for actions, seconds in runs)
    spread = f"{min(totals):.1f} to {max(totals):.1f}"
    print(f"| {name} | {np.mean(totals):.1f} | {spread} | {rate:,.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--streams", type=int, default=3)
    parser.add_argument("--cache", type=Path, help="keep the simulated episodes in this directory")
    arguments = parser.parse_args()
    seeds = (TUNING_SEED, *range(FIRST_STREAM_SEED, FIRST_STREAM_SEED + arguments.streams))
    tuning, *streams = (Stream(arguments.steps, seed, arguments.cache) for seed in seeds)
    with threadpool_limits(1):
        agreement_with_mabwiser(streams[0])
        setting = tune_vw(tuning)
        print("\n| Bandit | Cumulative regret | Range | Decisions and updates a second |")
        print("|---|---|---|---|")
        report("Vowpal Wabbit", streams, play_vw, setting)
        for cls in (LinUCB, LinearThompson, SquareCB, EpsilonGreedy, NeuralLinear):
            report(f"`{cls.name}`", streams, play_ours, cls)
        report("`linucb`, scalar reward only", streams, play_ours, LinUCB, structured=False)
        report("`linucb`, plain", streams, play_ours, LinUCB, **PLAIN)


if __name__ == "__main__":
    main()
