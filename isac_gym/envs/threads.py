"""Threads for kernels that release the GIL."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

MAX_THREADS = 1024


def default_threads() -> int:
    """OMP_NUM_THREADS if set; otherwise one inside a worker process, and every core outside."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdigit():
        return max(int(limit), 1)
    if multiprocessing.parent_process() is not None:
        return 1
    from joblib import cpu_count  # It honours affinity and container quotas, but is slow to import.

    return cpu_count()


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    # One for each process, since a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(MAX_THREADS, "isac-gym")


def on_threads(work: Callable[[int], None], items: list[int], threads: int) -> None:
    """Call `work` on each item, on this thread and up to `threads - 1` others, and wait.

    The threads take items from one queue, since these differ in cost. Idle threads sleep, so they
    take nothing from torch between steps.
    """
    queue = iter(items)

    def drain() -> None:
        for item in queue:
            work(item)

    others = [_pool(os.getpid()).submit(drain) for _ in range(min(threads, len(items)) - 1)]
    try:
        drain()
    finally:
        for other in others:
            other.result()
