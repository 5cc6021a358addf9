"""Draws from a fitted mixture: new pairs, and the parametric bootstrap."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from adequacy.family.calibration import Bootstrap
from adequacy.family.cohort import Design
from adequacy.family.follow_up import FollowUp
from adequacy.family.mixture import Mixture, posterior
from adequacy.family.ratio import LikelihoodRatios
from adequacy.family.surface import Surface
from adequacy.models import boxcox
from adequacy.models.shapes import Shape
from adequacy.models.simulation import blank, observe
from adequacy.numerics.parallel import replicate
from adequacy.pairs import Pairs
from adequacy.results import Array


@dataclass(frozen=True, eq=False)
class Population:
    """A fitted mixture with the study's follow-up and rounding.

    With covariates or larger sets, each new set is like one of `like`, and its atom is drawn given that one's times.
    """

    fit: Mixture
    scales: Array
    cumulative: Array
    like: Pairs | None
    follow_up: FollowUp
    resolution: float
    rounding: str

    @classmethod
    def of(cls, surface: Surface, fit: Mixture) -> "Population":
        pairs, (shortest, longest) = surface.pairs, fit.shape * surface.cohort.extent
        # Atoms that stand for a zero or infinite rate are brought near the data's range.
        anchors = np.clip(fit.anchors, -longest - 6, -shortest + 6)
        log_rates = np.clip(boxcox.log_rates(anchors, fit.lam, fit.theta), -longest - 30, -shortest + 30)
        like = pairs if pairs.design or pairs.covariates else None
        chances = fit.weights[:, None] if like is None else posterior(Design(surface.full, fit.shape), fit)[1]
        scales = surface.cohort.unit * np.exp(-log_rates / fit.shape)
        return cls(fit, scales, chances.cumsum(axis=0), like, FollowUp.of(pairs), pairs.resolution, surface.rounding)

    def draw(self, n: int, rng: np.random.Generator) -> Pairs:
        """New pairs, given that some event time is above zero, as it is in any sample that can be analysed."""
        while True:
            sets, shape = rng.integers(self.cumulative.shape[1], size=n), self.fit.shape
            members = blank(np.ones((2, n), int)) if self.like is None else self.like.members.take(sets)
            scales = members.each(self.scales[:, (self.cumulative[:-1, sets] < rng.random(n)).sum(axis=0)])
            spent = 0 if members.entry is None else (members.entry / scales) ** shape
            times = scales * (spent + rng.standard_exponential(scales.size)) ** (1 / shape)
            members = replace(
                members, values=np.maximum(times, 0 if members.entry is None else members.entry), events=times > -1
            )
            covariates = {} if self.like is None else {k: c.take(sets) for k, c in self.like.covariates.items()}
            pairs = observe(members, self.follow_up.draw(members, rng), self.resolution, self.rounding, covariates)
            if pairs.members.values[pairs.members.events].any():
                return pairs


def bootstrap(
    ratios: LikelihoodRatios, n_resamples: int, seed: int, n_jobs: int | None, *, whole: bool = True
) -> Bootstrap:
    """Without `whole`, the search over λ is saved, and only the laws within this model are found."""
    surface = ratios.surface
    population = Population.of(surface, ratios.best)
    task = partial(
        _statistics, population, len(surface.pairs), surface.shape, surface.reference, ratios.estimate, whole
    )
    return Bootstrap(*np.array(replicate(task, n_resamples, [seed], n_jobs, f"bootstrap, λ = {ratios.best.lam:g}")).T)


def _statistics(
    population: Population, n: int, shape: Shape, reference: float, theta: float, whole: bool, rng: np.random.Generator
) -> tuple[float, float, float]:
    """The statistics at the generating effect and shape, in one new sample."""
    surface = Surface(population.draw(n, rng), shape, population.rounding, reference)
    ratios = LikelihoodRatios(surface, population.fit.lam)
    drop = ratios.drop(theta)
    root = 0.0 if surface.pairs.design else ratios.shape_root(ratios.at_shape(population.fit.shape))
    return drop + (ratios.lack_of_fit if whole else 0), drop, root
