"""The `isac-gym` command: argument parsing only, one module a subcommand."""

from isac_gym.cli import compare, dataset, link, reproduce, select, suite, train, validate
from isac_gym.cli.shell import ListsCommand, app

app.command(cls=ListsCommand)(compare.compare)
app.command(cls=ListsCommand)(suite.suite)
app.command()(train.train)
app.command()(reproduce.reproduce)
app.command()(dataset.dataset)
app.command()(select.select)
app.command(cls=ListsCommand)(link.link)
app.command()(validate.validate)

__all__ = ["app"]
