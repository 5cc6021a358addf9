"""Logs of tail probabilities that stay finite, and keep falling, however extreme the statistic."""

import math

import numpy as np
from scipy import special

from adequacy.results import SMALLEST_PVALUE, Array


def log_normal_two_sided(z: float) -> float:
    return math.log(2) + float(special.log_ndtr(-abs(z)))


def log_chi2_two_sided(statistic: float, df: float) -> float:
    lower = float(special.chdtr(df, statistic))
    tail = lower if lower < 0.5 else float(special.chdtrc(df, statistic))
    if 2 * tail > SMALLEST_PVALUE:
        return math.log(2 * tail)
    # Where p underflows, Fisher's normal approximation continues it.
    return min(math.log(SMALLEST_PVALUE), -((math.sqrt(statistic) - math.sqrt(df)) ** 2))


def normal_score(t: Array | float, df: float) -> Array:
    """The z with the same tail as Student's t; Wallace's approximation where that underflows."""
    tail = special.stdtr(df, -np.abs(t))
    if np.min(tail, initial=1) > SMALLEST_PVALUE:
        return np.copysign(special.ndtri(tail), t)
    far = t if math.isinf(df) else np.sqrt(df * np.log1p(np.minimum(np.abs(t), 1e100) ** 2 / df))
    return np.copysign(np.where(tail > SMALLEST_PVALUE, special.ndtri(tail), far), t)
