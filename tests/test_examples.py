"""Every example, and every Python block of the manual, runs as a user would run it."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = ("agents", "comparing", "control", "datasets", "environments", "extending")


def run(script, directory):
    command = [sys.executable, str(script)]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example_prints_a_result_and_leaves_no_files(script, tmp_path):
    if script.stem == "multi_objective" and find_spec("morl_baselines") is None:
        pytest.skip("morl-baselines, of the `morl` extra, is not installed")
    assert run(script, tmp_path).strip()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{page}.md" for page in PAGES)])
def test_python_blocks_run_in_order(page, tmp_path):
    text = (ROOT / page).read_text(encoding="utf-8")
    blocks = re.findall(r"^```(?:python|py)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    blocks = [block for block in blocks if "SLURMCluster" not in block]
    assert blocks
    script = tmp_path / "blocks.py"
    script.write_text("\n".join(blocks), encoding="utf-8")
    run(script, tmp_path)
