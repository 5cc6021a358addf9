"""Logs of tail probabilities that stay finite, and keep falling, however extreme the statistic."""

import math

import numpy as np
from scipy import special

from adequacy.results import SMALLEST_PVALUE, Array


def log_tail(pvalue: float, z: float) -> float:
    """log p, continued by the normal approximation `z` where p underflows."""
    return math.log(pvalue) if pvalue > SMALLEST_PVALUE else min(math.log(SMALLEST_PVALUE), -z * z / 2)


def log_normal_two_sided(z: float) -> float:
    return math.log(2) + float(special.log_ndtr(-abs(z)))


def log_chi2_two_sided(statistic: float, df: float) -> float:
    lower = float(special.chdtr(df, statistic))
    tail = lower if lower < 0.5 else float(special.chdtrc(df, statistic))
    return log_tail(2 * tail, math.sqrt(2 * statistic) - math.sqrt(2 * df))


def normal_score(t: Array | float, df: float) -> Array:
    """The z with the same tail as Student's t; Wallace's approximation where that underflows."""
    tail = special.stdtr(df, -np.abs(t))
    if np.min(tail, initial=1) > SMALLEST_PVALUE:
        return np.copysign(special.ndtri(tail), t)
    far = t if math.isinf(df) else np.sqrt(df * np.log1p(np.minimum(np.abs(t), 1e100) ** 2 / df))
    return np.copysign(np.where(tail > SMALLEST_PVALUE, special.ndtri(tail), far), t)
