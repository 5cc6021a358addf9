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
from adequacy.pairs.members import Members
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
    level: Array
    checks: Array


class Sphere:
    """Given the pair sums, the differences less the effect point in a uniformly random direction."""

    shares = FrozenDict({"t": 0.3, "trend": 0.3, "variance": 0.3, "normality": 0.1})
    about = FrozenDict({"t": "effect", "trend": "scale"})
    names = FrozenDict(
        {
            "t": "the paired t test",
            "trend": "the correlation of the differences with the pair sums",
            "variance": "the correlation of the absolute centred differences with the ranks of the pair sums",
            "normality": "the Shapiro-Wilk test",
        }
    )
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


def mean_difference(pairs: Pairs, model: Model) -> tuple[float, float]:
    """The sets' mean difference, of logs for a ratio, and its standard error. For pairs that is the usual one."""
    members = pairs.members
    treated, control = members.mean(np.log(members.values) if model.is_ratio else members.values)
    share = _weights(members) / _weights(members).sum()
    mean = float(share @ (treated - control))
    weight = share**2 / (1 - share) if model.distribution_free else share / (len(pairs) - 1)  # a sandwich, or not
    return mean, math.sqrt(weight @ (treated - control - mean) ** 2)


def _weights(members: Members) -> Array:
    """The precision of each set's difference of means, relative to a pair's."""
    return 2 / (1 / members.sizes).sum(axis=0)


def paired_t(note: str, sample: Sample, model: Model) -> Profile:
    (mean, se), n = mean_difference(sample.pairs, model), len(sample.pairs)
    profile = Profile.of(partial(_t_loglik, mean, se, n), Axis.around(mean, se, is_ratio=False), se, note)
    return replace(profile, ends=partial(_t_ends, mean, se, n))


def _t_loglik(mean: float, se: float, n: int, delta: float) -> float:
    return -n / 2 * (1 + math.log(2 * math.pi * ((n - 1) * se**2 + (mean - delta) ** 2)))


def _t_ends(mean: float, se: float, n: int, confidence_level: float) -> Interval:
    margin = se * float(special.stdtrit(n - 1, (1 + confidence_level) / 2))
    return mean - margin, mean + margin


