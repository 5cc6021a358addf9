"""The variance of a sum over sets, from its own terms (methods.md, "Variances")."""

import numpy as np

from adequacy.pairs import Pairs
from adequacy.results import Array


class Sandwich:
    """`leverage` is each set's share of the information about the effect, up to a factor, if they differ by design."""

    def __init__(self, pairs: Pairs, parameters: int, leverage: Array | None = None) -> None:
        self._links = pairs.links
        self._n = len(pairs)
        self._parameters = parameters
        self._share = (
            np.full(self._n if self._links else 1, 1 / self._n) if leverage is None else leverage / leverage.sum()
        )
        linked = self._links.total(self._share) if self._links else self._share
        self._left = np.sqrt(np.maximum(1 - linked, 1 / self._n))
        # Satterthwaite's number of independent units. At worst, a unit's variance grows as its share squared.
        units = self._n * float(np.mean(self._share * linked) ** 2 / np.mean(self._share * linked**3))
        self.df = max(min(units - 1, self._n - parameters), 1)

    def by_set(self, values: Array, sets: Array | None) -> Array:
        return values if sets is None else np.bincount(sets, values, self._n)

    def squares(self, values: Array) -> float:
        """The sum of products over linked sets, and never less than over independent ones."""
        total = float(values @ values)
        if self._links:
            total = max(total, float(values @ self._links.total(values)))
        if self._parameters == 1:
            return total
        # Each nuisance parameter uses up one of the informative sets.
        informative = int(np.count_nonzero(values))
        return total * (informative - 1) / max(informative - self._parameters, 0.01) if informative > 1 else total

    def around_mean(self, values: Array) -> float:
        """The same once each set's share of the total is taken out. For a mean this gives Student's t."""
        return self.squares((values - self._share * values.sum()) / self._left)
