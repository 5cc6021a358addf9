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
        self._linked = self._total(self._share)
        self._left = np.sqrt(np.maximum(1 - self._linked, 1 / self._n))

    def _total(self, values: Array) -> Array:
        return self._links.total(values) if self._links else values

    def df(self, correlation: float = 1.0) -> float:
        """Satterthwaite's number of independent units, less one, if linked sets have this correlation.

        At worst, a set's variance grows as its share squared.
        """
        variance = self._share * (self._share + correlation * (self._linked - self._share))
        units = self._n * float(np.mean(variance) ** 2 / np.mean(variance * self._total(variance)))
        return max(min(units - 1, self._n - self._parameters), 1)

    def correlation(self, residuals: Array) -> float:
        """Between linked sets. Each set has one vote, so that a large cluster does not decide it alone."""
        others = self._total(np.ones(self._n)) - 1
        products = residuals * self._total(residuals) / self._left**2 - residuals**2
        linked = others > 0
        squares = float(np.sum(residuals[linked] ** 2))
        return min(max(float(np.sum(products[linked] / others[linked])) / squares, 0), 1) if squares else 1.0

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
