"""From the runs of one task to scores, where 0 is the best fixed action and 1 the oracle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import moocore
import numpy as np

from isac_gym.evaluation.episode_set import EpisodeSet
from isac_gym.evaluation.measures import aim
from isac_gym.evaluation.statistics import ConfidenceInterval, Floats, bootstrap_interval, stacked
from isac_gym.experiments.comparison.plan import BEST_FIXED, ORACLE
from isac_gym.experiments.comparison.runs import Run, runs_by_agent
from isac_gym.experiments.suite.task import BLIND_ORACLE, Task
from isac_gym.metrics import OBJECTIVES

#: A task is solved once an agent's whole interval lies above this score.
SOLVED = 0.95


@dataclass(frozen=True)
class Entry:
    """One agent on one task."""

    family: str
    #: The task's measure in each episode, (seeds, episodes).
    measure: Floats
    #: Other measures that the task reports, each (seeds, episodes) or (seeds, 1).
    others: Mapping[str, Floats]
    note: str = ""


@dataclass(frozen=True)
class Standing:
    """All that one task found."""

    task: Task
    entries: Mapping[str, Entry]
    #: The names of the fixed actions, and on the control env of its other references.
    fixed: Sequence[str]
    #: The reference's leading agent, where the task was eased for it.
    eased: Entry | None
    #: Why each of these agents cannot serve the task, and the traceback of each that failed.
    marked: Mapping[str, str]
    failures: Mapping[str, str]

    @cached_property
    def baseline(self) -> str:
        if BEST_FIXED in self.fixed:
            return BEST_FIXED
        return max(self.fixed, key=lambda name: self.entries[name].measure.mean())

    @cached_property
    def scores(self) -> dict[str, ConfidenceInterval]:
        """The best first. Empty if a fixed action is as good as the oracle."""
        baseline = self.entries[self.baseline]
        if self.entries[ORACLE].measure.mean() - baseline.measure.mean() < 1e-12:
            return {}
        scores = {name: self.lead(entry, baseline) for name, entry in self.entries.items()}
        # The allowance for few seeds may carry an interval past the oracle.
        scores = {
            n: s._replace(high=min(s.high, 1.0)) if s.mean <= 1 else s for n, s in scores.items()
        }
        return dict(sorted(scores.items(), key=lambda item: (-item[1].mean, item[0])))

    @cached_property
    def contenders(self) -> list[str]:
        """The agents that adapt and do not look ahead, best first."""
        return [n for n in self.scores if self.entries[n].family not in ("fixed", "oracle")]

    @cached_property
    def leaders(self) -> list[str]:
        """The best contender that is clearly above 0, then those above 0 that tie with it."""
        clear = [name for name in self.contenders if self.scores[name].low > 0]
        if not clear:
            return []
        best = self.entries[clear[0]]
        rivals = [n for n in self.contenders if n != clear[0] and self.scores[n].mean > 0]
        return [clear[0], *(n for n in rivals if self.lead(best, self.entries[n]).low <= 0)]

    def lead(self, ahead: Entry, behind: Entry) -> ConfidenceInterval:
        """The difference in score, paired by seed and episode."""
        gap = self.entries[ORACLE].measure - self.entries[self.baseline].measure
        ends = bootstrap_interval(ahead.measure - behind.measure, per=gap.mean(axis=0))
        return ConfidenceInterval(*(round(end, 12) + 0.0 for end in ends))


def entries_of(task: Task, runs: Sequence[Run], episodes: EpisodeSet) -> dict[str, Entry]:
    by_agent = runs_by_agent(runs)
    if task.preferences and ORACLE in by_agent:
        worth = episodes.recording.objectives @ np.transpose(task.preferences)
        best = np.moveaxis(worth.argmax(axis=2), -1, 0).tolist()
        by_agent[ORACLE] = [replace(run, actions=best) for run in by_agent[ORACLE]]
    if (task.preferences or episodes.costs is not None) and ORACLE in by_agent:
        blind = [replace(episodes, costs=None).optimum[0].tolist()]
        by_agent[BLIND_ORACLE] = [replace(run, actions=blind) for run in by_agent[ORACLE]]
    entries = {}
    for agent, own in by_agent.items():
        measures = stacked([_measures(task, run, episodes) for run in own])
        note = "; ".join(dict.fromkeys(run.note for run in own if run.note))
        entries[agent] = Entry(own[0].family, measures.pop("measure"), measures, note)
    return entries


def hypervolume(points: Floats) -> float:
    """The volume between the origin and what these vectors J, (n, 3), dominate."""
    return moocore.hypervolume(points, ref=np.zeros(points.shape[1]), maximise=True)


def _measures(task: Task, run: Run, episodes: EpisodeSet) -> dict[str, Floats]:
    scores = [episodes.score(np.array(actions)) for actions in run.actions]
    if not task.preferences:
        (only,) = scores
        others = {name: only[name] for name in ("violation_rate",) if name in only}
        return {"measure": aim(only), **others}
    # (preferences, 3, episodes). One set of actions serves all preferences alike.
    objectives = np.array([[each[name] for name in OBJECTIVES] for each in scores])
    weights = np.array(task.preferences)[..., None]
    return {
        "measure": (objectives * weights).sum(axis=1).mean(axis=0),
        "hypervolume": np.array([hypervolume(objectives.mean(axis=2))]),
    }
