"""The `isac-gym` command: argument parsing only, one module a subcommand."""

from isac_gym.cli import dataset, select
from isac_gym.cli.shell import app

app.command()(dataset.dataset)
app.command()(select.select)

__all__ = ["app"]
