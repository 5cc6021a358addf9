"""The numbers behind the diagnostic plots, reduced to a size that draws quickly at any number of pairs."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from adequacy.checks import Check
from adequacy.models import Model
from adequacy.numerics import kolmogorov
from adequacy.pairs import Pairs
from adequacy.results import Array, Curve

MOST_POINTS = 1500
AGREEMENT = 1.96


@dataclass(frozen=True, eq=False)
class Uniformity:
    """The residuals' distribution function `ecdf` at `u`. It leaves the band exactly when KS rejects at `alpha`."""

    u: Array
    ecdf: Array
    band: float
    alpha: float


@dataclass(frozen=True, eq=False)
class Trend:
    """Normal scores against S: some of the points, a smooth of all, and its simultaneous band around zero."""

    points: Curve
    smooth: Curve
    band: Array


@dataclass(frozen=True, eq=False)
class Agreement:
    """Some of the pairs' differences against their means, with the mean difference and limits of agreement."""

    points: Curve
    lines: Array


def thinned(count: int, most: int = MOST_POINTS) -> Array:
    """Evenly spread positions, including the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def shown_pairs(pairs: Pairs) -> Array:
    """Which pairs to draw: all, or a sample spread evenly over their totals."""
    return np.argsort(pairs.outcomes.sum(axis=0))[thinned(len(pairs))]


def _informative(check: Check, values: Array) -> Array:
    return values if check.used is None else values[:, check.used]


def uniformity(check: Check, confidence_level: float) -> Uniformity:
    residuals = _informative(check, check.residuals)
    u = np.sort(residuals, axis=None)
    gaps = np.arange(1, u.size + 1) / u.size - u
    index = np.union1d(thinned(u.size, 400), [gaps.argmin(), gaps.argmax()])
    alpha = (1 - confidence_level) * (check.components["ks"].share or 1)
    steps = np.column_stack([index, index + 1]).ravel() / u.size
    band = kolmogorov.critical_distance(alpha, residuals.shape[1])
    return Uniformity(np.r_[0, u[index].repeat(2), 1], np.r_[0, steps, 1], band, alpha)


def trend(check: Check, confidence_level: float) -> Trend:
    """The smooth is a polynomial in S's normal scores. It is linear in z, so Scheffé's band applies."""
    scores = special.ndtri(np.clip(_informative(check, check.residuals), 1e-16, 1 - 1e-16))
    levels = _informative(check, check.levels)
    order, n = np.argsort(levels, axis=1), levels.shape[1]
    scores, levels = np.take_along_axis(scores, order, 1), np.take_along_axis(levels, order, 1)
    basis = np.linalg.qr(np.vander(special.ndtri((np.arange(n) + 0.5) / n), 2 if n < 20 else 3))[0]
    grid, shown = np.unique((special.ndtr(np.linspace(-3.3, 3.3, 150)) * n).astype(int)), thinned(n)
    smooth = basis[grid] @ (basis.T @ scores.mean(axis=0))
    band = np.sqrt(special.chdtri(basis.shape[1], 1 - confidence_level) * (basis[grid] ** 2).sum(axis=1))
    return Trend(Curve(levels[0, shown], scores[0, shown]), Curve(np.median(levels[:, grid], axis=0), smooth), band)


def model_curve(pairs: Pairs, model: Model, effect: float, shape: float) -> Curve | None:
    """A pair's treated scale against its control scale. For exponential times these are the means."""
    values = pairs.outcomes
    if not np.isfinite(model.theta(effect) if effect or not model.is_ratio else np.inf):
        return None
    if values.min() < 0:
        control = np.linspace(values.min(), values.max(), 400)
    else:
        control = np.geomspace(values[values > 0].min(), values.max(), 400)
    treated = model.treated_at(control**shape, effect)
    return None if treated is None else Curve(control, treated ** (1 / shape))


def agreement(pairs: Pairs, model: Model) -> Agreement:
    """Bland and Altman's plot on the model's scale. For a ratio, the means are geometric."""
    values = np.log(pairs.outcomes) if model.is_ratio else pairs.outcomes
    differences, shown = values[0] - values[1], shown_pairs(pairs)
    lines = differences.mean() + AGREEMENT * differences.std(ddof=1) * np.array([-1, 0, 1])
    back = np.exp if model.is_ratio else np.asarray
    return Agreement(Curve(back(values.mean(axis=0)[shown]), back(differences[shown])), back(lines))
