"""The effect over time, over the pair's level and over each covariate. On a model's own scale it is flat."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from adequacy.analysis import levels
from adequacy.analysis.run import Analysis
from adequacy.confidence_sets import ModelSet
from adequacy.models import Model
from adequacy.models.sample import Sample
from adequacy.results import Array
from adequacy.scores import covariate_columns
from adequacy.signs import risk

_LEAST_SETS = 10
_MOST_GROUPS = 6


@dataclass(frozen=True, eq=False)
class Series:
    """A model's contrast at each of `at`, with pointwise intervals. NaN marks a group with no estimate.

    `constant` is the estimate from all the data under the model of `part`, if that was fitted.
    """

    model: Model
    at: Array
    contrast: Array
    low: Array
    high: Array
    shape: float = 1.0
    part: ModelSet | None = None
    constant: float | None = None


@dataclass(frozen=True, eq=False)
class Change:
    """One series for each scale, ratios first. `over` is "time", "level", "rate" or "covariate".

    "rate" is the level of exponential times: its points weight the same pairs differently, and so are correlated.
    `name` is unique in an analysis, and `labels` name a covariate's groups.
    """

    name: str
    over: str
    series: tuple[Series, ...]
    labels: tuple[str, ...] = ()


def changes(result: Analysis) -> tuple[Change, ...]:
    sample = result.confidence_set.sample
    found = [*_over_time(result, sample), *_over_rate(result, sample), *_over_level(result, sample)]
    found += _over_covariates(result, sample)
    return tuple(change for change in found if any(np.sum(~np.isnan(s.contrast)) > 1 for s in change.series))


def _scales(models: Sequence[Model]) -> list[Model]:
    """The first ratio and the first difference."""
    return [model for ratio in (True, False) for model in [m for m in models if m.is_ratio == ratio][:1]]


def _series(result: Analysis, model: Model, at: Any, rows: Any, shape: float = 1.0) -> Series:
    """The flat line is the model's own or, if that was not asked for, that of one which implies it."""
    fits = [fit for fit in result.fits.values() if fit.model.name == model.name]
    fits += [f for f in result.fits.values() if f.model.without_law == model.name and (model.is_ratio or f.shape == 1)]
    contrast, low, high = np.array(rows, float).reshape(-1, 3).T
    part, constant = (result[fits[0].model.name], fits[0].contrast) if fits else (None, None)
    return Series(model, np.asarray(at, float), contrast, low, high, shape, part, constant)


def _quantile(confidence_level: float, df: float = math.inf) -> float:
    tail = (1 + confidence_level) / 2
    return float(special.ndtri(tail) if math.isinf(df) else special.stdtrit(df, tail))


def _ratio(treated: float, control: float, variance: float, z: float) -> tuple[float, float, float]:
    """The r with (treated − r·control)² ≤ z²·r·variance. For pairs' first failures it is Wilson's interval."""
    if not (treated > 0 or control > 0):
        return math.nan, math.nan, math.nan
    middle = treated * control + z * z * variance / 2
    reach = middle + math.sqrt(max(middle**2 - (treated * control) ** 2, 0))
    low = treated**2 / reach if reach else math.nan
    return (treated / control, low, reach / control**2) if control > 0 else (math.inf, low, math.inf)


def _quotient(total: float, weight: float, variance: float, z: float) -> tuple[float, float, float]:
    if not weight > 0:
        return math.nan, math.nan, math.nan
    margin = z * math.sqrt(variance)
    return total / weight, (total - margin) / weight, (total + margin) / weight


def _over_time(result: Analysis, sample: Sample) -> Iterator[Change]:
    """Mantel and Haenszel's ratio and Lin and Ying's difference, in the pieces that the checks use."""
    if not sample.kind.timed or not (failures := sample.once(risk.readings)[0]).times.size:
        return
    hazard, z = sample.once(risk.hazard_of, covariate_columns), _quantile(result.confidence_level)
    times, pieces, count = failures.times, hazard.piece(failures.times), hazard.base.size
    times = (sample.cell_end(times - 1) + sample.cell_end(times)) / 2 if sample.cells else times
    at = [np.median(times[pieces == k]) if np.any(pieces == k) else math.nan for k in range(count)]
    # Members that fail together share one event.
    share, residuals = 1 / failures.together().sum(axis=0), failures.residuals
    terms = np.maximum(residuals, 0), np.maximum(-residuals, 0), failures.variances
    totals = np.column_stack([np.bincount(pieces, share * term, count) for term in terms])
    ratios = [_ratio(treated, control, variance, z) for treated, control, variance in totals]
    scales = zip(
        _scales(sample.kind.distribution_free), (ratios, _differences(sample, hazard, failures, z)), strict=True
    )
    yield Change("time", "time", tuple(_series(result, model, at, rows) for model, rows in scales))


