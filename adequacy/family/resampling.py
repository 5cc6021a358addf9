"""Draws from a fitted mixture: new pairs, and the parametric bootstrap."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from adequacy.family.calibration import THETA_WIDENING, Bootstrap
from adequacy.family.cohort import Kernel
from adequacy.family.mixture import Mixture, posterior
from adequacy.family.ratio import LikelihoodRatios
from adequacy.family.surface import Surface
from adequacy.models import boxcox
from adequacy.models.follow_up import FollowUp
from adequacy.models.shapes import Shape
from adequacy.models.simulation import observe
from adequacy.numerics.parallel import replicate
from adequacy.numerics.profile import Profile
from adequacy.pairs import Pairs
from adequacy.pairs.assembly import Parts
from adequacy.pairs.members import Members
from adequacy.pairs.origin import Origin
from adequacy.results import Array

_RESAMPLES = 99


@dataclass(frozen=True, eq=False)
class FittedMixture:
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
    def of(cls, surface: Surface, fit: Mixture) -> FittedMixture:
        pairs = surface.pairs
        shortest, longest = fit.shape * surface.cohort.extent
        # Atoms that stand for a zero or infinite rate are brought near the data's range.
        anchors = np.clip(fit.anchors, -longest - 6, -shortest + 6)
        log_rates = np.clip(boxcox.log_rates(anchors, fit.lam, fit.theta), -longest - 30, -shortest + 30)
        like = pairs if pairs.design or pairs.covariates else None
        chances = fit.weights[:, None] if like is None else posterior(Kernel(surface.full, fit.shape), fit)[1]
        scales = surface.cohort.unit * np.exp(-log_rates / fit.shape)
        return cls(
            fit, scales, chances.cumsum(axis=0), like, FollowUp.of(pairs.members), pairs.resolution, surface.rounding
        )

    def draw(self, n: int, rng: np.random.Generator) -> Pairs:
        """New pairs, given that some event time is above zero, as it is in any sample that can be analysed."""
        shape = self.fit.shape
        while True:
            sets = rng.integers(self.cumulative.shape[1], size=n)
            parts = self.like.parts.take(sets) if self.like else Parts(Members.blank(np.ones((2, n), int)), Origin())
            members = parts.members
            scales = members.by_arm(self.scales[:, (self.cumulative[:-1, sets] < rng.random(n)).sum(axis=0)])
            entry = 0 if members.entry is None else members.entry
            times = scales * ((entry / scales) ** shape + rng.standard_exponential(scales.size)) ** (1 / shape)
            members = replace(members, values=np.maximum(times, entry), events=np.ones(times.size, bool))
            pairs = observe(
                replace(parts, members=members), self.follow_up.draw(members, rng), self.resolution, self.rounding
            )
            if pairs.members.values[pairs.members.events].any():
                return pairs


def bootstrap(
    ratios: LikelihoodRatios, n_resamples: int, seed: int, n_jobs: int | None, *, whole: bool = True
) -> Bootstrap:
    """Without `whole`, the search over λ is saved, and only the laws within this model are found."""
    surface = ratios.surface
    population = FittedMixture.of(surface, ratios.best)
    task = partial(
        _statistics, population, len(surface.pairs), surface.shape, surface.reference, ratios.estimate, whole
    )
    return Bootstrap(*np.array(replicate(task, n_resamples, [seed], n_jobs, f"bootstrap, λ = {ratios.best.lam:g}")).T)


def _statistics(
    population: FittedMixture,
    n: int,
    shape: Shape,
    reference: float,
    theta: float,
    whole: bool,
    rng: np.random.Generator,
) -> tuple[float, float, float]:
    """The statistics at the generating effect and shape, in one new sample."""
    surface = Surface(population.draw(n, rng), shape, population.rounding, reference)
    ratios = LikelihoodRatios(surface, population.fit.lam)
    drop = ratios.drop(theta)
    root = 0.0 if surface.pairs.design else ratios.shape_root(ratios.at_shape(population.fit.shape))
    return drop + (ratios.lack_of_fit if whole else 0), drop, root


def mixture_profile(surface: Surface, lam: float, seed: int) -> Profile:
    """The mixture likelihood in one model's θ."""
    ratios = LikelihoodRatios(surface, lam)
    # No one factor serves every study once the shape is free.
    laws = bootstrap(ratios, _RESAMPLES, seed, None, whole=False) if surface.free else None
    basis = f"a bootstrap of {_RESAMPLES} samples" if laws else "a χ² law widened by a fixed factor"
    return Profile(
        partial(ratios.drop, widening=laws.theta_widening if laws else THETA_WIDENING),
        ratios.axis,
        surface.polish(ratios.best).loglik,
        None,
        f"Pair effects follow one unknown distribution, unrelated to censoring. The interval is from {basis}.",
        tolerance=5e-3,
        shape=ratios.best.shape,
        shape_ends=partial(ratios.shape_interval, laws) if laws else None,
    )
