"""Reference laws for the mixture likelihood's ratios.

Plain χ² laws reject too often, because the distribution of pair effects is estimated too.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from adequacy.numerics.tails import normal_score
from adequacy.results import Array

# What χ²₁ is multiplied by in the intervals for λ, and for θ at a stated shape. No verdict rests on either.
# The study `widening` derives them: each is the largest that any of its settings needs (docs/validation.md).
LAM_WIDENING = 1.8
THETA_WIDENING = 1.4


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """The laws, in samples from the fitted model, of the ratio for (λ, θ), that for θ, and the root for the shape.

    The observed data count as one sample.
    """

    statistics: Array
    drops: Array
    roots: Array

    def fit_pvalue(self, statistic: float) -> float:
        return float(1 + np.sum(self.statistics >= statistic)) / (1 + self.statistics.size)

    def fit_critical(self, alpha: float) -> float:
        """There must be enough samples to reach α."""
        needed = math.floor(alpha * (1 + self.statistics.size) + 1e-9)
        return float(np.sort(self.statistics)[-needed])

    @property
    def theta_widening(self) -> float:
        """Bartlett's correction: the mean of the ratio for θ, which is 1 under χ²₁."""
        return max(float(self.drops.mean()), 1.0)

    def shape_score(self, root: float) -> float:
        """Counting would need hundreds of samples to reach a small share of α, and the root is close to normal, so
        only its mean and spread are taken from the samples. The result is a normal score.
        """
        size = self.roots.size
        t = (root - self.roots.mean()) / (self.roots.std(ddof=1) * math.sqrt(1 + 1 / size) + 1e-9)
        return float(normal_score(t, size - 1))

    def shape_pvalue(self, root: float) -> float:
        return float(2 * special.ndtr(-abs(self.shape_score(root))))
