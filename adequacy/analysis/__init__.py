"""A whole analysis: its results, the findings drawn from them, and the planning of the next study."""

from adequacy.analysis.run import Analysis, analyse

__all__ = ["Analysis", "analyse"]
