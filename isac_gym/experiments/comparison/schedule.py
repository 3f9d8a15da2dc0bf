"""Running a comparison's jobs, and keeping each as soon as it finishes."""

import os
import sys
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from isac_gym.evaluation.agent_sources import AgentSource
from isac_gym.evaluation.saved_agents import write_files
from isac_gym.evaluation.training_log import TrainingLog, remove_log
from isac_gym.experiments.comparison.identity import identities, why_outdated
from isac_gym.experiments.comparison.job import Finished, Job, log_file, log_scores
from isac_gym.experiments.comparison.plan import COST_BLIND, ORACLE, Plan
from isac_gym.experiments.comparison.runs import KeptJob, Run, load_runs, save_runs
from isac_gym.experiments.comparison.splits import Splits
from isac_gym.experiments.comparison.switch_baselines import BaselinesJob
from isac_gym.jobs.isolation import Errand, Lost, run_apart
from isac_gym.jobs.ledger import Ledger


@dataclass(frozen=True)
class Batch:
    """What came of some jobs. Failures and excuses are by each job's label."""

    runs: dict[Job, list[Run]]
    failures: dict[str, str] = field(default_factory=dict)
    excuses: dict[str, str] = field(default_factory=dict)

    def stands(self, job: Job) -> bool:
        """An agent that fails with any seed has no runs: its lucky seeds alone would flatter it."""
        return job.label not in self.failures and job.label not in self.excuses

    def runs_of(self, jobs: list[Job]) -> list[Run]:
        return [run for job in jobs if self.stands(job) for run in self.runs[job]]

    def failures_of(self, jobs: list[Job]) -> dict[str, str]:
        return {job.name: self.failures[job.label] for job in jobs if job.label in self.failures}

    def excuses_of(self, jobs: list[Job]) -> dict[str, str]:
        return {job.name: self.excuses[job.label] for job in jobs if job.label in self.excuses}


def run_all(
    plan: Plan, splits: Splits, ledger: Ledger, workers: int | None, scheduler: str | None
) -> tuple[list[Run], dict[str, str]]:
    """Every run of the plan, and the traceback of each agent that failed."""
    jobs = jobs_of(plan, splits)
    batch = run_batch(jobs, ledger, workers, scheduler)
    for run in (oracle := oracle_runs(plan, splits)):
        name = log_file(ORACLE, run.seed)
        _clear_logs([name], ledger)
        log_scores(TrainingLog(ledger.directory / name), run, plan.budgets, splits.held_out)
        _list_logs([name], ledger)
    return batch.runs_of(jobs) + oracle, batch.failures_of(jobs)


def run_batch(jobs: list[Job], ledger: Ledger, workers: int | None, scheduler: str | None) -> Batch:
    """Find each job's runs in the output, or make them now and keep them there."""
    identity = identities(jobs)
    batch = Batch(_still_current(identity, ledger))
    left = [job for job in jobs if job not in batch.runs]
    live = None if scheduler else ledger.directory.absolute()
    for job in left:
        _clear_logs(job.log_files, ledger)
    for index, finished in run_apart(
        [_errand(job, live) for job in left],
        workers,
        scheduler,
        "Training",
        is_wanted=lambda index: batch.stands(left[index]),
    ):
        job = left[index]
        if isinstance(finished, Lost):
            finished = Finished(failure=f"Agent {job.name} (seed {job.seed}) {finished.cause}.")
        if finished.excuse or finished.failure:
            _clear_logs(job.log_files, ledger)
        if finished.excuse:
            batch.excuses.setdefault(job.label, finished.excuse)
            continue
        if finished.failure:
            if job.label not in batch.failures:
                cause = finished.failure.splitlines()[-1]
                print(f"Agent {job.label} failed, and the others go on. {cause}", file=sys.stderr)
            batch.failures.setdefault(job.label, finished.failure)
            continue
        # An earlier run goes before its model does, so a kill cannot pair it with the new one.
        ledger.remove(job.run_file)
        ledger.remove(f"{job.model_directory}/*")
        write_files(ledger.directory / job.model_directory, finished.model)
        write_files(ledger.directory, finished.logs)
        _list_logs(job.log_files, ledger)
        kept = KeptJob(finished.runs, identity[job], finished.inputs, finished.seconds)
        save_runs(ledger.directory / job.run_file, kept)
        batch.runs[job] = finished.runs
    return batch


