"""The Kolmogorov-Smirnov distance from the uniform law, and its null distribution."""

import math
from functools import lru_cache

import numpy as np
from scipy import optimize, special
lazy from scipy.stats import kstwo

from adequacy.results import TINY, Array


def distances(uniform: Array) -> tuple[float, float]:
    """D⁺ and D⁻: how far the empirical distribution function rises above and falls below the diagonal.

    They are NaN if a value is outside [0, 1]. The values may be left sorted, which saves a copy.
    """
    ordered = uniform.ravel()
    ordered.sort()
    return _sorted_distances(ordered) if 0 <= ordered[0] <= ordered[-1] <= 1 + 1e-9 else (math.nan, math.nan)


def _sorted_distances(ordered: Array) -> tuple[float, float]:
    gaps = _steps(ordered.size) - ordered
    return float(gaps.max()), float(1 / ordered.size - gaps.min())


@lru_cache(maxsize=2)
def _steps(size: int) -> Array:
    return np.arange(1, size + 1) / size


def shift_interval(offsets: Array, critical: float) -> tuple[float, float, float]:
    """For U = expit(offset + shift): the least and greatest shift within the critical distance, and the best.

    The least exceeds the greatest when no shift is within it.
    """
    ordered = np.sort(offsets, axis=None)
    floors = _steps(ordered.size) - critical
    limits = special.logit(floors[floors > 0])
    low = float((limits - ordered[-limits.size :]).max())
    high = float((-limits[::-1] - ordered[: limits.size]).min())
    odds = np.exp(-np.clip(ordered, -300, 300))

    def imbalance(shift: float) -> float:
        above, below = _sorted_distances(1 / (1 + odds * math.exp(-shift)))
        return above - below

    margin = 1e-6 + 1e-3 * abs(high - low)
    best = optimize.brentq(imbalance, min(low, high) - margin, max(low, high) + margin, xtol=margin / 100)
    return low, high, best


def pvalue(distance: float, n: int) -> float:
    """The chance of a distance at least this large among n independent uniforms."""
    if n > 140 and n * distance**2 < 0.04:  # it is within 1e-10 of this, which SciPy is slow to find
        return 1.0
    if n <= 140 or n * distance**2 < 2.2 or distance >= 1 - 1 / n:
        return float(kstwo.sf(distance, n))
    # SciPy doubles the one-sided tail here too, but sums it slowly. This is Birnbaum and Tingey's sum.
    if n * distance**2 > 370:
        return 0.0
    j = np.arange(math.ceil(n * (1 - distance) - 1e-9))
    factorials = special.gammaln(np.arange(1, n + 2))
    terms = factorials[n] - factorials[j] - factorials[n - j]
    terms += (n - j) * np.log1p(-distance - j / n) + (j - 1) * np.log(distance + j / n)
    return float(2 * distance * np.exp(terms).sum())


def rough_log_pvalue(distance: float, n: int) -> float:
    """A fast, strictly falling stand-in for log p (Vrbik 2018), used only to steer the search."""
    root = math.sqrt(n)
    x = root * distance + 1 / (6 * root) + (root * distance - 1) / (4 * n)
    return math.log(2) - 2 * x * x if x > 3 else math.log(special.kolmogorov(x)) - 1e-9 * x


@lru_cache(maxsize=256)
def critical_distance(alpha: float, n: int) -> float:
    # The Dvoretzky-Kiefer-Wolfowitz inequality bounds the answer from above.
    above = min(math.sqrt(math.log(2 / alpha) / (2 * n)) * 1.001, 1.0)
    below = 0.9 * above if pvalue(0.9 * above, n) > alpha else 0.0
    return optimize.brentq(lambda distance: math.log(pvalue(distance, n) / alpha + TINY), below, above, xtol=1e-13)
