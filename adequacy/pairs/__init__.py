"""Validated, immutable matched pairs, and reading tables into them."""

from adequacy.pairs.data import MAX_PAIRS, Pairs

__all__ = ["MAX_PAIRS", "Pairs"]
