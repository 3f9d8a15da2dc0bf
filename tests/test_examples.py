"""Every example, and every Python block of the manual, runs as a user would run it."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
PAGES = ("agents", "comparing", "control", "datasets", "environments", "extending")


def run(directory, *arguments):
    command = [sys.executable, *arguments]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def python_blocks(text):
    return re.findall(r"^```(?:python|py)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run_blocks(directory, blocks):
    assert blocks
    script = directory / "blocks.py"
    script.write_text("\n".join(blocks), encoding="utf-8")
    run(directory, script)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example_prints_a_result_and_leaves_no_files(script, tmp_path):
    if script.stem == "multi_objective" and find_spec("morl_baselines") is None:
        pytest.skip("morl-baselines, of the `morl` extra, is not installed")
    assert run(tmp_path, script).strip()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{page}.md" for page in PAGES)])
def test_python_blocks_run_in_order(page, tmp_path):
    blocks = python_blocks((ROOT / page).read_text(encoding="utf-8"))
    run_blocks(tmp_path, [block for block in blocks if "SLURMCluster" not in block])


def test_the_tutorial_ranks_its_agent_and_draws_its_pictures(tmp_path):
    """With REDRAW=1 in the environment, it runs at full size and replaces the pictures."""
    text = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    blocks = python_blocks(text)
    (agent,) = (block for block in blocks if block.startswith("# my_agent.py"))
    (tmp_path / "my_agent.py").write_text(agent, encoding="utf-8")
    run_blocks(tmp_path, [block for block in blocks if block != agent])
    (command,) = re.findall(r"^isac-gym (.*)", text, re.MULTILINE)
    redraw = os.environ.get("REDRAW")
    smaller = [] if redraw else ["--seeds", "1", "--episodes", "4", "--workers", "1"]
    run(tmp_path, "-m", "isac_gym", *shlex.split(command), *smaller)

    summary = pd.read_csv(tmp_path / "first/summary.csv")
    (regret,) = summary.regret[summary.family == "custom"]
    assert regret < summary.regret[summary.family == "fixed"].median()
    drawn = {path.name: path for path in [*tmp_path.glob("*.png"), *tmp_path.glob("first/*.png")]}
    assert set(drawn) == set(re.findall(r"figures/tutorial/([\w.]+)", text))
    if redraw:
        for path in drawn.values():
            shutil.copy(path, ROOT / "docs/figures/tutorial")
