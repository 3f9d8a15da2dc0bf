"""The pages on users' input must keep up with the program."""

import re
from pathlib import Path

import pytest
import typer.main

from isac_gym.cli import app
from isac_gym.config.serial import load_config

DOCS = Path(__file__).parents[1] / "docs"
COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_documented(name):
    sections = dict(s.split("\n", 1) for s in (DOCS / "cli.md").read_text().split("\n## "))
    documented = re.findall(r"--[a-z-]+", sections["Shared options"] + sections[f"`{name}`"])
    shown = [each for each in COMMANDS[name].params if not each.hidden]
    options = {o for each in shown for o in each.opts if o.startswith("--")}
    assert options - set(documented) == set()


def test_the_examples_of_own_scenarios_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```(\w+)\n(.*?)```", (DOCS / "scenarios.md").read_text(), re.DOTALL)
    Path("cells.csv").write_text(dict(blocks)["csv"])
    Path("my.toml").write_text(dict(blocks)["toml"])
    assert load_config("my.toml").num_users == 12
    names = {}
    exec("\n".join(code for kind, code in blocks if kind == "python"), names)
    assert names["info"]["scenario"][3] == 6
    assert names["cell"].scenario.speed_mps == 8
