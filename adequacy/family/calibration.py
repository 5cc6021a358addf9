"""Reference laws for the mixture likelihood's ratios.

Plain χ² laws reject too often, because the distribution of pair effects is estimated too.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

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
        fit = 1.2 + 0.15 * (1 - events / (2 * n)) + 15 * free / events + 0.45 * classed
        effect = 1.1 + (5 + 12 * free) / n
        shape_mean, shape_sd = 1.8 * n**-0.25 + 0.15 * classed, 1.1 + 2 / events + 0.2 * classed
        return cls(fit, fit * (1.4 if classed else 1.4 / 1.2), effect, shape_mean, shape_sd)

    def fit_pvalue(self, statistic: float) -> float:
        return math.exp(-statistic / self.fit / 2)

    def fit_critical(self, alpha: float) -> float:
        return -2 * self.fit * math.log(alpha)

    def shape_score(self, root: float) -> float:
        return (root - self.shape_mean) / self.shape_sd

    def shape_pvalue(self, root: float) -> float:
        return float(2 * special.ndtr(-abs(self.shape_score(root))))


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
