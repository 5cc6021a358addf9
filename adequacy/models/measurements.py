"""Normal measurements, a constant distance apart on the raw or the log scale."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from adequacy.errors import require_number
from adequacy.models.base import Estimator, Model, Residuals
from adequacy.models.draws import Draws
from adequacy.models.kinds import Kind
from adequacy.models.sample import Sample
from adequacy.numerics.profile import Profile
from adequacy.numerics.search import Axis
from adequacy.numerics.tails import log_normal_two_sided
from adequacy.pairs import Pairs
from adequacy.results import SMALLEST_PVALUE, Array, FrozenDict, Interval

# Royston's p-value for the Shapiro-Wilk statistic holds up to this size.
_SHAPIRO_MOST = 5000
# Where rounding makes up more of the differences' variance than this, their shape is the rounding's.
_MOST_ROUNDING = 0.5
# Beyond this many pairs a coordinate is normal to within 1e-5, and the normal law is far faster.
_NORMAL_ABOVE = 20_000


@dataclass(frozen=True, eq=False)
class _Differences:
    """Everything about the differences that does not depend on the effect, one entry per draw."""

    values: Array
    mean: Array
    se: Array
    scale: Array
    checks: Array


class Sphere:
    """Given the pair sums, the differences less the effect point in a uniformly random direction."""

    shares = FrozenDict({"t": 0.3, "trend": 0.3, "variance": 0.3, "normality": 0.1})
    exact = False

    def measure(self, model: Model, draws: Draws, effect: float) -> tuple[Array, None]:
        assert isinstance(model, Normal)
        found = draws.once(model.differences)
        t = (found.mean - model.theta(effect)) / found.se
        return np.column_stack([_normal_score(t, len(draws.pairs) - 1), found.checks, t]), None

    def log_pvalues(self, statistics: Array, n: int) -> dict[str, float]:
        two_sided = dict(zip(("t", "trend", "variance"), map(log_normal_two_sided, statistics[:3]), strict=True))
        return two_sided | {"normality": float(special.log_ndtr(statistics[3]))}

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


def paired_t(sample: Sample, model: Model) -> Profile:
    effect, se = model.guess(*sample.pairs.outcomes)
    mean, n = model.theta(effect), len(sample.pairs)
    axis = Axis.around(mean, se, is_ratio=False)
    profile = Profile.of(
        partial(_t_loglik, mean, se, n), axis, se, "The differences' likelihood, with the paired t interval."
    )
    return replace(profile, ends=partial(_t_ends, mean, se, n))


def _t_loglik(mean: float, se: float, n: int, delta: float) -> float:
    return -n / 2 * (1 + math.log(2 * math.pi * ((n - 1) * se**2 + (mean - delta) ** 2)))


def _t_ends(mean: float, se: float, n: int, confidence_level: float) -> Interval:
    margin = se * float(special.stdtrit(n - 1, (1 + confidence_level) / 2))
    return mean - margin, mean + margin


class Normal(Model):
    """A constant difference, with one error variance for both arms.

    In simulations the control's median is 10 times the pair effect, and `error` is the errors' standard
    deviation on the model's own scale.
    """

    name, kind, symbol, contrast_name = "normal", "measurements", "δ", "difference"
    battery = Sphere()
    estimators = (Estimator("marginal", paired_t),)

    def __init__(self, error: float | None = None) -> None:
        self.error = (0.1 if self.is_ratio else 1.0) if error is None else require_number(error, "error", 0)

    def transform(self, values: Array) -> Array:
        return values

    def rounding_variance(self, pairs: Pairs) -> Array:
        """What rounding, and drawing within the cell, add to the variance of each difference."""
        return np.full(len(pairs), pairs.resolution**2 / 3)

    def obstacle(self, pairs: Pairs) -> str | None:
        values = self.transform(pairs.outcomes)
        if np.ptp(values[0] - values[1]) <= 1e-12 * np.abs(values).max():
            return f"every pair has the same {self.contrast_name}, which leaves no error to assess"
        return None

    def differences(self, draws: Draws) -> _Differences:
        from scipy import stats

        treated, control = self.transform(draws.treated), self.transform(draws.control)
        values, n = treated - control, len(draws.pairs)
        centred = values - values.mean(axis=1, keepdims=True)
        variance = np.vecdot(centred, centred)[:, None] / (n - 1)
        # Rounding is coarser for small values on the log scale; that is no fault of the model.
        rounding = self.rounding_variance(draws.pairs)
        weight = 1 / (np.median(rounding) + rounding + variance.min() * 1e-9) ** 2
        error = np.maximum((centred**2 * n / (n - 1) - rounding) @ weight / weight.sum(), 0)[:, None]
        scale = np.sqrt(error + rounding)
        standard, total = centred / scale, treated + control
        trend = _correlation(standard, total)
        scatter = _correlation(np.abs(standard), stats.rankdata(total, axis=1))
        shaped = np.mean(rounding / scale**2, axis=1) < _MOST_ROUNDING
        shapiro = np.array([_shapiro(*row) if ok else (0, 1) for *row, ok in zip(standard, total, shaped, strict=True)])
        scores = [_normal_score(r * np.sqrt((n - 2) / (1 - r * r)), n - 2) for r in (trend, scatter)]
        checks = np.column_stack([*scores, shapiro[:, 0], trend, scatter, shapiro[:, 1]])
        return _Differences(values, values.mean(axis=1), np.sqrt(variance[:, 0] / n), scale, checks)

    def residuals(self, draws: Draws, effect: float) -> Residuals:
        """Each coordinate of a random direction, made uniform. They are not quite independent."""
        found = draws.once(self.differences)
        deviation = (found.values - self.theta(effect)) / found.scale
        cosine = deviation / np.linalg.norm(deviation, axis=1, keepdims=True)
        n = len(draws.pairs)
        if n > _NORMAL_ABOVE:
            uniform = special.ndtr(cosine * math.sqrt(n))
        else:
            uniform = special.betainc((n - 1) / 2, (n - 1) / 2, np.clip((1 + cosine) / 2, 0, 1))
        return Residuals(uniform, self.level(draws.treated, draws.control))

    def level(self, treated: Array, control: Array) -> Array:
        return (treated + control) / 2

    def guess(self, treated: Array, control: Array) -> tuple[float, float]:
        values = self.transform(treated) - self.transform(control)
        mean, se = float(values.mean()), float(values.std(ddof=1)) / math.sqrt(values.size)
        return self.effect(mean), se

    def treated_at(self, control: Array, effect: float) -> Array:
        return control + effect

    def sample(self, level: Array, effect: float, rng: np.random.Generator) -> Array:
        return self._around(self.transform(10 * level), effect, self.error, rng)

    def imitate(self, pairs: Pairs, effect: float, n: int, rng: np.random.Generator) -> Array:
        treated, control = self.transform(pairs.outcomes)
        error, means = (
            np.std(treated - control, ddof=1) / math.sqrt(2),
            (treated + control - self.theta(effect)) / 2,
        )
        # Observed pair means spread more than the true ones, by their own error.
        shrink = math.sqrt(max(1 - error**2 / 2 / (means.var() or math.inf), 0))
        return self._around(means.mean() + shrink * (rng.choice(means, n) - means.mean()), effect, error, rng)

    def _around(self, centre: Array, effect: float, error: float, rng: np.random.Generator) -> Array:
        values = rng.normal([centre + self.theta(effect), centre], error)
        return np.exp(values) if self.is_ratio else values


class Lognormal(Normal):
    """A constant ratio: the normal model for the logs."""

    name, symbol, contrast_name, is_ratio = "lognormal", "exp δ", "ratio", True

    def transform(self, values: Array) -> Array:
        return np.log(values)

    def rounding_variance(self, pairs: Pairs) -> Array:
        return ((pairs.resolution / pairs.outcomes) ** 2).sum(axis=0) / 6

    def obstacle(self, pairs: Pairs) -> str | None:
        if bad := int(np.sum(pairs.outcomes <= (1 if pairs.rounding == "up" else 0.5) * pairs.resolution * 0.999)):
            return f"{bad:,} of the values are zero or negative, and have no logarithm"
        return super().obstacle(pairs)

    def level(self, treated: Array, control: Array) -> Array:
        return np.sqrt(treated * control)

    def treated_at(self, control: Array, effect: float) -> Array:
        return control * effect


def _correlation(one: Array, other: Array) -> Array:
    one, other = (x - x.mean(axis=1, keepdims=True) for x in (one, other))
    size = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
    return np.clip(np.vecdot(one, other) / np.where(size > 0, size, 1), -1 + 1e-16, 1 - 1e-16)


def _normal_score(t: Array, df: int) -> Array:
    """The z with the same tail as Student's t; Wallace's approximation where that underflows."""
    tail = special.stdtr(df, -np.abs(t))
    return np.copysign(np.where(tail > SMALLEST_PVALUE, special.ndtri(tail), np.sqrt(df * np.log1p(t * t / df))), t)


def _shapiro(values: Array, level: Array) -> tuple[float, float]:
    """The normal score of the Shapiro-Wilk p-value, and W. Large samples are dealt into parts by level."""
    from scipy import stats

    parts = math.ceil(values.size / _SHAPIRO_MOST)
    dealt = values[np.argsort(level)] if parts > 1 else values
    statistic, pvalue = np.array([stats.shapiro(dealt[i::parts]) for i in range(parts)]).T
    return special.ndtri(np.clip(pvalue, SMALLEST_PVALUE, 1 - 1e-16)).sum() / math.sqrt(parts), statistic.mean()


MODELS = (Normal(), Lognormal())


class Measurements(Kind):
    name, models = "measurements", MODELS
