"""From the runs' actions to tables of numbers."""

from dataclasses import dataclass
from itertools import product, takewhile

import numpy as np
import pandas as pd

from isac_gym.evaluation.control_episodes import ControlEpisodes
from isac_gym.evaluation.measures import aim
from isac_gym.evaluation.statistics import Floats, stacked, with_intervals
from isac_gym.experiments.comparison.cells import is_tie
from isac_gym.experiments.comparison.runs import Run, runs_by_agent
from isac_gym.experiments.comparison.splits import Splits

_SHIFT_MEASURES = ("utility", "regret", "top1_inclusion")
_COSTS = ["simulator_calls", "decision_calls", "training_time_s", "decision_latency_s"]
_FIRST = ["agent", "family", "seed", "utility", "regret", "top1_inclusion", "simulator_calls"]
#: The families that learn from each step's own reward alone.
ONE_STEP = ("one-step", "bandit")
#: Each measure's mean over each episode, (seeds, episodes).
_Scores = dict[str, Floats]


@dataclass(frozen=True)
class Results:
    """Each table is written as <its name>.csv, with the best agent first. See docs/comparing.md."""

    #: A row for each agent and seed.
    results: pd.DataFrame
    #: For each agent, with intervals.
    summary: pd.DataFrame
    #: For each agent and budget, with intervals; and for each seed of these.
    curves: pd.DataFrame
    curves_per_seed: pd.DataFrame
    #: For each agent, budget and reference: the paired drop in regret and gain in utility.
    differences: pd.DataFrame
    #: For each agent, seed and held-out episode.
    per_episode: pd.DataFrame

    @property
    def families(self) -> dict[str, str]:
        """Each agent's family, the best agent first."""
        return dict(zip(self.summary.agent, self.summary.family, strict=True))

    def final_differences(self, reference: str) -> pd.DataFrame:
        """A row for each agent against the reference, with the whole budget."""
        rows = self.differences.query("budget == budget.max() and reference == @reference")
        return rows.reset_index(drop=True)

    def tied_with(self, best: str, measure: str = "regret_drop") -> list[str]:
        """The other agents that, with the whole budget, cannot be told from the leader.

        An erratic agent cannot be told from anyone, so none counts that ranks below a fixed action
        which the leader beats.
        """
        rows, families = self.final_differences(best), self.families
        tied = set(rows.agent[is_tie(rows, measure)])
        rivals = (agent for agent in families if agent != best and families[agent] != "oracle")
        contenders = takewhile(lambda agent: agent in tied or families[agent] != "fixed", rivals)
        return [agent for agent in contenders if agent in tied]


def tabulate(runs: list[Run], splits: Splits, budgets: list[int]) -> Results:
    by_agent = runs_by_agent(runs)
    scores = {agent: _scores(own, splits) for agent, own in by_agent.items()}
    is_control = isinstance(splits.held_out, ControlEpisodes)
    losses = {a: -aim(own[-1]) if is_control else own[-1]["regret"] for a, own in scores.items()}
    ranking = sorted(scores, key=lambda agent: (losses[agent].mean(), agent))
    families = {agent: by_agent[agent][0].family for agent in ranking}

    results, curves, curves_per_seed, per_episode = [], [], [], []
    for agent in ranking:
        who, own = {"agent": agent, "family": families[agent]}, by_agent[agent]
        for point, (budget, measures) in enumerate(zip(budgets, scores[agent], strict=True)):
            calls = [run.simulator_calls[point] for run in own]
            at = who | {"budget": budget}
            curves.append(at | {"simulator_calls": max(calls)} | with_intervals(measures))
            means = {name: values.mean(axis=1) for name, values in measures.items()}
            seeds = {"seed": [run.seed for run in own], "simulator_calls": calls}
            curves_per_seed.append(pd.DataFrame(at | seeds | means))
        costs = {name: [getattr(run, name) for run in own] for name in (*_COSTS[1:], "note")}
        results.append(pd.DataFrame(who | seeds | means | costs))
        for row, run in enumerate(own):
            episodes = pd.DataFrame({name: values[row] for name, values in measures.items()})
            named = who | {"seed": run.seed, "episode": episodes.index}
            per_episode.append(pd.DataFrame(named).join(episodes))

    by_seed, by_budget = pd.concat(results, ignore_index=True), pd.DataFrame(curves)
    whole = by_budget[by_budget.budget == budgets[-1]].drop(columns=["budget", _COSTS[0]])
    summary = whole.join(by_seed.groupby("agent")[_COSTS].mean(), on="agent")
    held_out_only = [name for name in by_budget if not name.startswith("shift_")]
    return Results(
        by_seed[list(dict.fromkeys([*filter(by_seed.__contains__, _FIRST), *by_seed]))],
        summary.reset_index(drop=True),
        by_budget[held_out_only],
        pd.concat(curves_per_seed, ignore_index=True).filter(regex="^(?!shift_)"),
        _differences(scores, families, budgets, (*ONE_STEP, "fixed") if is_control else ()),
        pd.concat(per_episode, ignore_index=True),
    )


def main_references(families: dict[str, str]) -> list[str]:
    """Of agents ranked best first: the best fixed waveform, and the rules."""
    best_fixed = [agent for agent, family in families.items() if family == "fixed"][:1]
    rules = [agent for agent, family in families.items() if family == "rule"]
    return best_fixed + rules


def leader(families: dict[str, str]) -> str:
    return next(agent for agent, family in families.items() if family != "oracle")


def _scores(runs: list[Run], splits: Splits) -> list[_Scores]:
    """For each budget. The last also has the shift."""
    points = zip(*(run.actions for run in runs), strict=True)
    scores = [stacked([splits.held_out.score(np.array(a)) for a in seeds]) for seeds in points]
    if splits.shifted is not None:
        shifted = stacked([splits.shifted.score(np.array(run.shifted_actions)) for run in runs])
        scores[-1] |= {f"shift_{name}": shifted[name] for name in _SHIFT_MEASURES}
    return scores


def _differences(
    scores: dict[str, list[_Scores]],
    families: dict[str, str],
    budgets: list[int],
    rivals: tuple[str, ...],
) -> pd.DataFrame:
    others = [agent for agent, family in families.items() if family in ("supervised", *rivals)]
    references = dict.fromkeys([*main_references(families), leader(families), *others])
    rows = []
    for agent, reference in product(families, references):
        theirs = scores[reference][-1]
        for budget, ours in zip(budgets, scores[agent], strict=True):
            gains = {
                "regret_drop": theirs["regret"] - ours["regret"],
                "utility_gain": ours["utility"] - theirs["utility"],
            }
            if "feasible_utility" in ours:
                gains["feasible_utility_gain"] = aim(ours) - aim(theirs)
            pair = {"agent": agent, "budget": budget, "reference": reference}
            rows.append(pair | with_intervals(gains))
    return pd.DataFrame(rows)
