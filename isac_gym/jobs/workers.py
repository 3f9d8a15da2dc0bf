"""Independent jobs on this machine's cores (joblib) or on a Dask cluster."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import joblib
import psutil
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

from isac_gym.checks import check_count
from isac_gym.jobs.progress import progress_bar

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 1024


class WorkerKilled(OSError, BrokenExecutor):
    """A worker process on this machine died, which ends the run."""


def run_jobs(
    function: Callable[[Item], Result],
    jobs: Sequence[Item],
    workers: int | None = None,
    scheduler: str | None = None,
    description: str | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield `(index, function(jobs[index]))` as each job finishes, in any order.

    Jobs run on `workers` processes of one thread each (default: one a core; with 1, in this
    process), or on the Dask cluster at `scheduler`. Jobs and results travel by cloudpickle, so no
    disk is shared. Dask runs a job again if its worker dies. An exception in a job ends the run.
    With a `description`, a terminal shows a progress bar.
    """
    workers = count_workers(workers)
    if not jobs:
        return
    calls = (partial(_on_one_thread, function, index, job) for index, job in enumerate(jobs))
    finished = _on_dask(calls, scheduler) if scheduler else _locally(calls, min(workers, len(jobs)))
    with closing(finished), progress_bar(description, len(jobs)) as report:
        for done, indexed_result in enumerate(finished, start=1):
            report(done)
            yield indexed_result


def count_workers(workers: int | None) -> int:
    return check_count(
        "workers", joblib.cpu_count() if workers is None else workers, 1, MAX_WORKERS
    )


def release_workers() -> None:
    """Free the memory of the idle processes that `run_jobs` keeps for its next call."""
    get_reusable_executor(reuse=True).shutdown()


def _on_one_thread(function: Callable[[Item], Result], index: int, job: Item) -> tuple[int, Result]:
    with threadpool_limits(1):
        return index, function(job)


def _locally(calls: Iterator[Callable[[], Any]], workers: int) -> Generator[Any, None, None]:
    watch = {"initializer": end_with, "initargs": (os.getpid(),)}
    with joblib.parallel_config("loky", inner_max_num_threads=1, **watch):
        # Without max_nbytes=None, large arrays would arrive read-only, unlike with one worker.
        pool = joblib.Parallel(
            workers, return_as="generator_unordered", batch_size=1, max_nbytes=None
        )
    results = pool(joblib.delayed(call)() for call in calls)
    try:
        for result in results:  # noqa: UP028 - `yield from` would close it outside the filter.
            yield result
    except BrokenExecutor as error:
        raise WorkerKilled(
            "a worker was killed, perhaps for lack of memory; the same command resumes"
        ) from error
    finally:
        # After Ctrl-C or an error, joblib's advice about cancelled jobs only hides the cause.
        with warnings.catch_warnings(action="ignore"):
            results.close()


def end_with(caller: int) -> None:
    """End this process when the one that it works for is killed, and so cannot stop it."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(caller)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_dask(calls: Iterator[Callable[[], Any]], scheduler: str) -> Generator[Any, None, None]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise ValueError('a scheduler needs Dask: pip install "isac-gym[dask]"') from None
    with Client(scheduler, set_as_default=False) as client:
        running = as_completed(loop=client.loop)
        while True:
            # A short queue keeps memory flat. It is sized afresh because workers come and go.
            room = 2 * max(sum(client.nthreads().values()), 1) - running.count()
            running.update(client.submit(call, pure=False) for call in islice(calls, max(room, 0)))
            if running.is_empty():
                return
            try:
                yield next(running).result()
            except (CancelledError, KilledWorker) as error:
                raise OSError(f"the Dask cluster gave up a job: {error}") from error
