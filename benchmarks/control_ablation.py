"""What each mechanism of the control env adds to the lead of planning over one-step learning.

Usage: python benchmarks/control_ablation.py --cache results/compare/episodes

Each row is a comparison with one mechanism taken away. They all replay the same radio, so the cache
of a default `isac-gym compare --env ISACControl-v0` leaves nothing to simulate.
"""

import argparse
from pathlib import Path

import pandas as pd

import isac_gym
from isac_gym.evaluation.statistics import bootstrap_interval
from isac_gym.experiments.comparison.plan import ORACLE, RULE
from isac_gym.viz.tables import markdown, slug

WITHOUT = {
    "nothing": {},
    "confirmation": {"confirm_hits": 1},
    "awake power": {"awake_w": 0},
    # Nothing may wait. With no deadline at all, a user would stay served without being sent to.
    "slack in deadlines": {"delay_budget_s": 0.1},
    "switching": {"switch_cost": 0},
}


def points(differences) -> str:
    return "{:+.1f} [{:+.1f}, {:+.1f}]".format(*bootstrap_interval(100 * differences))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", nargs=2, default=["factored-q", "factored-q(gamma=0)"])
    parser.add_argument("--out", type=Path, default=Path("results/ablation"))
    for name in ("--cache", "--config"):
        parser.add_argument(name, type=Path)
    for name in ("--steps", "--seeds", "--episodes", "--workers"):
        parser.add_argument(name, type=int)
    given = parser.parse_args()
    planner, one_step = given.agents

    rows, gaps = [], {}
    for mechanism, changes in WITHOUT.items():
        services = {name: value for name, value in changes.items() if name != "switch_cost"}
        plan = isac_gym.Plan(
            agents=[planner, one_step, RULE],
            config=isac_gym.control_config(given.config, **services),
            switch_cost=changes.get("switch_cost"),
            curves=False,
            **{name: getattr(given, name) for name in ("steps", "seeds", "episodes")},
        )
        out, cache = given.out / f"without-{slug(mechanism)}", given.cache or given.out / "episodes"
        done = isac_gym.compare(plan, out, cache=cache, workers=given.workers)
        if done.failures:
            raise SystemExit("\n".join(done.failures.values()))
        table = done.tables.per_episode.pivot(
            index=["agent", "seed"], columns="episode", values="utility"
        )
        served = {agent: table.loc[agent].to_numpy() for agent in (*plan.agents, ORACLE)}
        gaps[mechanism] = gap = served[planner] - served[one_step]
        rows.append(
            {
                "Without": mechanism,
                **{agent: f"{100 * each.mean():.1f}" for agent, each in served.items()},
                "Over the rule": points(served[planner] - served[RULE]),
                "Gap": points(gap),
                "The mechanism adds": points(gaps["nothing"] - gap) if changes else "",
            }
        )
    caption = f"Users served (%), and the gap from {one_step} to {planner}"
    print(markdown({caption: pd.DataFrame(rows)}))


if __name__ == "__main__":
    main()
