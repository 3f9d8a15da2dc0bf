"""The progress bar of every long command."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


@contextmanager
def progress_bar(description: str | None, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to tell how many are done. Only a terminal shows it, given a description."""
    console = Console(stderr=True)
    hidden = description is None or not console.is_terminal
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=hidden) as progress:
        bar = progress.add_task(description or "", total=total)
        yield lambda done: progress.update(bar, completed=done)
