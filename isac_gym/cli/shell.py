"""The command group, which reports bad input and failing disks in one line."""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

#: The key in `ctx.meta` of the words that were typed after the program's name.
TYPED_WORDS = "isac_gym.typed_words"
_LISTS = ("--agents", "--base-agents", "--tasks", "--waveforms")


class ListsCommand(TyperCommand):
    """Reads `--agents a b` as `--agents a --agents b`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        option = None
        for word in args:
            if word.startswith("-"):
                option = word.partition("=")[0]
            elif option in _LISTS and spread[-1] != option:
                spread.append(option)
            spread.append(word)
        return super().parse_args(ctx, spread)


class _Group(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta[TYPED_WORDS] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            with warnings.catch_warnings(), _no_lost_interrupt():
                warnings.showwarning = lambda message, *_, **__: _say("warning", message)
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Typer ends quietly when the reader, such as `head`, has had enough.
        except OSError as error:
            _say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        except (ValueError, MemoryError) as error:
            _say("error", str(error) or "out of memory")
        raise typer.Exit(1)


@contextmanager
def _no_lost_interrupt() -> Iterator[None]:
    """Python discards a Ctrl-C that lands in a finaliser, so send it again once that is over."""
    report = sys.unraisablehook

    def resend(unraisable: Any) -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            threading.Timer(0.05, _interrupt).start()
        else:
            report(unraisable)

    sys.unraisablehook = resend
    try:
        yield
    finally:
        sys.unraisablehook = report


def _interrupt() -> None:
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)  # There, os.kill ends a process with no clean-up.
    else:
        os.kill(os.getpid(), signal.SIGINT)


def _say(kind: str, message: object) -> None:
    typer.echo(f"{kind}: {' '.join(str(message).splitlines())}", err=True)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"isac-gym {version('isac-gym')}")
        raise typer.Exit


app = typer.Typer(
    cls=_Group,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _main(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Waveform selection for integrated sensing and communication."""
