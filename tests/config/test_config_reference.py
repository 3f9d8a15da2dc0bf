import ast
import re
from dataclasses import asdict
from pathlib import Path

from isac_gym import Config


def test_the_manual_gives_every_setting_with_its_default():
    page = (Path(__file__).parents[2] / "docs" / "environments.md").read_text()
    reference = page.partition("## `Config`")[2]
    rows = re.findall(r"^\| `(\w+)` \| `(.+?)` \|", reference, re.MULTILINE)
    defaults = asdict(Config())
    assert all(f"`{name}`" in reference for name in defaults.pop("calibration"))
    defaults |= defaults.pop("ranges") | defaults.pop("grid")
    assert {name: ast.literal_eval(default) for name, default in rows} == defaults
