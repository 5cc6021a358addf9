"""Draws from a fitted mixture: new pairs, the parametric bootstrap, and completing censored times."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from adequacy.family.calibration import Bootstrap
from adequacy.family.cohort import Design
from adequacy.family.follow_up import FollowUp
from adequacy.family.mixture import Mixture, posterior
from adequacy.family.ratio import LikelihoodRatios
from adequacy.family.surface import Surface
from adequacy.models import boxcox
from adequacy.models.draws import Draws, Noise
from adequacy.models.shapes import Shape
from adequacy.models.simulation import observe
from adequacy.numerics.parallel import replicate
from adequacy.pairs import Pairs, recording
from adequacy.results import Array


@dataclass(frozen=True, eq=False)
class Population:
    """A fitted mixture with the study's follow-up and rounding; small enough to send to workers."""

    fit: Mixture
    scales: Array
    classes: int
    follow_up: Array
    common: bool
    resolution: float
    rounding: str

    @classmethod
    def of(cls, surface: Surface, fit: Mixture) -> "Population":
        pairs, law = surface.pairs, FollowUp(surface.pairs)
        scales = surface.cohort.unit * np.exp(-_finite_rates(surface, fit, 6) / fit.shape)
        follow_up = law.quantiles() if pairs.censored else np.array([np.inf])
        return cls(fit, scales, surface.classes, follow_up, law.common, pairs.resolution, surface.rounding)

    def draw(self, n: int, rng: np.random.Generator) -> Pairs:
        """New pairs, given that some event time is above zero, as it is in any sample that can be analysed."""
        while True:
            atom = rng.choice(self.fit.weights.size, n, p=self.fit.weights)
            times = self.scales[:, atom] * rng.weibull(self.fit.shape, (2, n))
            quantile = (self.fit.classes[atom] + rng.random((1 if self.common else 2, n))) / self.classes
            follow_up = self.follow_up[(quantile * self.follow_up.size).astype(int)]
            pairs = observe(times, follow_up, self.resolution, self.rounding)
            if pairs.outcomes[pairs.events].any():
                return pairs


def bootstrap(ratios: LikelihoodRatios, n_resamples: int, seed: int, n_jobs: int | None) -> Bootstrap:
    surface = ratios.surface
    task = partial(_statistics, Population.of(surface, ratios.best), len(surface.pairs), surface.shape, ratios.estimate)
    return Bootstrap(*np.array(replicate(task, n_resamples, [seed], n_jobs, f"bootstrap, λ = {ratios.best.lam:g}")).T)


def _statistics(
    population: Population, n: int, shape: Shape, theta: float, rng: np.random.Generator
) -> tuple[float, float]:
    """The fit statistic at the generating effect, and the shape root, in one new sample."""
    surface = Surface(population.draw(n, rng), shape, population.rounding, population.classes)
    ratios = LikelihoodRatios(surface, population.fit.lam)
    return ratios.lack_of_fit + ratios.drop(theta), ratios.shape_root(ratios.best)


def completed(surface: Surface, fit: Mixture, noise: Noise) -> list[Draws]:
    """Exponential times with each censored or rounded one drawn from the fit, given what was seen."""
    pairs, unit = surface.pairs, surface.cohort.unit
    cumulative = posterior(Design(surface.full, fit.shape), fit)[1].astype(np.float32)
    np.cumsum(cumulative, axis=0, out=cumulative)
    rates = np.exp(_finite_rates(surface, fit, 3))
    low, high = recording.cells(pairs.outcomes, pairs.resolution, surface.rounding)
    low = (np.where(pairs.events, low, recording.midpoints(pairs, surface.rounding))[:, None] / unit) ** fit.shape
    width = np.where(pairs.events[:, None], (high[:, None] / unit) ** fit.shape - low, np.inf)
    blocks = []
    for rows in noise.blocks():
        rate = rates[:, (cumulative[:-1, None] < noise.for_atoms(rows)).sum(axis=0)]
        times = low - np.log1p(noise.for_arms(rows) * np.expm1(-rate * width)) / rate
        blocks.append(Draws(times * unit**fit.shape, noise, rows))
    return blocks


def _finite_rates(surface: Surface, fit: Mixture, margin: float) -> Array:
    """The atoms' log rates, with those that stand for zero or infinity brought near the data's range."""
    shortest, longest = fit.shape * surface.cohort.extent
    anchors = np.clip(fit.anchors, -longest - margin, -shortest + margin)
    return np.clip(boxcox.log_rates(anchors, fit.lam, fit.theta), -longest - 30, -shortest + 30)
