import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
from numba.core.caching import NullCache

import isac_gym
from isac_gym.numerics.jit import kernel

PROGRAM = """
from isac_gym.simulation import sample_scenarios
print(sample_scenarios([1])[0, 3])
"""


def test_a_full_disk_costs_only_the_cache(tmp_path):
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    printed = subprocess.check_output([sys.executable, "-c", limit + PROGRAM], env=settings)
    assert float(printed) == isac_gym.simulation.sample_scenarios([1])[0, 3]
    assert not list(tmp_path.rglob("*.nbc"))


def test_an_edited_callee_is_recompiled_and_the_install_is_never_written(tmp_path):
    package = tmp_path / "site" / "isac_gym"
    shutil.copytree(
        Path(isac_gym.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )

    def run(cache):
        settings = {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", PROGRAM]
        return float(
            subprocess.check_output(command, env=os.environ | settings, cwd=package.parent)
        )

    installed = sorted(package.rglob("*"))
    first = run(tmp_path / "cache")
    assert list((tmp_path / "cache").rglob("*.nbc"))
    callee = package / "numerics" / "random.py"
    callee.write_text(callee.read_text().replace("branch + 1", "branch + 2"))
    edited = run(tmp_path / "cache")
    assert edited != first
    assert run(callee / "not-a-directory") == edited
    assert sorted(package.rglob("*")) == installed


def test_compiling_a_kernel_leaves_a_users_own_numba_code_working():
    @numba.njit
    def theirs(size):
        return max(np.zeros(size, np.int16).sum(), np.int16(3))

    @kernel
    def ours(size):
        return theirs(size) + 1

    ours._cache = NullCache()  # It must really compile.
    assert ours(5) == 4
    assert theirs(5) == 3
    assert numba.njit(theirs.py_func)(5) == 3
