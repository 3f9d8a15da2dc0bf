"""Calls that run in processes apart from the caller, so that one may crash or hang alone."""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import IO, Any

import cloudpickle
import psutil
from threadpoolctl import threadpool_limits

from isac_gym.jobs.pickling import dumps
from isac_gym.jobs.progress import progress_bar
from isac_gym.jobs.workers import count_workers, end_with, release_workers, run_jobs

# Unlike multiprocessing, this never imports the caller's script, and works inside a Dask worker.
# The results get standard output to themselves, and Ctrl-C is for the caller to act on.
_START = (
    "import os, signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "results = os.dup(1); os.dup2(2, 1); sys.path[:] = sys.argv[2:]; "
    f"from {__name__} import serve; serve(results, int(sys.argv[1]))"
)
#: How long a finished errand's process may take to flush its files and run its exit handlers.
_EXIT_S = 30
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True, eq=False)
class Errand:
    call: Callable[[], Any]
    #: Errands of one group may follow each other in a process, which then loads its libraries once.
    #: With None, the errand gets a new process.
    group: Hashable = None
    time_limit_s: float | None = None


@dataclass(frozen=True)
class Lost:
    """Stands for the result of an errand whose process ended first."""

    #: Completes a sentence that starts with the errand's name.
    cause: str


def run_apart(
    errands: Sequence[Errand],
    workers: int | None = None,
    scheduler: str | None = None,
    description: str | None = None,
    is_wanted: Callable[[int], bool] = lambda index: True,
) -> Iterator[tuple[int, Any]]:
    """As `run_jobs`, but never in this process, and with a `Lost` for an errand that kills its own.

    A local errand is left out if `is_wanted(index)` is false when its turn comes.
    """
    workers = count_workers(workers)
    if scheduler:
        yield from run_jobs(run_alone, errands, workers, scheduler, description)
        return
    release_workers()
    waiting = dict(enumerate(errands))
    processes = [_Process() for _ in range(min(workers, len(errands)))]
    running: dict[Future[Any], tuple[int, _Process]] = {}
    with ThreadPoolExecutor(workers) as threads, progress_bar(description, len(errands)) as report:
        try:
            while True:
                waiting = {index: errand for index, errand in waiting.items() if is_wanted(index)}
                for process in set(processes) - {busy for _, busy in running.values()}:
                    if waiting:
                        index = _next_for(process, waiting, processes)
                        process.prepare(waiting[index].group)
                        running[threads.submit(process.run, waiting.pop(index))] = index, process
                    else:
                        process.close()
                report(len(errands) - len(waiting) - len(running))
                if not running:
                    return
                # Windows delivers Ctrl-C only between waits.
                for future in wait(running, 1, FIRST_COMPLETED).done:
                    yield running.pop(future)[0], future.result()
        finally:
            for process in processes:
                process.close()


def run_alone(errand: Errand) -> Any:
    """The errand's result, or a `Lost`, from a new process."""
    with closing(_Process()) as process:
        process.prepare(None)
        return process.run(errand)


class _Process:
    """One process at a time, which is replaced when its group changes or it dies."""

    def __init__(self) -> None:
        self.group: Hashable = None
        self._child: Any = None

    def prepare(self, group: Hashable) -> None:
        if group is None or group != self.group or self._child.poll() is not None:
            self.close()
            # -P keeps files in the working directory from standing in for Python's own modules.
            command = [sys.executable, "-P", "-u", "-c", _START, str(os.getpid()), *sys.path]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self._child = psutil.Popen(command, env=os.environ | _ONE_THREAD, **pipes)
        self.group = group

    def run(self, errand: Errand) -> Any:
        child, late, call = self._child, threading.Event(), dumps(errand.call)

        def stop() -> None:
            late.set()
            _kill(child)

        timer = threading.Timer(errand.time_limit_s or threading.TIMEOUT_MAX, stop)
        try:
            _send(child.stdin, call)
            pickle.load(child.stdout)  # Python has started, which the errand is not charged for.
            timer.start()
            answer = pickle.load(child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = int(child.wait())
            self.group = None
            if late.is_set():
                return Lost(f"passed the time limit of {errand.time_limit_s:g} s, and was stopped")
            how = f"exit status {status}" if status >= 0 else f"signal {-status}"
            return Lost(f"ended its process ({how}): it quit, crashed or ran out of memory")
        finally:
            timer.cancel()
        if errand.group is None or late.is_set():
            self.group = None
            child.stdin.close()
            with suppress(psutil.TimeoutExpired):
                child.wait(_EXIT_S)
        result, error = pickle.loads(answer)
        if error is not None:
            raise error
        return result

    def close(self) -> None:
        child, self._child, self.group = self._child, None, None
        if child is not None:
            _kill(child)
            with suppress(OSError), child:
                pass  # Leaving the block closes its pipes and waits for it.


def _next_for(process: _Process, waiting: dict[int, Errand], processes: list[_Process]) -> int:
    """The first errand of its own group, or else of a group that no other process has loaded."""
    loaded = {each.group for each in processes} - {None}

    def cost(index: int) -> int:
        group = waiting[index].group
        return 1 if group not in loaded else 0 if group == process.group else 2

    return min(waiting, key=cost)


def _kill(child: Any) -> None:
    """With every process that it started."""
    with suppress(psutil.NoSuchProcess):
        for each in (child, *child.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                each.kill()


def _send(pipe: IO[bytes], message: bytes) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def serve(results_descriptor: int, caller: int) -> None:
    """The child's whole life: answer each call with its result or its exception."""
    end_with(caller)
    del sys.argv[1:]
    calls, results = os.fdopen(os.dup(0), "rb"), os.fdopen(results_descriptor, "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    if hasattr(os, "register_at_fork"):
        # A fork that kept the pipe open would hide this process's death.
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, results_descriptor))
    with suppress(EOFError, BrokenPipeError), threadpool_limits(1):
        while True:
            call = pickle.load(calls)
            _send(results, b"started")
            _send(results, cloudpickle.dumps(_answer(call)))


def _answer(call: bytes) -> tuple[Any, Exception | None]:
    try:
        return pickle.loads(call)(), None
    except Exception as error:
        error.add_note(traceback.format_exc())
        return None, error