def _differences(sample: Sample, hazard: risk.Hazard, failures: risk.Failures, z: float) -> Array:
    if sample.cells and not sample.cell_numbers.all():
        # The lowest cell's width depends on the rounding, so every clock starts after it.
        entry = np.zeros(failures.exit.size) if failures.entry is None else np.maximum(failures.entry, 0)
        failures = risk.Failures(failures.members, entry, failures.exit)
    times, residuals = failures.times, failures.residuals
    widths = hazard.clock(times) - hazard.clock(times - 1) if sample.cells else np.zeros(times.size)
    # Half of an event's cell is not at risk.
    exposure = hazard.exposure_of(failures) - hazard.table(failures, np.abs(residuals) * widths / 2)
    # Sets count as they do in the estimate, or the points could all lie to one side of it.
    weights = 1 / hazard.relative
    signed, squares = (hazard.table(failures, residuals**k) @ weights**k for k in (1, 2))
    rows = np.array([_quotient(*sums, z) for sums in zip(signed, exposure @ weights, squares, strict=True)])
    rows[squares == 0] = math.nan
    # In cells of width h, a difference δ shows as (2/h)·tanh(δh/2).
    total, events = (hazard.table(failures, widths**k).sum(axis=1, keepdims=True) for k in (1, 0))
    half = np.clip(rows * total / np.maximum(events, 1) / 2, -0.999, 0.999) + 1e-300
    return rows * (np.arctanh(half) / half)


def _over_rate(result: Analysis, sample: Sample) -> Iterator[Change]:
    """The roots of the diagonal balances. They assume the law, so they are not given once it has failed."""
    fits = [fit for fit in result.fits.values() if fit.model.lam is not None]
    if not (sample.kind.timed and fits) or result.findings.law_failed or len(sample.pairs) < _LEAST_SETS:
        return
    shape = max(fits, key=lambda fit: result[fit.model.name].pvalue or 0).shape
    series = []
    for model in _scales(sample.kind.models):
        own = result.fits[model.name].shape if model.name in result.fits else shape
        found = sample.once(levels.diagonal, own)
        rows = _rate_contrasts(found, model.is_ratio, _quantile(result.confidence_level, len(sample.pairs) - 1))
        series.append(_series(result, model, found.levels, rows, own))
    yield Change("level", "rate", tuple(series))


def _rate_contrasts(found: levels.Diagonal, is_ratio: bool, z: float) -> Array:
    _, treated, control, exposure = found.sums.T
    zero, one = np.zeros(treated.size), np.ones(treated.size)
    if not is_ratio:
        variances = found.variances(np.column_stack([zero, one, -one, (control - treated) / exposure]))
        rows = [_quotient(*sums, z) for sums in zip(treated - control, exposure, variances, strict=True)]
        return np.array(rows) / found.unit
    ratio = np.divide(treated, control, out=one.copy(), where=treated * control > 0)
    variances = found.variances(np.column_stack([zero, one, -ratio, zero])) / ratio
    return np.array([_ratio(*sums, z) for sums in zip(treated, control, variances, strict=True)])


def _over_level(result: Analysis, sample: Sample) -> Iterator[Change]:
    if not (sample.kind.measured or sample.kind.counted) or len(sample.pairs) < _LEAST_SETS:
        return
    groups, series = _measured_groups if sample.kind.measured else _counted_groups, []
    for model in _scales(sample.kind.distribution_free):
        if not model.obstacle(sample.pairs):
            found = list(groups(sample, model, result.confidence_level))
            series.append(_series(result, model, [at for at, _ in found], [row for _, row in found]))
    yield Change("level", "level", tuple(series))


def _cuts(level: Array) -> Array:
    """Upper ends for groups of about one size. Equal levels stay together."""
    count = min(round(level.size ** (1 / 3)), _MOST_GROUPS)
    cuts = np.unique(np.quantile(level, np.arange(1, count) / count, method="inverted_cdf"))
    return cuts[cuts < level.max()]


