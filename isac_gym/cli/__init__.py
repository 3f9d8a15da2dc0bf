"""The `isac-gym` command: argument parsing only, one module a subcommand."""

from isac_gym.cli import compare, dataset, link, reproduce, select, suite, train, validate
from isac_gym.cli.shell import app

app.command(cls=compare.ListsCommand)(compare.compare)
app.command(cls=compare.ListsCommand)(suite.suite)
app.command()(train.train)
app.command()(reproduce.reproduce)
app.command()(dataset.dataset)
app.command()(select.select)
app.command(cls=compare.ListsCommand)(link.link)
app.command()(validate.validate)

__all__ = ["app"]
