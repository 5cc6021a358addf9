"""The numbers behind the diagnostic plots, reduced to a size that draws quickly at any number of pairs."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from adequacy.analysis.agreement import Limits, limits_of_agreement
from adequacy.analysis.changes import balances
from adequacy.analysis.fits import Fit
from adequacy.analysis.run import Analysis
from adequacy.confidence_sets import ConfidenceSet, ModelSet
from adequacy.confidence_sets.root import race
from adequacy.errors import InputError
from adequacy.models import Model
from adequacy.models.checks import Check
from adequacy.models.times import FamilyModel
from adequacy.numerics import kolmogorov
from adequacy.results import TINY, Array, Curve
from adequacy.sufficiency.race import Race

MOST_POINTS = 1500


@dataclass(frozen=True, eq=False)
class Uniformity:
    """The estimated chance `ecdf` that a residual is at most `u`, and the half-width of its band at each `u`.

    It leaves the band when KS rejects at `alpha`. `raced` says that it is wins over decided.
    """

    u: Array
    ecdf: Array
    band: Array
    alpha: float
    raced: bool = False


@dataclass(frozen=True, eq=False)
class Trend:
    """Residuals against the level, with a simultaneous band around zero for `smooth`.

    From normal scores, `points` has some of them and `smooth` is a fit to all. From balances there are no points.
    """

    points: Curve | None
    smooth: Curve
    band: Array


@dataclass(frozen=True, eq=False)
class Agreement:
    """Some of the pairs' differences against their means, with the mean difference and limits of agreement."""

    points: Curve
    mean: float
    limits: Limits


@dataclass(frozen=True, eq=False)
class Scatter:
    """Some of the sets' treated and control values, with shape (2, shown): means in larger sets, rates if exposed."""

    values: Array
    events: Array


def thinned(count: int, most: int = MOST_POINTS) -> Array:
    """Evenly spread positions, including the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _shown(values: Array) -> Array:
    """Which pairs to draw: all, or a sample spread evenly over their totals."""
    return np.argsort(values.sum(axis=0))[thinned(values.shape[1])]


def _is_conditional(part: ModelSet) -> bool:
    return bool(part.method and part.method.exact)


def has_uniformity(part: ModelSet) -> bool:
    return bool(part.best and "ks" in part.best.components)


def has_trend(part: ModelSet) -> bool:
    return bool(part.best) and (_is_conditional(part) or isinstance(part.model, FamilyModel))


def _pooled(check: Check) -> tuple[Array, Array]:
    """U and S of the pairs that carry information."""
    pooled = check.pooled
    assert pooled
    used = slice(None) if pooled.used is None else pooled.used
    return pooled.uniform[:, used], pooled.level[:, used]


def uniformity(found: ConfidenceSet, part: ModelSet) -> Uniformity:
    """For a part that `has_uniformity`."""
    check = part.best
    assert check
    alpha = (1 - part.confidence_level) * (check.components["ks"].share or 1)
    if not _is_conditional(part) and (raced := race(found.plan.problem, part.model, check.effect, check.shape)):
        return _raced(raced, alpha)
    residuals = _pooled(check)[0]
    u = np.sort(residuals, axis=None)
    gaps = np.arange(1, u.size + 1) / u.size - u
    index = np.union1d(thinned(u.size, 400), [gaps.argmin(), gaps.argmax()])
    steps = np.r_[0, np.column_stack([index, index + 1]).ravel() / u.size, 1]
    band = np.full(steps.size, kolmogorov.critical_distance(alpha, residuals.shape[1]))
    return Uniformity(np.r_[0, u[index].repeat(2), 1], steps, band, alpha)


def _raced(race: Race, alpha: float) -> Uniformity:
    z = race.z
    count = race.u.size
    extremes = [z.argmin() % count, z.argmax() % count] if count else []
    index = np.union1d(thinned(count, 400), extremes).astype(int)
    u = race.u[index].repeat(2)
    wins = race.wins[:, index].T.ravel()
    decided = race.decided[:, index].T.ravel()
    u, wins, decided = (values[decided > 0] for values in (u, wins, decided))
    return Uniformity(u, wins / decided, special.kolmogi(alpha) / np.sqrt(decided), alpha, raced=True)


def trend(found: ConfidenceSet, part: ModelSet) -> Trend:
    """For a part that `has_trend`."""
    assert part.best
    if _is_conditional(part):
        return _smoothed(*_pooled(part.best), part.confidence_level)
    # Each decay's z-score is positive where a higher contrast fits, and the band is Bonferroni's.
    model = part.model
    assert isinstance(model, FamilyModel)
    solutions = balances(found.plan.problem, model, part.best.shape)
    z = math.copysign(1, model.lam) * np.array([each.z(model.theta(part.best.effect)) for each in solutions.values()])
    band = -special.ndtri((1 - part.confidence_level) / 2 / max(z.size, 1))
    return Trend(None, Curve(np.array(list(solutions)), z), np.full(z.size, band))


def _smoothed(uniform: Array, level: Array, confidence_level: float) -> Trend:
    """The smooth is a polynomial in S's normal scores. It is linear in z, so Scheffé's band applies."""
    draws, n = level.shape
    basis = np.linalg.qr(np.vander(special.ndtri((np.arange(n) + 0.5) / n), 2 if n < 20 else 3))[0]
    grid = np.unique((special.ndtr(np.linspace(-3.3, 3.3, 150)) * n).astype(int))
    shown = thinned(n)
    mean = np.zeros(n)
    places = []
    points = []
    for row, values in zip(uniform, level, strict=True):
        order = np.argsort(values)
        scores = special.ndtri(np.clip(row[order], 1e-16, 1 - 1e-16))
        mean += scores / draws
        places.append(values[order[grid]])
        points.append(Curve(values[order[shown]], scores[shown]))
    band = np.sqrt(special.chdtri(basis.shape[1], 1 - confidence_level) * (basis[grid] ** 2).sum(axis=1))
    return Trend(points[0], Curve(np.median(places, axis=0), basis[grid] @ (basis.T @ mean)), band)


def in_contrasts(curve: Curve, model: Model) -> Curve:
    """A function of the effect, as one of the contrast."""
    x = np.array([model.contrast(effect) for effect in curve.x.tolist()])
    order = np.argsort(x)
    # Around an unbounded estimate a curve runs further than an axis can.
    order = order[np.isfinite(x[order]) & (np.abs(np.log(curve.x[order] + TINY)) < 40 if model.is_ratio else True)]
    return Curve(x[order], curve.y[order])


def likelihood_curves(result: Analysis, model: str) -> dict[str, tuple[Curve, bool]]:
    """Each estimator's log-likelihood against the contrast, and whether it is consistent."""
    fits = result.likelihoods(model)
    return {name: (in_contrasts(fit.curve, fit.model), fit.consistent) for name, fit in fits.items()}


