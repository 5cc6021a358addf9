"""Checks that assume no law: which member fails first, or which is the larger."""

from adequacy.signs.first_failure import HazardDifferenceScores, HazardRatioScores
from adequacy.signs.means import MeanScores, OddsRatioScores
from adequacy.signs.symmetry import SymmetryScores, ThinningScores
from adequacy.signs.time_ratio import TimeRatioScores

__all__ = [
    "HazardDifferenceScores",
    "HazardRatioScores",
    "MeanScores",
    "OddsRatioScores",
    "SymmetryScores",
    "ThinningScores",
    "TimeRatioScores",
]