def _mean(terms: Array, weights: Array, confidence_level: float, least: float = 0.0) -> tuple[float, float, float]:
    """Σ terms / Σ weights with a sandwich error, whose variance is at least `least`."""
    n, total = int(np.count_nonzero(weights)), weights.sum()
    if n < 2:
        return math.nan, math.nan, math.nan
    variance = np.sum((terms - terms.sum() / total * weights) ** 2) * n / (n - 1)
    return _quotient(terms.sum(), total, max(variance, least), _quantile(confidence_level, n - 1))


def _measured_groups(sample: Sample, model: Any, confidence_level: float) -> Iterator[tuple[float, Any]]:
    """The level is the set's mean once the effect is removed, to which each member contributes alike."""
    members, theta = sample.pairs.members, model.theta(model.estimate(sample.pairs)[0])
    means, size = members.mean(model.transform(members.values)), members.sizes.sum(axis=0)
    level = ((means + np.array([[-theta], [theta]]) / 2) * members.sizes).sum(axis=0) / size
    weight, cuts = members.sizes.prod(axis=0) / size, _cuts(level)
    # Float error must not part equal levels.
    terms, group = weight * (means[0] - means[1]), np.searchsorted(cuts + 1e-12 * np.abs(means).max(), level)
    for chosen in (group == k for k in np.unique(group)):
        row = _mean(terms[chosen], weight[chosen], confidence_level)
        with np.errstate(over="ignore"):
            restored = model.restore(np.array([np.median(level[chosen]), *row]))
        yield restored[0], restored[1:]


def _counted_groups(sample: Sample, model: Any, confidence_level: float) -> Iterator[tuple[float, Any]]:
    """Members are thinned to one expected count, and grouped by their total N.

    A Poisson count X has E[X·g(N − 1)] = mean·E[g(N)]. So for a difference, the counts go to the group of N − 1 and
    their exposure to that of N; otherwise low totals would force small differences.
    """
    members, effect = sample.pairs.members, model.estimate(sample.pairs)[0]
    expected, size = model.removal(members, effect)[0], members.sizes.sum(axis=0)
    least = np.minimum.reduceat(expected, members.starts.ravel()).reshape(2, -1).min(axis=0)
    kept = np.random.default_rng(sample.seed).binomial(members.values.astype(np.int64), members.each(least) / expected)
    total, weight = members.total(kept).sum(axis=0), members.sizes.prod(axis=0) / size
    (treated, control), level, poisson = weight * members.mean(kept), total / size / least, weight * total / size
    cuts = _cuts(level)
    group, before = np.searchsorted(cuts, level), np.searchsorted(cuts, (total - 1) / size / least)
    for k in np.unique(group):
        own, counted = group == k, before == k
        if model.is_ratio:
            row: Any = effect * np.array(_count_ratio(treated[own], control[own], poisson[own], confidence_level))
        else:
            row = _mean((treated - control) * counted, weight * least * own, confidence_level, poisson @ counted)
        yield float(level[own].mean()), row


def _count_ratio(treated: Array, control: Array, poisson: Array, confidence_level: float) -> tuple[float, float, float]:
    n, sums = treated.size, (float(treated.sum()), float(control.sum()))
    ratio = sums[0] / sums[1] if all(sums) else 1.0
    sandwich = np.sum((treated - ratio * control) ** 2) / ratio * n / max(n - 1, 1)
    return _ratio(*sums, max(sandwich, poisson.sum()), _quantile(confidence_level, max(n - 1, 1)))


def _over_covariates(result: Analysis, sample: Sample) -> Iterator[Change]:
    fitted = [part for part in result.sets[-1] if part.name in result.fits]
    models = _scales([part.model for part in fitted])
    # A third scale joins them if the verdict rests on it, or if covariates are all that tells the models apart.
    wanted = result.findings.leading[:1] if sample.kind.distribution_free else [part.name for part in fitted]
    models += [part.model for part in fitted if part.name in wanted and part.model not in models]
    for name, groups in result.by_covariate.items():
        series = []
        for model in models:
            estimates = [group.estimates.get(model.name) for group in groups]
            rows = [(e.contrast, *e.interval) if e else (math.nan,) * 3 for e in estimates]
            series.append(_series(result, model, range(len(groups)), rows, result.fits[model.name].shape))
        unique = name + " (covariate)" * (name in ("time", "level"))
        yield Change(unique, "covariate", tuple(series), tuple(group.label for group in groups))
