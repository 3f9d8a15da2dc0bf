"""The equaliser of docs/extending.md works when its steps are followed on a copy of the code."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
CHECK = """
from pathlib import Path

import isac_gym
from reference import test_link_kernels as tests

assert Path(isac_gym.__file__).parents[1].samefile("."), "the copy was not imported"
tests.GRID = isac_gym.Grid(samples=32, occupied=24, blocks=8, cp=8, pilots=2)
for waveform in ("ofdm", "sc"):
    tests.test_zero_forcing_equaliser(waveform, 4)
"""


def insert(path, after, text):
    source = path.read_text(encoding="utf-8")
    edited, count = re.subn(after, lambda found: found[0] + text, source, flags=re.MULTILINE)
    assert count == 1, f"{path.name} is no longer as the page describes it"
    path.write_text(edited, encoding="utf-8")


def test_the_pages_kernel_agrees_with_its_numpy_form(tmp_path):
    page = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    example = page.split("### Example: a zero-forcing equaliser")[1].split("\n## ")[0]
    numpy_form, kernel, test = re.findall(r"^```python\n(.*?)^```", example, re.M | re.S)
    first, second, third = (
        re.findall(r"`([^`]+)`", step)
        for step in re.findall(r"^\*\*\d\.\*\* (.*?)\n\n", example, re.M | re.S)
    )
    package, reference = tmp_path / "isac_gym", tmp_path / "reference"
    for source, copy in ((ROOT / "isac_gym", package), (ROOT / "tests/reference", reference)):
        shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))

    (package / first[0]).write_text(kernel, encoding="utf-8")
    file, statement, entry, table = second
    insert(package / file, r"^from isac_gym.config import .*\w\n", f"{statement}\n")
    insert(package / file, rf"^{table}\b[^=]*= \{{", f"{entry}, ")
    file, name, choices = third
    table, key = choices.rstrip("]").split("[")
    insert(package / file, rf"^{table}\b[^}}]*?{key}: \(", f"{name}, ")
    insert(reference / "equalisers.py", r"\Z", numpy_form)
    insert(reference / "test_link_kernels.py", r"\Z", test)

    settings = {"NUMBA_DISABLE_JIT": "1", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    result = subprocess.run(
        [sys.executable, "-c", CHECK],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
