"""All policy on rounding and visits: what a recorded value stands for, and when that matters."""

from adequacy.pairs.recording.bounds import Bounds
from adequacy.pairs.recording.grids import ROUNDINGS, Grid, limits, rounded
from adequacy.pairs.recording.policy import Recording

__all__ = ["ROUNDINGS", "Bounds", "Grid", "Recording", "limits", "rounded"]
