"""The suite from start to finish."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from isac_gym.checks import check_choice
from isac_gym.config import Config
from isac_gym.config.config import CUSTOM_PREFIX
from isac_gym.evaluation.preflight import refuse_wrong_agents, refuse_wrong_wrappers
from isac_gym.evaluation.wrapping import without_addresses
from isac_gym.experiments.comparison.directory import results_directory
from isac_gym.experiments.comparison.plan import Plan
from isac_gym.experiments.comparison.schedule import Batch, oracle_runs, run_batch
from isac_gym.experiments.comparison.splits import sampled_splits
from isac_gym.experiments.suite import report
from isac_gym.experiments.suite.catalogue import DEFAULT, QUICK, TASKS, find_task
from isac_gym.experiments.suite.jobs import task_jobs
from isac_gym.experiments.suite.scoring import Standing, entries_of
from isac_gym.experiments.suite.task import Task
from isac_gym.files import StrPath, write_csv
from isac_gym.jobs.provenance import run_record
from isac_gym.viz.report import REPORT, write_report
from isac_gym.viz.tables import TABLE_FILES, write_tables

DEFAULT_OUT = "results/suite"
_SETTINGS = ("steps", "seeds", "episodes", "seed", "config", "time_limit")
_RESULTS = (REPORT, "suite.csv", "measures.csv", *TABLE_FILES)


@dataclass(frozen=True)
class SuiteResults:
    directory: Path
    #: The table of suite.csv.
    scores: pd.DataFrame
    #: Each task's entries, leaders, marked agents and failures.
    standings: list[Standing]

    @property
    def failures(self) -> dict[tuple[str, str], str]:
        """The traceback of each (task, agent) that failed."""
        return {(s.task.name, a): text for s in self.standings for a, text in s.failures.items()}


def suite(
    agents: Any = (),
    tasks: Any = (),
    out: StrPath | None = None,
    *,
    quick: bool = False,
    cache: StrPath | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> SuiteResults:
    """Run every agent on every task, or resume that, and write the results to the directory `out`.

    Agents are as in `Plan`. A task is a `Task`, the name of one that ships, or a TOML file.
    `settings` are the `Plan`'s steps, seeds, episodes, seed, config and time_limit.
    """
    given = {check_choice("a setting", name, _SETTINGS): value for name, value in settings.items()}
    defaults: dict[str, Any] = QUICK if quick else DEFAULT
    plan = Plan(**defaults | given | {"agents": agents or defaults["agents"]}, curves=False)
    if plan.is_control:
        raise ValueError("the suite's config cannot have [control]; give it to a task of your own")
    named = [tasks] if isinstance(tasks, str | PathLike | Task) else list(tasks or TASKS)
    found = [find_task(task) for task in named]
    if len({task.name for task in found}) < len(found):
        raise ValueError(f"tasks need distinct names; got {[task.name for task in found]}")
    trials = [trial for task in found for trial in _trials(task, plan)]
    _refuse_wrong(trials, plan.time_limit)

    def record_with(time_limit: float | None) -> str:
        sizes = {name: getattr(plan, name) for name in ("steps", "seeds", "episodes")}
        listed = {"agents": plan.options()["agents"], "tasks": [*map(_spelling, named)]}
        return run_record("suite", plan.config, plan.seed, **listed, **sizes, time_limit=time_limit)

    record = record_with(plan.time_limit)
    identity = record_with(None) + without_addresses(repr(found))
    with results_directory(out, DEFAULT_OUT, _RESULTS, record, overwrite, identity) as ledger:
        out = ledger.directory
        where = {"directory": cache or out / "episodes", "workers": workers, "scheduler": scheduler}
        for trial in trials:
            trial.prepare(where)
        # One pool serves all tasks, so that each library is loaded once.
        jobs = [job for trial in trials for job in trial.jobs]
        batch = run_batch(jobs, ledger, workers, scheduler)
        standings = [
            _standing([t for t in trials if t.task.name == task.name], batch) for task in found
        ]
        table = report.measures(standings)
        ledger.remove(*_RESULTS, "figures/*")
        write_csv(table[report.COLUMNS], out / "suite.csv", overwrite=True)
        write_csv(table, out / "measures.csv", overwrite=True)
        write_tables(out, "suite", report.exported(standings))
        sections = report.sections(standings, table, plan, record)
        write_report(out / REPORT, "Which agent for which task", sections)
    return SuiteResults(out, table[report.COLUMNS], standings)


class _Trial:
    """A task under its plan. An `eased` one runs only the leading agent of a reference."""

    def __init__(self, task: Task, plan: Plan, eased: bool = False) -> None:
        self.task, self.plan, self._eased = task, task.planned(plan), eased
        self.tested: Config = task.tested(self.plan)

    def prepare(self, where: dict[str, Any]) -> None:
        """Simulate the episodes that the cache lacks, and make the jobs."""
        plan, folder = self.plan, f"tasks/{self.task.name}/" + "eased/" * self._eased
        self.splits = sampled_splits(plan, self.tested, **where).behind(plan.all_wrappers)
        jobs = task_jobs(self.task, plan, self.splits, folder)
        self.jobs = [job for job in jobs if not self._eased or job.name == plan.asked[0].name]


def _trials(task: Task, plan: Plan) -> list[_Trial]:
    try:
        trials = [_Trial(task, plan)]
        if task.reference and (eased := task.eased()):
            trials.append(_Trial(eased, replace(plan, agents=task.reference.ahead), eased=True))
            if trials[1].tested != trials[0].tested:
                raise ValueError("its reference must be scored on the task's own episodes")
    except ValueError as error:
        raise ValueError(f"task {task.name}: {error}") from None
    return trials


def _refuse_wrong(trials: Sequence[_Trial], time_limit_s: float | None) -> None:
    sources = {s.name: s for trial in trials for s in (*trial.plan.asked, *trial.plan.candidates)}
    refuse_wrong_agents(list(sources.values()), time_limit_s)
    for trial in trials:
        refuse_wrong_wrappers(trial.plan.all_wrappers, trial.plan.config, trial.plan.switch_cost)


def _standing(trials: Sequence[_Trial], batch: Batch) -> Standing:
    own, *eased = trials
    task, episodes = own.task, own.splits.held_out
    runs = batch.runs_of(own.jobs) + oracle_runs(own.plan, own.splits)
    entries = entries_of(task, runs, episodes)
    ahead = entries_of(task, batch.runs_of(eased[0].jobs), episodes) if eased else {}
    failures = batch.failures_of(own.jobs)
    for trial in eased:
        failures |= {f"{name}, eased": text for name, text in batch.failures_of(trial.jobs).items()}
    fixed = [source.name for source in own.plan.fixed_agents]
    marked = batch.excuses_of(own.jobs)
    return Standing(task, entries, fixed, next(iter(ahead.values()), None), marked, failures)


def _spelling(task: Any) -> str:
    return CUSTOM_PREFIX + task.name if isinstance(task, Task) else str(task)
