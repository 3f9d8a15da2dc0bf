"""The `isac-gym` command: argument parsing only, one module a subcommand."""

from isac_gym.cli.shell import app

__all__ = ["app"]
