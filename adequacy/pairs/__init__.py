"""Validated, immutable matched pairs."""

from adequacy.pairs.data import Pairs

__all__ = ["Pairs"]
