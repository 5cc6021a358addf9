"""The methods of checking a model, and the sets that invert them."""

from adequacy.confidence_sets.sets import ConfidenceSet, ModelSet, check, confidence_set

__all__ = ["ConfidenceSet", "ModelSet", "check", "confidence_set"]
