"""The exact check for normal measurements: given the pair sums, the differences point in a random direction."""

import inspect
import math
from dataclasses import dataclass

import numpy as np
from scipy import special
lazy from scipy import stats

from adequacy.models.base import Model
from adequacy.models.draws import Draws
from adequacy.numerics.tails import log_normal_two_sided, normal_score
from adequacy.pairs.recording.thresholds import MOST_ROUNDING
from adequacy.results import SMALLEST_PVALUE, TINY, Array

# Royston's p-value for the Shapiro-Wilk statistic holds up to this size.
_SHAPIRO_MOST = 5000


@dataclass(frozen=True, eq=False)
class Differences:
    """Everything about the differences that does not depend on the effect, one entry per draw."""

    values: Array
    mean: Array
    se: Array
    scale: Array
    level: Array
    checks: Array

    def covariate_scores(self, columns: Array, precision: Array) -> Array:
        standard = (self.values - self.mean[:, None]) / self.scale
        rows = _standardised(columns, precision)
        return np.column_stack([_correlation_score(_correlation(standard, row[None]), row.size) for row in rows])


def raw_differences(draws: Draws) -> Differences:
    return _differences(draws, draws.values, np.ones(draws.values.shape[1]))


def log_differences(draws: Draws) -> Differences:
    return _differences(draws, np.log(draws.values), 1 / draws.pairs.members.values)


def _differences(draws: Draws, scaled: Array, stretch: Array) -> Differences:
    """`scaled` has the values on the model's scale, on which each member's rounding step is multiplied by `stretch`."""
    members = draws.pairs.members
    n = members.n_sets
    precision = 2 * members.precision
    means = members.mean(scaled)
    values = means[:, 0] - means[:, 1]
    level = members.set_mean(scaled)
    centred = _standardised(values, precision)
    variance = np.vecdot(centred, centred)[:, None] / (n - 1)
    # What rounding, and drawing within the cell, add to the variance of each difference. It is greater for small
    # values on the log scale, which is no fault of the model.
    rounding = (members.mean((draws.pairs.resolution * stretch) ** 2) / members.sizes).sum(axis=0) / 6 * precision
    weight = 1 / (np.median(rounding) + rounding + variance.min() * 1e-9) ** 2
    error = np.maximum((centred**2 * n / (n - 1) - rounding) @ weight / weight.sum(), 0)[:, None]
    scale = np.sqrt(error + rounding)
    standard = centred / scale
    trend = _correlation(standard, _standardised(level, precision))
    scatter = _correlation(np.abs(standard), stats.rankdata(level, axis=1))
    shaped = np.mean(rounding / scale**2, axis=1) < MOST_ROUNDING
    score, statistic = np.where(shaped, _shapiro(standard, level), [[0], [1]])
    scores = [_correlation_score(trend, n), _correlation_score(scatter, n), score]
    checks = np.column_stack([*scores, trend, scatter, statistic])
    se = np.sqrt(variance[:, 0] / precision.sum())
    return Differences(values, values @ precision / precision.sum(), se, scale / np.sqrt(precision), level, checks)


def differences(model: Model, draws: Draws) -> Differences:
    return draws.once(log_differences if model.is_ratio else raw_differences)


class Sphere:
    """Given the pair sums, the differences less the effect point in a uniformly random direction."""

    shares = frozendict({"t": 0.3, "trend": 0.3, "variance": 0.3, "normality": 0.1})
    about = frozendict({"t": "effect", "trend": "scale"})
    names = frozendict(
        {
            "t": "the paired t test",
            "trend": "the correlation of the differences with the pair sums",
            "variance": "the correlation of the absolute centred differences with the ranks of the pair sums",
            "normality": "the Shapiro-Wilk test",
        }
    )
    exact = False

    def measure(self, model: Model, draws: Draws, effect: float) -> tuple[Array, None]:
        found = differences(model, draws)
        t = (found.mean - model.theta(effect)) / found.se
        return np.column_stack([normal_score(t, len(draws.pairs) - 1), found.checks, t]), None

    def log_pvalues(self, statistics: Array, n: int) -> dict[str, float]:
        t, trend, variance = map(log_normal_two_sided, statistics[:3])
        return {"t": t, "trend": trend, "variance": variance, "normality": float(special.log_ndtr(statistics[3]))}

    def describe(self, statistics: Array, n: int) -> dict[str, tuple[float, str]]:
        trend, variance, shapiro, t = statistics[4:]
        return {
            "t": (
                t,
                f"the mean difference lies {abs(t):.1f} standard errors {'above' if t > 0 else 'below'} this effect",
            ),
            "trend": (
                trend,
                f"the differences {'rise' if trend > 0 else 'fall'} with the pair's level (correlation "
                f"{trend:+.2f}), as on a wrong scale or with unequal variances in the arms",
            ),
            "variance": (
                variance,
                f"the differences scatter {'more' if variance > 0 else 'less'} in pairs with a higher level "
                f"(correlation {variance:+.2f})",
            ),
            "normality": (
                shapiro,
                f"the differences depart from a normal shape (Shapiro-Wilk W = {shapiro:.3f})"
                if shapiro < 1
                else "not assessed, since rounding dominates the differences",
            ),
        }


def _standardised(values: Array, precision: Array) -> Array:
    """Rows less their weighted means, scaled to one variance."""
    return (values - (values @ precision / precision.sum())[:, None]) * np.sqrt(precision)


def _correlation_score(r: Array, n: int) -> Array:
    return normal_score(r * np.sqrt((n - 2) / (1 - r * r)), n - 2)


def _correlation(one: Array, other: Array) -> Array:
    one, other = (x - x.mean(axis=1, keepdims=True) for x in (one, other))
    size = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
    return np.clip(np.vecdot(one, other) / (size + TINY), -1 + 1e-16, 1 - 1e-16)


def _shapiro(values: Array, level: Array) -> Array:
    """Each row's normal score of the Shapiro-Wilk p-value, and W. Large samples are dealt into parts by level."""
    parts = math.ceil(values.shape[1] / _SHAPIRO_MOST)
    # The test is slow and the draws differ little, so four of a block stand for all.
    stride = max(len(values) // 4, 1)
    dealt = (np.take_along_axis(values, np.argsort(level), 1) if parts > 1 else values)[::stride]
    # SciPy's wrapper for axes and missing values, which a plain row does not need, takes longer than the test.
    shapiro = inspect.unwrap(stats.shapiro)
    statistic, pvalue = np.array([[shapiro(row[i::parts]) for i in range(parts)] for row in dealt]).T
    score = special.ndtri(np.clip(pvalue, SMALLEST_PVALUE, 1 - 1e-16)).sum(axis=0) / math.sqrt(parts)
    return np.array([score, statistic.mean(axis=0)]).repeat(stride, axis=1)[:, : len(values)]
