import os
import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from isac_gym.digests import source_digest
from isac_gym.jobs.isolation import Errand, run_alone, run_apart


def test_a_group_shares_a_process_until_it_dies():
    def crash():
        os.kill(os.getpid(), signal.SIGKILL)

    calls = [(os.getpid, "a"), (os.getpid, None), (os.getpid, "a"), (crash, "a"), (os.getpid, "a")]
    results = dict(run_apart([Errand(*call) for call in calls], workers=1))
    assert results[0] == results[2]
    assert len({os.getpid(), results[0], results[1], results[4]}) == 4
    assert "signal 9" in results[3].cause


def test_the_time_limit_also_ends_what_a_task_started(tmp_path):
    def hang():
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
        (tmp_path / "pid").write_text(str(child.pid))
        time.sleep(100)

    assert "time limit of 1 s" in run_alone(Errand(hang, time_limit_s=1)).cause
    pid = int((tmp_path / "pid").read_text())
    time.sleep(0.2)
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_file_that_a_task_leaves_open_is_not_lost(tmp_path):
    def log():
        sys.kept_open = (tmp_path / "log").open("w")
        sys.kept_open.write("last line")

    run_alone(Errand(log))
    assert (tmp_path / "log").read_text() == "last line"


def test_printing_is_harmless_and_an_error_reaches_the_caller():
    tasks = [Errand(partial(print, "noise"), "a"), Errand(partial(int, "three"), "a")]
    results = run_apart(tasks, workers=1)
    assert next(results) == (0, None)
    with pytest.raises(ValueError, match="three"):
        next(results)


def test_a_source_digest_follows_subfolders_and_not_the_machine(tmp_path):
    for name, text in (("a", b"x = 1\n"), ("b", b"x = 1\r\n"), ("c", b"x = 2\n")):
        (tmp_path / name / "deep").mkdir(parents=True)
        (tmp_path / name / "deep" / "kernel.py").write_bytes(text)
    a, b, c = (source_digest(tmp_path / name) for name in "abc")
    assert a == b != c
