"""Which models do these matched pairs support?"""

# The names load on first use, so that `adequacy --help` need not wait for SciPy.
lazy from adequacy import datasets, family, models
lazy from adequacy.analysis.estimators import fit
lazy from adequacy.analysis.findings import Findings
lazy from adequacy.analysis.fits import Fit
lazy from adequacy.analysis.many import Analyses, analyse_many
lazy from adequacy.analysis.planning import Power, power
lazy from adequacy.analysis.run import Analysis, analyse
lazy from adequacy.confidence_sets.sets import ConfidenceSet, ModelSet, check, confidence_set
lazy from adequacy.errors import InputError
lazy from adequacy.family.estimate import FamilyFit, fit_family
lazy from adequacy.family.scale import Scale
lazy from adequacy.likelihoods.duplicates import Precision, precision
lazy from adequacy.models.base import Estimator, Model, Residuals
lazy from adequacy.models.checks import Check
lazy from adequacy.models.simulation import simulate
lazy from adequacy.numerics.profile import Profile
lazy from adequacy.pairs.data import Pairs
lazy from adequacy.reading.files import read_many, read_pairs
lazy from adequacy.report import plots

__version__ = "0.3.0"

__all__ = [
    "Analyses",
    "Analysis",
    "Check",
    "ConfidenceSet",
    "Estimator",
    "FamilyFit",
    "Findings",
    "Fit",
    "InputError",
    "Model",
    "ModelSet",
    "Pairs",
    "Power",
    "Precision",
    "Profile",
    "Residuals",
    "Scale",
    "analyse",
    "analyse_many",
    "check",
    "confidence_set",
    "datasets",
    "family",
    "fit",
    "fit_family",
    "models",
    "plots",
    "power",
    "precision",
    "read_many",
    "read_pairs",
    "simulate",
]
