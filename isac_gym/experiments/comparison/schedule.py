"""Running a comparison's jobs, and keeping each as soon as it finishes."""

import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor, get_reusable_executor

from isac_gym.evaluation.agent_sources import AgentSource, file_name
from isac_gym.evaluation.saved_agents import write_files
from isac_gym.experiments.comparison.job import Finished, Job
from isac_gym.experiments.comparison.plan import COST_BLIND, ORACLE, Plan
from isac_gym.experiments.comparison.runs import Run, load_runs, save_runs
from isac_gym.experiments.comparison.splits import Splits
from isac_gym.experiments.comparison.switch_baselines import BaselinesJob
from isac_gym.jobs.workers import run_jobs

_LONG_RUN_JOBS = 50
_SCIKIT_AGENTS = "isac_baselines.agents:"


def run_all(
    plan: Plan, splits: Splits, out: Path, workers: int | None, scheduler: str | None
) -> tuple[list[Run], dict[str, str]]:
    """Every run, made now or found in `out`, and the traceback of each agent that failed.

    An agent that fails with any seed has no runs: its lucky seeds alone would flatter it.
    """
    jobs = _jobs(plan, splits)
    paths = {job: out / "runs" / job.file_name for job in jobs}
    runs = {job: load_runs(path) for job, path in paths.items() if path.exists()}
    if runs:
        print(f"Resuming: {len(runs)} of {len(jobs)} runs are finished.", file=sys.stderr)
    failures: dict[str, str] = {}
    batches = _batches([job for job in jobs if job not in runs])
    for job, finished in chain(*(_attempts(batch, workers, scheduler) for batch in batches)):
        if finished.failure:
            if job.name not in failures:
                cause = finished.failure.splitlines()[-1]
                print(f"Agent {job.name} failed, and the others go on. {cause}", file=sys.stderr)
            failures.setdefault(job.name, finished.failure)
            continue
        # A run of the agent's earlier code goes with its model, or undoing an edit would revive it.
        for earlier in list(out.glob(f"runs/{job.stem}-????????.json")):
            earlier.unlink()
        if finished.model:
            directory = out / "models" / file_name(job.name) / f"seed-{job.seed}"
            write_files(directory, finished.model, overwrite=True)
        save_runs(paths[job], finished.runs)
        runs[job] = finished.runs
    kept = [run for job in jobs if job.name not in failures for run in runs[job]]
    return kept + _oracle_runs(plan, splits), failures


def _jobs(plan: Plan, splits: Splits) -> list[Job]:
    entries: list[tuple[type[Job], str, list[AgentSource]]] = [
        (Job, source.name, [source]) for source in plan.entrants
    ]
    if plan.candidates:
        entries.insert(0, (BaselinesJob, COST_BLIND, plan.candidates))
    tests = splits.validation, splits.held_out, splits.shifted
    return [
        kind(name, sources, seed, plan.budgets, training, *tests)
        for kind, name, sources in entries
        for seed, training in splits.training.items()
    ]


def _batches(jobs: list[Job]) -> list[list[Job]]:
    """A worker keeps every library that it has loaded, so a long run gets new ones halfway."""
    if len(jobs) < _LONG_RUN_JOBS:
        return [jobs]
    supervised = [job for job in jobs if str(job.sources[0].target).startswith(_SCIKIT_AGENTS)]
    return [supervised, [job for job in jobs if job not in supervised]]


def _attempts(
    jobs: list[Job], workers: int | None, scheduler: str | None
) -> Iterator[tuple[Job, Finished]]:
    left = dict(enumerate(jobs))
    try:
        with _own_workers():
            for index, finished in run_jobs(Job.attempt, jobs, workers, scheduler, "Training"):
                yield left.pop(index), finished
    except BrokenExecutor:
        # A dead worker does not say which job killed it, so try users' code one job at a time.
        suspects = [job for job in left.values() if any(source.is_users for source in job.sources)]
        if not suspects:
            raise
        yield from ((job, _attempt_alone(job)) for job in suspects)
        yield from _attempts([job for job in left.values() if job not in suspects], workers, None)


@contextmanager
def _own_workers() -> Iterator[None]:
    """So that the memory of Numba's compiler, of torch and of the report is never held at once."""
    get_reusable_executor(reuse=True).shutdown()
    with warnings.catch_warnings():
        # joblib takes a worker's import of torch for a leak, and replaces it, which is harmless.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        yield
    get_reusable_executor(reuse=True).shutdown()


def _attempt_alone(job: Job) -> Finished:
    with ProcessPoolExecutor(1) as process:
        try:
            return process.submit(job.attempt).result()
        except BrokenExecutor as error:
            return Finished(
                failure=f"Agent {job.name} (seed {job.seed}) ended its process:\n{error}"
            )


def _oracle_runs(plan: Plan, splits: Splits) -> list[Run]:
    actions = splits.held_out.optimum[0]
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
            decision_calls=actions.size * len(plan.config.waveforms),
            note="" if plan.switch_cost is None else "the hindsight optimum",
        )
        for seed in plan.training_seeds
    ]
