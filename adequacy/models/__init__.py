"""The models, one file for each family of them, and the kinds of outcome that they describe."""

from adequacy.models.base import Estimator, Model, Residuals
from adequacy.models.draws import Draws
from adequacy.models.kinds import Kind
from adequacy.models.registry import BUILT_IN, KINDS, Models, choose_models, find_model

__all__ = [
    "BUILT_IN",
    "KINDS",
    "Draws",
    "Estimator",
    "Kind",
    "Model",
    "Models",
    "Residuals",
    "choose_models",
    "find_model",
]
