"""The Box-Cox family and its mixture likelihood, in which pair effects follow an unknown distribution."""

from adequacy.models.boxcox import parameters, rates

__all__ = ["parameters", "rates"]
