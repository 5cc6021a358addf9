"""The `adequacy` command."""

from adequacy.cli.entry import main

__all__ = ["main"]
