import shlex

import pytest
from typer.testing import CliRunner

from isac_gym.cli import app


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs a command line in a new directory that holds small.toml."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small.toml").write_text("num_users = 3\nepisode_steps = 5\n")
    return lambda line: CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)


@pytest.fixture
def compare(command, no_figures):
    sizes = "--steps 20 --seeds 1 --episodes 3 --no-curves --workers 1"
    return lambda more: command(f"compare {sizes} --config small.toml {more}")
