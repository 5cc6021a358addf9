"""The Box-Cox family: its fit with no law, and its mixture likelihood for exponential times."""

from adequacy.models.boxcox import parameters, rates

__all__ = ["parameters", "rates"]
