"""Reference laws for the mixture likelihood's ratios.

Plain χ² laws reject too often, because the distribution of pair effects is estimated too.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from adequacy.family.mixture import Mixture
from adequacy.family.surface import Surface
from adequacy.results import Array


class Calibration(Protocol):
    def fit_pvalue(self, statistic: float) -> float: ...

    def fit_critical(self, alpha: float) -> float: ...

    def shape_pvalue(self, root: float) -> float: ...


@dataclass(frozen=True)
class Inflated:
    """Asymptotic laws, widened: the divisors for the (λ, θ), λ and θ ratios, and the shape root's law."""

    fit: float
    lam: float
    effect: float
    shape_mean: float
    shape_sd: float

    @classmethod
    def of(cls, surface: Surface) -> "Inflated":
        """These constants were set by simulation. docs/validation.md tests them on other samples."""
        n, events, free = len(surface.pairs), int(surface.pairs.events.sum()), surface.free
        classed = surface.classes > 1
        # Where one arm nearly always fails first, pairs say little about the shape, and a free one overfits.
        treated, control, _ = surface.pairs.first_failures
        apart = ((treated - control) / (treated + control + 1)) ** 8
        fewer, more = sorted(surface.pairs.accounting.events_by_arm)
        thin = apart * math.log1p(more) / (fewer + 1)
        overfit = 1 + free * (3.5 * thin + 0.1 * apart)
        fit = (1.2 + 0.15 * (1 - events / (2 * n)) + free * (0.08 + 15 / events) + 0.45 * classed) * overfit
        effect = (1.1 + (5 + 12 * free) / n + 0.3 * thin) * overfit
        shape_mean = 1.8 * n**-0.25 + 0.15 * classed
        shape_sd = (1.1 + 2 / events + 0.2 * classed) * math.sqrt(1 + 6 * thin)
        return cls(fit, fit * (1.4 if classed else 1.4 / 1.2), effect, shape_mean, shape_sd)

    def fit_pvalue(self, statistic: float) -> float:
        return math.exp(-statistic / self.fit / 2)

    def fit_critical(self, alpha: float) -> float:
        return -2 * self.fit * math.log(alpha)

    def shape_score(self, root: float) -> float:
        return (root - self.shape_mean) / self.shape_sd

    def shape_pvalue(self, root: float) -> float:
        return float(2 * special.ndtr(-abs(self.shape_score(root))))


def near_no_effect(surface: Surface, fit: Mixture) -> float:
    """A further divisor for a difference of means so small that only the few shortest pairs can show it."""
    if fit.lam >= 0:
        return 1.0
    totals = np.exp(fit.shape * surface.cohort.log_time).sum(axis=0)
    short = surface.cohort.weight @ np.exp(-totals / max(2 * abs(fit.theta), 1e-150))
    return float(1 + 0.4 / (1 + short / 5))


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """The statistics' laws in samples from the fitted model. The observed data count as one sample."""

    statistics: Array
    roots: Array

    def fit_pvalue(self, statistic: float) -> float:
        return float(1 + np.sum(self.statistics >= statistic)) / (1 + self.statistics.size)

    def fit_critical(self, alpha: float) -> float:
        needed = math.floor(alpha * (1 + self.statistics.size) + 1e-9)
        return float(np.sort(self.statistics)[-needed]) if needed else math.inf

    def shape_pvalue(self, root: float) -> float:
        # Counting would need hundreds of samples to reach this component's small share of α, and the root
        # is close to normal, so only its mean and spread are taken from the samples.
        size = self.roots.size
        t = (root - self.roots.mean()) / (self.roots.std(ddof=1) * math.sqrt(1 + 1 / size) + 1e-9)
        return float(2 * special.stdtr(size - 1, -abs(t)))