class _Measured(Model):
    """In simulations the control's median is 10 times the pair effect, and `error` is the errors' standard
    deviation on the model's own scale.
    """

    kind, takes = "measurements", ("sets",)

    def __init__(self, error: float | None = None) -> None:
        self.error = (0.1 if self.is_ratio else 1.0) if error is None else require_number(error, "error", 0)

    def transform(self, values: Array) -> Array:
        return np.log(values) if self.is_ratio else values

    def restore(self, values: Array) -> Array:
        return np.exp(values) if self.is_ratio else values

    def obstacle(self, pairs: Pairs) -> str | None:
        values, least = pairs.members.values, (1 if pairs.rounding == "up" else 0.5) * pairs.resolution * 0.999
        if self.is_ratio and (bad := int(np.sum(values <= least))):
            return f"{bad:,} of the values are zero or negative, and have no logarithm"
        means = pairs.members.mean(self.transform(values))
        if np.ptp(means[0] - means[1]) <= 1e-12 * np.abs(means).max():
            return f"every pair has the same {self.contrast_name}, which leaves no error to assess"
        return None

    def treated_at(self, control: Array, effect: float) -> Array:
        return control * effect if self.is_ratio else control + effect

    def errors(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return rng.standard_normal(shape)

    def sample(self, level: Array, effect: float, rng: np.random.Generator) -> Array:
        centres = self.transform(10 * level) + np.array([[self.theta(effect)], [0]])
        return self.restore(centres + self.error * self.errors(centres.shape, rng))

    def imitate(self, pairs: Pairs, effect: float, sets: Array, rng: np.random.Generator) -> Members:
        members, shift = pairs.members, np.array([[self.theta(effect)], [0]])
        treated, control = members.mean(self.transform(members.values)) - shift
        error = np.std((treated - control) * np.sqrt(_weights(members)), ddof=1) / math.sqrt(2)
        means, taken = (treated + control) / 2, members.take(sets)
        # Observed pair means spread more than the true ones, by their own error.
        shrink = math.sqrt(max(1 - error**2 / 2 / (means.var() or math.inf), 0))
        centres = taken.each(means.mean() + shrink * (means[sets] - means.mean()) + shift)
        return replace(taken, values=self.restore(centres + error * self.errors(centres.shape, rng)))


class Normal(_Measured):
    """A constant difference, with one error variance for both arms."""

    name, symbol, contrast_name, without_law = "normal", "δ", "difference", "difference"
    assumes = "errors on the model's scale are independent and normal, with one variance"
    battery = Sphere()
    estimators = (Estimator("marginal", partial(paired_t, "The differences' likelihood, with the paired t interval.")),)

    def _rounding_variance(self, pairs: Pairs) -> Array:
        """What rounding, and drawing within the cell, add to the variance of each difference."""
        members = pairs.members
        steps = pairs.resolution / (members.values if self.is_ratio else np.ones(members.values.size))
        return (members.mean(steps**2) / members.sizes).sum(axis=0) / 6

    def differences(self, draws: Draws) -> _Differences:
        from scipy import stats

        members, n = draws.pairs.members, len(draws.pairs)
        means, precision = members.mean(self.transform(draws.values)), _weights(members)
        values, level = means[:, 0] - means[:, 1], (means * members.sizes).sum(axis=1) / members.sizes.sum(axis=0)
        centred, root = _standardised(values, precision), np.sqrt(precision)
        variance = np.vecdot(centred, centred)[:, None] / (n - 1)
        # Rounding is coarser for small values on the log scale; that is no fault of the model.
        rounding = self._rounding_variance(draws.pairs) * precision
        weight = 1 / (np.median(rounding) + rounding + variance.min() * 1e-9) ** 2
        error = np.maximum((centred**2 * n / (n - 1) - rounding) @ weight / weight.sum(), 0)[:, None]
        scale = np.sqrt(error + rounding)
        standard = centred / scale
        trend = _correlation(standard, _standardised(level, precision))
        scatter = _correlation(np.abs(standard), stats.rankdata(level, axis=1))
        shaped = np.mean(rounding / scale**2, axis=1) < _MOST_ROUNDING
        score, statistic = np.where(shaped, _shapiro(standard, level), [[0], [1]])
        checks = np.column_stack(
            [_correlation_score(trend, n), _correlation_score(scatter, n), score, trend, scatter, statistic]
        )
        mean, se = values @ precision / precision.sum(), np.sqrt(variance[:, 0] / precision.sum())
        return _Differences(values, mean, se, scale / root, self.restore(level), checks)

    def covariate_scores(self, draws: Draws, effect: float, columns: Array) -> Array:
        found = draws.once(self.differences)
        standard = (found.values - found.mean[:, None]) / found.scale
        rows = _standardised(columns, _weights(draws.pairs.members))
        return np.column_stack([_correlation_score(_correlation(standard, x[None]), x.size) for x in rows])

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
        return Residuals(uniform, found.level)

    def start(self, draws: Draws) -> tuple[float, float]:
        found = draws.once(self.differences)
        return self.effect(float(found.mean[0])), float(found.se[0])


class Lognormal(Normal):
    """A constant ratio: the normal model for the logs."""

    name, symbol, contrast_name, is_ratio, without_law = "lognormal", "exp δ", "ratio", True, "ratio"


class Exchangeable(_Measured):
    """A constant difference, after which a set's members are exchangeable. Simulated errors are Student's t₄."""

    name, symbol, contrast_name, methods = "difference", "difference", "difference", ("symmetry",)
    distribution_free = True
    assumes = "once the effect is removed a pair's members are exchangeable, so neither arm is the more variable"
    estimators = (Estimator("sandwich", partial(paired_t, "The mean on the model's scale, with a sandwich error.")),)

    def estimate(self, pairs: Pairs) -> tuple[float, float]:
        mean, se = mean_difference(pairs, self)
        return self.effect(mean), se

    def needs_equalising(self, pairs: Pairs) -> bool:
        return self.is_ratio and bool(pairs.resolution)

    def aligned(self, pairs: Pairs, effect: float) -> Array:
        """The members' values on the model's scale, with half the effect taken from each arm; shape (rows, members)."""
        members, halves = pairs.members, np.array([[-0.5], [0.5]]) * self.theta(effect)
        values = members.total(members.values) if members.paired else members.values
        spread = np.asarray if members.paired else members.each
        if not self.needs_equalising(pairs):
            return (self.transform(values) + spread(halves)).reshape(1, -1)
        # Dividing by the ratio leaves one arm more finely rounded, so it gets the variance that it lacks, both ways.
        steps = pairs.resolution * np.exp(halves)
        noise = spread(np.sqrt((steps.max() - steps) * (steps.max() + steps) / 12))
        if not members.paired:
            noise = noise * np.random.default_rng(0).choice([-1, 1], noise.size)
        values = values * spread(np.exp(halves))
        return np.log(np.maximum([values - noise, values + noise], steps.max() / 4)).reshape(2, -1)

    def step(self, pairs: Pairs, level: Array, effect: float) -> Array | float:
        """The rounding step on the model's scale, at these levels."""
        if not self.needs_equalising(pairs):
            return pairs.resolution
        return pairs.resolution * np.exp(abs(self.theta(effect)) / 2 - level)

    def errors(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return rng.standard_t(4, shape) / math.sqrt(2)


class ExchangeableRatio(Exchangeable):
    name, symbol, contrast_name, is_ratio = "ratio", "ratio", "ratio", True


def _standardised(values: Array, precision: Array) -> Array:
    """Rows less their weighted means, scaled to one variance."""
    return (values - (values @ precision / precision.sum())[:, None]) * np.sqrt(precision)


def _correlation_score(r: Array, n: int) -> Array:
    return _normal_score(r * np.sqrt((n - 2) / (1 - r * r)), n - 2)


def _correlation(one: Array, other: Array) -> Array:
    one, other = (x - x.mean(axis=1, keepdims=True) for x in (one, other))
    size = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
    return np.clip(np.vecdot(one, other) / np.where(size > 0, size, 1), -1 + 1e-16, 1 - 1e-16)


def _normal_score(t: Array, df: int) -> Array:
    """The z with the same tail as Student's t; Wallace's approximation where that underflows."""
    tail = special.stdtr(df, -np.abs(t))
    return np.copysign(np.where(tail > SMALLEST_PVALUE, special.ndtri(tail), np.sqrt(df * np.log1p(t * t / df))), t)


def _shapiro(values: Array, level: Array) -> Array:
    """Each row's normal score of the Shapiro-Wilk p-value, and W. Large samples are dealt into parts by level."""
    from scipy import stats

    parts = math.ceil(values.shape[1] / _SHAPIRO_MOST)
    # The test is slow and the draws differ little, so four of a block stand for all.
    rows, stride = len(values), max(len(values) // 4, 1)
    dealt = (np.take_along_axis(values, np.argsort(level), 1) if parts > 1 else values)[::stride]
    statistic, pvalue = np.array([stats.shapiro(dealt[:, i::parts], axis=1) for i in range(parts)]).swapaxes(0, 1)
    score = special.ndtri(np.clip(pvalue, SMALLEST_PVALUE, 1 - 1e-16)).sum(axis=0) / math.sqrt(parts)
    return np.array([score, statistic.mean(axis=0)]).repeat(stride, axis=1)[:, :rows]


class Measurements(Kind):
    name, outcomes, law, measured = "measurements", "measurements", "normal", True
    models, distribution_free = (Normal(), Lognormal()), (Exchangeable(), ExchangeableRatio())
