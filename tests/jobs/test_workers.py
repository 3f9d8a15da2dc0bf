"""One dataset from real processes, however many there are and whichever of them is killed."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import count

import psutil
import pytest
from threadpoolctl import threadpool_info

from isac_gym.config.serial import load_config
from isac_gym.experiments.datasets import write_dataset
from isac_gym.jobs import shards
from isac_gym.jobs.workers import run_jobs

SCENARIOS = 8 * shards.SHARD_STEPS


def wait_for(condition):
    for _ in range(20_000):
        if condition():
            return
        time.sleep(0.005)
    pytest.fail("a process never got there")


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    path = tmp_path_factory.mktemp("settings") / "small.toml"
    path.write_text('num_users = 2\nwaveforms = ["ofdm", "sc"]\n')
    return path


@pytest.fixture(scope="module")
def expected(settings):
    write_dataset(settings.with_suffix(".parquet"), SCENARIOS, 0, load_config(settings), workers=1)
    return settings.with_suffix(".parquet").read_bytes()


@pytest.fixture
def start():
    """Starts Python processes, and ends them after the test."""
    with ExitStack() as stack:

        def start_python(*arguments, cwd=None):
            command = [sys.executable, *map(str, arguments)]
            process = stack.enter_context(subprocess.Popen(command, cwd=cwd))
            stack.callback(process.kill)
            return process

        yield start_python


def test_two_workers(settings, expected, tmp_path):
    write_dataset(tmp_path / "a.parquet", SCENARIOS, 0, load_config(settings), workers=2)
    assert (tmp_path / "a.parquet").read_bytes() == expected


@pytest.mark.parametrize("workers", [1, 2])
def test_each_job_has_one_thread(workers, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")

    def threads(job):
        return job, os.getpid(), {pool["num_threads"] for pool in threadpool_info()}

    results = dict(run_jobs(threads, "abc", workers))
    assert [results[index][0] for index in range(3)] == list("abc")
    for _, pid, counts in results.values():
        assert counts == {1}
        assert (pid == os.getpid()) == (workers == 1)


def test_a_jobs_error_reaches_the_caller():
    with pytest.raises(ValueError, match="three"):
        list(run_jobs(int, ["1", "2", "three"], workers=2))


def test_a_dead_local_worker_is_reported():
    with pytest.raises(OSError, match="a worker was killed"):
        list(run_jobs(os._exit, [1, 1], workers=2))


@pytest.mark.filterwarnings("error")
def test_stopping_early_is_quiet():
    results = run_jobs(time.sleep, [0, 0, 5, 5], workers=2)
    assert next(results)[0] in (0, 1)
    results.close()


def test_dask_with_a_worker_killed(settings, expected, tmp_path, start, monkeypatch):
    from distributed import Client

    common = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    contact = tmp_path / "scheduler.json"
    start("-m", "dask", "scheduler", *common, "--port", 0, "--scheduler-file", contact)
    wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
    address = json.loads(contact.read_text())["address"]
    worker = ("-m", "dask", "worker", address, *common, "--nthreads", 1, "--no-nanny")
    doomed, _ = (start(*worker, "--local-directory", tmp_path / name) for name in "ab")
    with Client(address) as client:
        client.wait_for_workers(2, timeout=100)

    saved, save = count(1), shards.save_recording

    def save_then_kill(*arguments, **options):
        save(*arguments, **options)
        if next(saved) == 2:
            doomed.kill()

    monkeypatch.setattr(shards, "save_recording", save_then_kill)
    write_dataset(tmp_path / "a.parquet", SCENARIOS, 0, load_config(settings), scheduler=address)
    assert doomed.wait(10) == -signal.SIGKILL
    assert (tmp_path / "a.parquet").read_bytes() == expected


@pytest.mark.parametrize(("how", "workers"), [(signal.SIGKILL, 2), (signal.SIGINT, 1)])
def test_an_interrupted_command_resumes(
    how, workers, settings, expected, tmp_path, start, monkeypatch
):
    def kept():
        return list(tmp_path.glob("dataset.parquet.shards/*.parquet"))

    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    # A test runner in the background of a shell would pass on that Ctrl-C is ignored.
    code = "import signal as s, isac_gym.cli as c; s.signal(2, s.default_int_handler); c.app()"
    options = ("--scenarios", SCENARIOS, "--config", settings, "--workers", workers)
    command = start("-c", code, "dataset", *options, cwd=tmp_path)
    wait_for(kept)
    children = psutil.Process(command.pid).children()
    command.send_signal(how)
    assert command.wait(100) != 0
    wait_for(lambda: all(map(ended, children)))
    assert not (tmp_path / "dataset.parquet").exists()

    finished, simulated, simulate = len(kept()), [], shards.Shard.simulate
    monkeypatch.setattr(shards.Shard, "simulate", lambda s: simulated.append(s) or simulate(s))
    write_dataset(tmp_path / "dataset.parquet", SCENARIOS, 0, load_config(settings), workers=1)
    assert 0 < len(simulated) == 8 - finished
    assert (tmp_path / "dataset.parquet").read_bytes() == expected
