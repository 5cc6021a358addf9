"""Estimates of a model's effect."""

from adequacy.likelihoods.fitting import fit
from adequacy.likelihoods.result import Fit

__all__ = ["Fit", "fit"]
