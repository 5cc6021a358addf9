"""What a simulation draws from: who is in each set, and how high their outcomes lie."""

from dataclasses import dataclass

import numpy as np

from adequacy.pairs.members import Members
from adequacy.results import Array


@dataclass(frozen=True, eq=False)
class Baseline:
    """A hazard that is constant in pieces, which start at `edges`."""

    edges: Array
    heights: Array

    @classmethod
    def weibull(cls, shape: float, level: float) -> Baseline:
        """Steps whose integral meets t^shape at every edge, around the times of a set with this level."""
        if shape == 1:
            return _FLAT
        cumulative = np.r_[0, np.geomspace(1e-4, 1e4, 81)] / level
        edges = cumulative ** (1 / shape)
        return cls(edges[:-1], np.diff(cumulative) / np.diff(edges))


_FLAT = Baseline(np.zeros(1), np.ones(1))


@dataclass(frozen=True, eq=False)
class Population:
    """`level` is each set's pair effect, and `shift` what each member's adjusters add to its log untreated level.

    With `lam`, the arms lie on that Box-Cox curve, through the model's two levels at the `median` pair effect. `shape`
    is for times with a law, `baseline` for those without, and `error` for measurements.
    """

    members: Members
    level: Array
    shift: Array | None = None
    lam: float | None = None
    median: float = 1.0
    shape: float = 1.0
    baseline: Baseline = _FLAT
    error: float | None = None

    def weibull_times(self, rates: Array, rng: np.random.Generator) -> Array:
        """A time for each member, after their entry, whose cumulative hazard is rate·t^shape."""
        spent = self.members.entered**self.shape
        return (spent + rng.standard_exponential(rates.size) / np.maximum(rates, 1e-200)) ** (1 / self.shape)
