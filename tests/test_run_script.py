"""`./run` against a stand-in for pip, which only reports how it was called."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run(tmp_path):
    for name in ("run", "pyproject.toml", "tested-versions.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (programs := tmp_path / ".venv" / "bin").mkdir(parents=True)
    for name in ("pip", "isac-gym"):
        (programs / name).write_text(f'#!/bin/sh\necho {name} "$@"\n[ "$1" != show ]\n')
        (programs / name).chmod(0o755)

    def call(torch=""):
        variables = {**os.environ, "TORCH": torch, "EXTRAS": ""}
        command = [tmp_path / "run", "validate"]
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=True)

    return call


def test_the_first_run_states_the_size_and_shows_pips_progress(run):
    first = run()
    assert first.stdout == "isac-gym validate\n"
    before, after = first.stderr.split("pip install")
    assert "3 GB" in before
    assert "TORCH=cpu" in before
    assert "--quiet" not in after
    assert "--index-url" not in after
    assert run().stderr == ""


def test_the_cpu_build_comes_first_and_alone_from_its_index(run):
    _, torch, rest = run("cpu").stderr.split("pip install")
    assert torch.endswith("/whl/cpu --no-deps torch\n")
    assert "--index-url" not in rest
