"""Which models do these matched pairs support?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adequacy import datasets
    from adequacy.analysis import analyse
    from adequacy.confidence_sets import check, confidence_set
    from adequacy.errors import InputError
    from adequacy.family.estimate import fit_family
    from adequacy.likelihoods import fit
    from adequacy.likelihoods.duplicates import precision
    from adequacy.models import Model, Residuals
    from adequacy.models.simulation import simulate
    from adequacy.pairs import Pairs
    from adequacy.pairs.reading.files import read_pairs
    from adequacy.planning import power
    from adequacy.report import plots

__version__ = "0.1.0"

__all__ = [
    "InputError",
    "Model",
    "Pairs",
    "Residuals",
    "analyse",
    "check",
    "confidence_set",
    "datasets",
    "fit",
    "fit_family",
    "plots",
    "power",
    "precision",
    "read_pairs",
    "simulate",
]

# Names load on first use, so that `adequacy --help` need not wait for SciPy.
_MODULES = {"datasets": "datasets", "plots": "report.plots"}
_HOMES = {
    "InputError": "errors",
    "Model": "models",
    "Pairs": "pairs",
    "Residuals": "models",
    "analyse": "analysis",
    "check": "confidence_sets",
    "confidence_set": "confidence_sets",
    "fit": "likelihoods",
    "fit_family": "family.estimate",
    "power": "planning",
    "precision": "likelihoods.duplicates",
    "read_pairs": "pairs.reading.files",
    "simulate": "models.simulation",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'adequacy' has no attribute {name!r}")
    module = import_module(f"adequacy.{(_MODULES | _HOMES)[name]}")
    globals()[name] = module if name in _MODULES else getattr(module, name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
