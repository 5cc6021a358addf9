"""The working model, with lognormal pair effects, and the weights it gives the balances. It bears on power only."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from adequacy.balance.clocks import DECAYS
from adequacy.balance.moments import Classes, log_unit
from adequacy.models import boxcox
from adequacy.models.sample import Sample
from adequacy.results import Array

_SETS_FITTED = 300
_LIMITS = 4
_NORMAL, _NORMAL_WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
_CHANCES = np.repeat(_NORMAL_WEIGHTS / _NORMAL_WEIGHTS.sum(), _LIMITS) / _LIMITS
_FIT_NODES = np.linspace(-3.5, 3.5, 15)
# Gauss-Legendre nodes for the quantile of an event time, crowded towards both ends, where log t is steep.
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(10)
_QUANTILES, _QUANTILE_WEIGHTS = (
    (1 + np.sin(np.pi / 2 * _NODES)) / 2,
    _NODE_WEIGHTS * np.cos(np.pi / 2 * _NODES) * np.pi / 4,
)
_SEEN = np.r_[np.ones(_NODES.size), 0]
_IDENTITY = np.eye(DECAYS.size**2).reshape(DECAYS.size, 1, DECAYS.size, -1)


@dataclass(frozen=True, eq=False)
class WorkingModel:
    """The log pair effects' mean and spread, θ, and the logs of each arm's equally likely follow-up times."""

    centre: float
    spread: float
    theta: float
    log_limits: Array


def _subsample(sample: Sample) -> tuple[Array, Array]:
    """Sets spread evenly over the total time of those with events and those without, and how many each stands for."""
    classes, members = sample.once(Classes.of), sample.pairs.members
    used = np.concatenate(classes.sets)
    events = members.total(members.events & classes.clocks.running)[:, used].sum(axis=0)
    times = members.total(classes.clocks.elapsed(1.0))[:, used].sum(axis=0)
    sets, weights = [], []
    for group in (np.flatnonzero(events == 0), np.flatnonzero(events == 1), np.flatnonzero(events > 1)):
        count = min(group.size, _SETS_FITTED)
        picks = ((np.arange(count) + 0.5) * group.size / max(count, 1)).astype(np.intp)
        sets.append(used[group[np.argsort(times[group])[picks]]])
        weights.append(np.full(count, group.size / max(count, 1)))
    return np.concatenate(sets), np.concatenate(weights)


def _observed(sample: Sample, shape: float) -> tuple[Array, Array, Array]:
    """For the subsample: each arm's events and negated total time, the weights, and the log follow-up times."""
    (sets, weights), whole, clocks = sample.once(_subsample), sample.pairs.members, sample.once(Classes.of).clocks
    times = clocks.elapsed(shape) / math.exp(sample.once(log_unit, shape))
    members = replace(whole, values=times, events=whole.events & clocks.running).take(sets)
    each = members.each(weights)
    limits = [_follow_up(members.values[arm], members.events[arm], each[arm]) for arm in members.arms]
    return np.vstack([members.total(members.events), -members.total(members.values)]), weights, np.log(limits)


def _follow_up(times: Array, events: Array, weights: Array) -> Array:
    """Quantiles of the reverse Kaplan-Meier estimate. What it leaves open is beyond every time."""
    order = np.lexsort((~events, times))
    order = order[times[order] > 0]
    weights = weights[order]
    followed = np.cumprod(1 - ~events[order] * weights / np.cumsum(weights[::-1])[::-1])
    index = np.searchsorted(-followed, (np.arange(_LIMITS) + 0.501) / _LIMITS - 1)
    return np.append(times[order], 1e3 * times.max(initial=1))[index]


def _log_rates(level: Array, lam: float, theta: float) -> Array:
    return np.clip(boxcox.log_rates(level, lam, theta), -40, 40)


def working_model(sample: Sample, shape: float, lam: float) -> WorkingModel:
    data, weights, log_limits = sample.once(_observed, shape)
    totals = data @ weights
    crude = np.log((totals[:2] + 0.5) / (0.5 - totals[2:]))
    middle, unit = float(crude.mean()), math.exp(lam * min(crude.mean(), 0))
    weights = weights / (weights.sum() + 1e-300)

    def coefficients(point: Array) -> Array:
        logs = _log_rates(point[0] + point[1] * _FIT_NODES, lam, unit * math.sinh(point[2]) if lam else point[2])
        return np.concatenate([logs, np.exp(logs)])

    def loss(point: Array) -> tuple[float, Array]:
        here = coefficients(point)
        joint = here.T @ data - (_FIT_NODES**2 / 2)[:, None]
        top = joint.max(axis=0)
        joint = np.exp(joint - top)
        total = joint.sum(axis=0)
        expected = (data * (weights / total)) @ joint.T
        by_level, by_effect = (
            (expected * (coefficients(point + step) - here)).sum(axis=0) for step in 1e-6 * np.eye(3)[::2]
        )
        slopes = np.array([by_level.sum(), by_level @ _FIT_NODES, by_effect.sum()]) * 1e6
        return -float(weights @ (np.log(total) + top)), -slopes

    start, bounds = [middle, 1, (crude[0] - crude[1]) / 4], [(middle - 3, middle + 5), (0.5, 2.5), (-6, 6)]
    # Any point gives valid weights, so the best found is used whether or not the search has converged.
    centre, spread, effect = optimize.minimize(
        loss, start, jac=True, bounds=bounds, options={"ftol": 1e-6, "gtol": 1e-3}
    ).x
    return WorkingModel(centre, spread, unit * math.sinh(effect) if lam else effect, log_limits)


