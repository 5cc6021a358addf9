"""The figures. Each takes a result and `ax=None`, returns what it drew on, and changes no global style.

Plots with a panel for each model take `model=` for one panel, or a sequence of axes for several.
"""

from adequacy.report.plots.changes import effects
from adequacy.report.plots.checks import pvalues, residuals, uniformity
from adequacy.report.plots.curves import likelihoods, precision, profile, region
from adequacy.report.plots.data import bland_altman, pairs, survival
from adequacy.report.plots.estimates import forest
from adequacy.report.plots.rates import many, power
from adequacy.report.plots.scale import meaning, scale
from adequacy.report.plots.whole import overview

__all__ = [
    "bland_altman",
    "effects",
    "forest",
    "likelihoods",
    "many",
    "meaning",
    "overview",
    "pairs",
    "power",
    "precision",
    "profile",
    "pvalues",
    "region",
    "residuals",
    "scale",
    "survival",
    "uniformity",
]
