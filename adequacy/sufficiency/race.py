"""Kolmogorov and Smirnov's test under censoring. Once both members have one rate, each u sets them a race."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from adequacy.models.checks import Component
from adequacy.results import Array


@dataclass(frozen=True, eq=False)
class Race:
    """At each `u`, of the pairs `decided` to have a complete U on one side or the other, `wins` have it below.

    Given `decided`, `wins` is binomial with chance u. Rows are just before and at u.
    """

    u: Array
    wins: Array
    decided: Array

    @classmethod
    def of(cls, times: Array, events: Array, running: Array) -> Race:
        """All have shape (2, pairs). A pair counts if both its clocks were `running`."""
        used = np.flatnonzero(running.all(axis=0) & events.any(axis=0) & times.any(axis=0))
        treated, control = times.take(used, axis=1)
        u = treated / (treated + control)
        order = np.argsort(u)
        wins, losses = np.cumulative_sum(events.take(used[order], axis=1), axis=1, dtype=np.int32, include_initial=True)
        decided = wins + losses[-1] - losses
        return cls(u[order], np.array([wins[:-1], wins[1:]]), np.array([decided[:-1], decided[1:]]))

    @cached_property
    def z(self) -> Array:
        return (self.wins - self.u * self.decided) / np.sqrt(np.maximum(self.decided, 1))

    def component(self, share: float) -> Component:
        above = self.z.max(initial=0)
        distance = max(above, -self.z.min(initial=0))
        departure = f"there are too many {'small' if above == distance else 'large'} residuals"
        return Component(distance, special.kolmogorov(distance), share, departure, omnibus=True)
