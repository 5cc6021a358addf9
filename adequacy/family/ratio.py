"""Likelihood ratios within the family: for an effect, for λ and for the shape."""

import math
from functools import cached_property

from scipy import special

from adequacy.family.calibration import Bootstrap
from adequacy.family.mixture import Mixture
from adequacy.family.surface import Surface
from adequacy.numerics import search
from adequacy.results import Interval


class LikelihoodRatios:
    """The likelihood ratios for one λ. θ is raw: in the data's own units."""

    def __init__(self, surface: Surface, lam: float) -> None:
        self.surface = surface
        self.best = surface.best(lam)
        self.raw_factor = surface.raw_factor(lam, self.best.shape)
        self.estimate = self.best.theta * self.raw_factor

    @cached_property
    def axis(self) -> search.Axis:
        return self.surface.axis(self.best, self.raw_factor)

    def at(self, theta: float) -> Mixture:
        return self.best if math.isclose(theta, self.estimate) else self.surface.at_raw(theta, self.best)

    def drop(self, theta: float, widening: float = 1.0) -> float:
        """Twice the fall in log-likelihood from this λ's own best θ."""
        return max(2 * (self.best.loglik - self.at(theta).loglik), 0) / widening

    @cached_property
    def lack_of_fit(self) -> float:
        """Twice the fall from the family's best fit to this λ's."""
        return max(2 * (self.surface.overall.loglik - self.best.loglik), 0)

    def thetas(self, drop: float) -> Interval:
        return search.likelihood_interval(self.drop, self.axis, drop, 5e-3)

    @cached_property
    def with_free_shape(self) -> Mixture:
        return self.best if self.surface.free else self.surface.maximise(self.best, shape=True)

    def shape_root(self, stated: Mixture) -> float:
        """The signed root of the likelihood ratio for a free shape against a stated one."""
        free = self.with_free_shape
        return math.copysign(math.sqrt(max(2 * (free.loglik - stated.loglik), 0)), free.shape - stated.shape)

    def at_shape(self, shape: float) -> Mixture:
        return self.surface.from_neighbour(self.best.lam, self.best, shape) if self.surface.free else self.best

    def shape_interval(self, bootstrap: Bootstrap, confidence_level: float) -> Interval:
        z = float(special.ndtri((1 + confidence_level) / 2))

        def score(log_shape: float) -> float:
            return bootstrap.shape_score(self.shape_root(self.at_shape(math.exp(log_shape))))

        start = math.log(self.best.shape)
        step = 2 / math.sqrt(self.surface.n_events)
        low, high = self.surface.shape_bounds
        return (
            math.exp(search.crossing(lambda x: score(x) - z, start, step, low, 1e-2)),
            math.exp(search.crossing(lambda x: -score(x) - z, start, step, high, 1e-2)),
        )
