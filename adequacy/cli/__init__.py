"""The `adequacy` command."""

from adequacy.cli.commands import main

__all__ = ["main"]