def scatter_obstacle(found: ConfidenceSet) -> str | None:
    kind = found.sample.kind
    if "pairs" not in kind.plots:
        return f"{kind.outcomes.capitalize()} make no scatter plot. See plots.forest."
    if "survival" in kind.plots and not found.pairs.members.paired:
        return "Times in matched sets make no scatter plot of pairs. See plots.survival."
    return None


def scatter(found: ConfidenceSet) -> Scatter:
    if obstacle := scatter_obstacle(found):
        raise InputError(obstacle)
    members = found.pairs.members
    values = members.total(members.values) / members.exposures
    shown = _shown(values)
    return Scatter(values[:, shown], members.total(members.events)[:, shown] > 0)


def model_curve(shown: Scatter, fit: Fit) -> Curve | None:
    """A pair's treated scale against its control scale. For exponential times these are the means."""
    values = shown.values
    model = fit.model
    # After delayed entry, the recorded times are not on that scale.
    if not fit.finite or "entry" in fit.pairs.design:
        return None
    if values.min() < 0 or not values.any():
        control = np.linspace(values.min(), values.max(), 400)
    else:
        control = np.geomspace(values[values > 0].min(), values.max(), 400)
    unit = fit.reference_time or 1.0
    treated = model.treated_at(unit * (control / unit) ** fit.shape, fit.effect)
    return None if treated is None else Curve(control, unit * (treated / unit) ** (1 / fit.shape))


def agreement_obstacle(found: ConfidenceSet) -> str | None:
    if "bland_altman" not in found.sample.kind.plots:
        return "A Bland-Altman plot is for kind='measurements'."
    return None if found.pairs.members.paired else "A Bland-Altman plot is for 1:1 pairs, not larger sets."


def agreement(found: ConfidenceSet, part: ModelSet) -> Agreement:
    """Bland and Altman's plot on the model's scale. For a ratio, the means are geometric."""
    if obstacle := agreement_obstacle(found):
        raise InputError(obstacle)
    pairs = found.pairs
    if part.model.is_ratio and pairs.outcomes.min() <= 0:
        raise InputError(f"A Bland-Altman plot of ratios, as for {part.name!r}, needs positive values.")
    values = np.log(pairs.outcomes) if part.model.is_ratio else pairs.outcomes
    differences = values[0] - values[1]
    shown = _shown(pairs.outcomes)
    back = np.exp if part.model.is_ratio else np.asarray
    return Agreement(
        Curve(back(values.mean(axis=0)[shown]), back(differences[shown])),
        float(back(differences.mean())),
        limits_of_agreement(pairs, part.model, part.confidence_level),
    )
