"""The family's profile likelihood, which maximises over every pair's own effect and so is biased."""

from functools import cache, cached_property

from adequacy.family.surface import SCAN
from adequacy.likelihoods.pairwise import UncensoredTimes
from adequacy.numerics import search
from adequacy.pairs import Pairs


class PairwiseSurface:
    """The profile likelihood over λ and θ."""

    lam_widening = 1.0

    def __init__(self, pairs: Pairs, shape: float) -> None:
        self.times = UncensoredTimes(pairs, shape)
        self._best: dict[float, tuple[float, float]] = {}

    def best(self, lam: float) -> tuple[float, float]:
        """The best θ at this λ, and its log-likelihood."""
        if lam not in self._best:
            axis = self.times.axis(lam)
            loss = cache(lambda position: -self.times.profile(lam, axis.effect(position)))
            position = search.descend(loss, axis.start, 0.3, (-axis.limit, axis.limit), 1e-3)
            self._best[lam] = axis.effect(position), -loss(position)
        return self._best[lam]

    def profile(self, lam: float) -> float:
        return self.best(lam)[1]

    @cached_property
    def best_lam(self) -> float:
        return search.lowest(lambda lam: -self.profile(lam), SCAN, 1e-2)

    @property
    def heights(self) -> dict[float, float]:
        return {lam: self.profile(lam) for lam in [*SCAN, self.best_lam]}