def _member_moments(rates: Array, limits: Array) -> tuple[Array, Array]:
    """For each arm and node: the products of a member's N and E, and then their means and their slopes when the log
    hazard moves by 1, log t and (log t)².
    """
    rates, fails = rates[..., None], -np.expm1(-rates * limits)[..., None]
    risk = np.concatenate([-np.log1p(-fails * _QUANTILES), np.minimum(rates * limits[..., None], 40)], axis=-1)
    chances = np.concatenate([fails * _QUANTILE_WEIGHTS, 1 - fails], axis=-1)[..., None, :]
    times = risk / rates
    spent, log = np.expm1(-DECAYS[:, None] * times[..., None, :]), np.log(times)
    features = np.concatenate([(1 + spent) * (DECAYS[:, None] * _SEEN), -spent], axis=-2)
    first = _SEEN - risk
    second = first * log + risk
    scores = np.stack([np.ones_like(log), first, second, second * log + risk * (log - 2)], axis=-1)
    weighted = features * chances
    return weighted @ features.swapaxes(-1, -2), weighted @ scores


def balance_weights(
    working: WorkingModel, lam: float, theta: float, relation: Array, sizes: Array, counts: Array
) -> tuple[Array, Array]:
    """For each class, weights on the products that give the effect, scale, shape and baseline residuals, and
    their variances. The residuals are uncorrelated, with an average variance of 1, under the working model.
    """
    logs = _log_rates(np.repeat(working.centre + working.spread * _NORMAL, _LIMITS), lam, theta)
    squares, slopes = _member_moments(np.exp(logs), np.tile(np.exp(working.log_limits), _NORMAL.size))
    means, k = slopes[..., 0], 2 * DECAYS.size
    lift = (relation[:, None, :, None, None] * _IDENTITY).reshape(k * k, -1)
    # The variance of an arm's sum has a term for each member and one for each two members.
    both = np.stack([squares, means[..., None] * means[..., None, :]], axis=1).reshape(2, 2, -1, k * k)
    crossed = ((both[0] * _CHANCES[:, None]).swapaxes(1, 2)[:, None] @ both[1]).reshape(4, k, k, k, k)
    variances = lift.T @ crossed.swapaxes(2, 3).reshape(4, k * k, k * k) @ lift
    terms = np.array([sizes, sizes * (sizes - 1)])
    variance = np.tensordot((terms[:, None, 0] * terms[:, 1]).reshape(4, -1).T, variances, 1)
    per_effect = _CHANCES * np.exp(-lam * logs[0])
    level = logs.sum(axis=0) if lam == 0 else np.logaddexp(*lam * logs) / lam
    treated = slopes[0][..., [1, 1, 2, 3]] * np.array([per_effect, per_effect * level, _CHANCES, _CHANCES]).T[:, None]
    moved = treated.transpose(2, 1, 0) @ means[1]
    moved[2:] += (means[0].T * _CHANCES) @ slopes[1][..., 2:].transpose(2, 0, 1)
    departures = (moved.reshape(4, -1) @ lift).T * sizes.prod(axis=0)[:, None, None]
    weights, spreads = _orthonormal(variance, departures, counts)
    return lift @ weights, spreads


def _orthonormal(variance: Array, departures: Array, counts: Array) -> tuple[Array, Array]:
    """The columns of V⁻¹D, made orthonormal in order across all classes."""
    scale = np.sqrt(np.abs(variance.diagonal(0, 1, 2)) + 1e-80)[..., None]
    # The balances are nearly collinear, so a ridge keeps the weights from resting on their small differences.
    whiten = np.linalg.inv(np.linalg.cholesky(variance / scale / scale.swapaxes(1, 2) + 1e-4 * np.eye(scale.shape[1])))
    root = np.sqrt((counts + 1e-9) / (counts + 1e-9).sum())[:, None, None]
    basis, triangle = np.linalg.qr((root * (whiten @ (departures / scale))).reshape(-1, 4))
    basis = (basis * np.copysign(1, triangle.diagonal())).reshape(departures.shape) / root
    return whiten.swapaxes(1, 2) @ basis / scale, (basis**2).sum(axis=1)