def _clear_logs(names: list[str], ledger: Ledger) -> None:
    for name in names:
        ledger.remove(name)
        remove_log(ledger.directory / name)
        if os.path.lexists(ledger.directory / name):
            ledger.set_aside(name)


def _list_logs(names: list[str], ledger: Ledger) -> None:
    for name in names:
        ledger.enter(ledger.directory / name, ledger.directory / name)


def _still_current(identity: dict[Job, dict[str, str]], ledger: Ledger) -> dict[Job, list[Run]]:
    """The kept runs that hold. For each of the others, say why it is made again."""
    runs: dict[Job, list[Run]] = {}
    outdated: dict[str, list[str]] = {}
    for job in identity:
        if ledger.owns(job.run_file):
            kept = load_runs(ledger.directory / job.run_file)
            if not (cause := why_outdated(kept, identity[job], job.time_limit_s)):
                runs[job] = kept.runs
                continue
        elif any(ledger.directory.glob(job.run_file.replace(".json", "[-.]*"))):
            cause = "the kept run is damaged, or does not say which code made it"
        else:
            continue
        outdated.setdefault(cause, []).append(job.name)
    for cause, names in outdated.items():
        print(f"Training {', '.join(dict.fromkeys(names))} again: {cause}.", file=sys.stderr)
    if runs:
        print(f"Resuming: {len(runs)} of {len(identity)} runs are finished.", file=sys.stderr)
    return runs


def _errand(job: Job, live: Path | None) -> Errand:
    """A user's code gets a new process for each job, so that nothing of one reaches another.

    Shipped agents share a process within a module, whose libraries go when its jobs are done.
    """
    group = None if job.is_users else tuple(source.module for source in job.sources)
    return Errand(partial(job.attempt, live), group, job.time_limit_s)


def jobs_of(plan: Plan, splits: Splits) -> list[Job]:
    entries: list[tuple[type[Job], str, list[AgentSource]]] = [
        (Job, source.name, [source]) for source in plan.entrants
    ]
    if plan.candidates:
        entries.insert(0, (BaselinesJob, COST_BLIND, plan.candidates))
    jobs = []
    for kind, name, sources in entries:
        # The fixed waveforms are references, which no wrapper may redirect. All are scored alike.
        # Nor have they a time limit, since every table refers to them.
        is_fixed = sources[0] in plan.fixed_agents
        own, limit = (splits.bare, None) if is_fixed else (splits, plan.time_limit)
        tests = own.validation, own.held_out, own.shifted
        for seed, training in own.training.items():
            jobs.append(kind(name, sources, seed, plan.budgets, training, *tests, limit))
    return jobs


def oracle_runs(plan: Plan, splits: Splits) -> list[Run]:
    actions = splits.held_out.optimum[0]
    note = "" if plan.switch_cost is None else "the hindsight optimum"
    if plan.is_control:
        note = "a plan made in hindsight, which can be achieved and is not a bound"
    return [
        Run(
            agent=ORACLE,
            family="oracle",
            seed=seed,
            simulator_calls=[0] * len(plan.budgets),
            actions=[actions.tolist()] * len(plan.budgets),
            shifted_actions=splits.shifted.optimum[0].tolist() if splits.shifted else None,
            training_time_s=0.0,
            decision_latency_s=np.nan,
            decision_calls=actions.size * len(splits.held_out.description.actions),
            note=note,
        )
        for seed in plan.training_seeds
    ]
