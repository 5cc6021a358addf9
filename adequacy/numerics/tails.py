"""Logs of tail probabilities that stay finite, and keep falling, however extreme the statistic."""

import math

from scipy import special

from adequacy.results import SMALLEST_PVALUE


def log_tail(pvalue: float, z: float) -> float:
    """log p, continued by the normal approximation `z` where p underflows."""
    return math.log(pvalue) if pvalue > SMALLEST_PVALUE else min(math.log(SMALLEST_PVALUE), -z * z / 2)


def log_normal_two_sided(z: float) -> float:
    return math.log(2) + float(special.log_ndtr(-abs(z)))


def log_chi2_two_sided(statistic: float, df: float) -> float:
    lower = float(special.chdtr(df, statistic))
    tail = lower if lower < 0.5 else float(special.chdtrc(df, statistic))
    return log_tail(2 * tail, math.sqrt(2 * statistic) - math.sqrt(2 * df))


def normal_score(t: float, df: float) -> float:
    """The z with the same tail as Student's t; Wallace's approximation where that underflows."""
    if math.isinf(df):
        return t
    tail = special.stdtr(df, -abs(t))
    size = -special.ndtri(tail) if tail > SMALLEST_PVALUE else math.sqrt(df * math.log1p(min(abs(t), 1e100) ** 2 / df))
    return math.copysign(size, t)
