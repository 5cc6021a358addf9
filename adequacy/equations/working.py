"""The working model, with lognormal pair effects, and the weights it gives the balances. It bears on power only."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from adequacy.equations.clocks import DECAYS, Clocks
from adequacy.models import boxcox
from adequacy.models.follow_up import follow_up_quantiles
from adequacy.models.times import FamilyModel
from adequacy.results import Array

_SETS_FITTED = 200
_LIMITS = 4
# The candidates for the mean and spread of the log pair effects, and their chances on a grid.
_GRID = np.linspace(-7, 9, 33)
_CENTRES, _SPREADS = (each.ravel() for each in np.meshgrid(np.linspace(-2, 4, 13), [0.5, 0.8, 1.2, 1.7, 2.4]))
_PRIORS = np.exp(-(((_GRID - _CENTRES[:, None]) / _SPREADS[:, None]) ** 2) / 2) / _SPREADS[:, None]
_NORMAL, _NORMAL_WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
_CHANCES = np.repeat(_NORMAL_WEIGHTS / _NORMAL_WEIGHTS.sum(), _LIMITS) / _LIMITS
# Gauss-Legendre nodes for the quantile of an event time, crowded towards both ends, where log t is steep.
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(10)
_QUANTILES = (1 + np.sin(np.pi / 2 * _NODES)) / 2
_QUANTILE_WEIGHTS = _NODE_WEIGHTS * np.cos(np.pi / 2 * _NODES) * np.pi / 4
_SEEN = np.r_[np.ones(_NODES.size), 0]
_IDENTITY = np.eye(DECAYS.size**2).reshape(DECAYS.size, 1, DECAYS.size, -1)


def lift(relation: Array) -> Array:
    """Shape (products, balances): each balance's coefficients on the products of the arms' features."""
    return (relation[:, None, :, None, None] * _IDENTITY).reshape(4 * DECAYS.size**2, -1)


@dataclass(frozen=True, eq=False)
class Weights:
    """`balances` has a column for each of the effect, scale, shape and baseline, which are uncorrelated with variance 1
    under the working model. `moments` has the second moments there of a pair's products.
    """

    balances: Array
    moments: Array


class WorkingModel:
    """Fitted to a few sets, at this Weibull shape. `unit` is a typical time on the clocks."""

    def __init__(self, clocks: Clocks, shape: float) -> None:
        whole = clocks.sample.pairs.members
        times = clocks.elapsed(shape)
        seen = times[clocks.events & (times > 0)]
        self.shape = shape
        self.unit = float(np.exp(np.log(seen).mean())) if seen.size else 1.0
        whole = replace(whole, values=times / self.unit, events=clocks.events)
        used = np.flatnonzero(whole.total(clocks.running).all(axis=0))
        self.n_sets = used.size
        sets, self._weights = _spread_out(
            used, whole.set_total(whole.events)[used], whole.set_total(whole.values)[used]
        )
        self._members = whole.take(sets)

    @cached_property
    def _data(self) -> Array:
        """Each arm's events, and then its time negated."""
        members = self._members
        return np.vstack([members.total(members.events), -members.total(members.values)])

    @cached_property
    def _limits(self) -> Array:
        """Each arm's equally likely lengths of follow-up."""
        members = self._members
        weights = members.each(self._weights)
        shares = (np.arange(_LIMITS) + 0.501) / _LIMITS
        beyond = 1e3 * members.values.max(initial=1)
        by_arm = (follow_up_quantiles(members.values[a], members.events[a], weights[a], shares) for a in members.arms)
        return np.minimum(list(by_arm), beyond)

    def _log_rates(self, lam: float, theta: float) -> Array:
        """The arms' log rates at the quadrature's nodes, under the candidates' average by likelihood."""
        totals = self._data @ self._weights
        middle = np.log((totals[:2] + 0.5) / (0.5 - totals[2:])).mean()
        logs = np.clip(boxcox.log_rates(middle + _GRID, lam, theta), -40, 40)
        kernel = np.concatenate([logs, np.exp(logs)]).T @ self._data
        loglik = np.log(_PRIORS @ np.exp(kernel - kernel.max(axis=0)) + 1e-200) @ self._weights
        posterior = np.exp((loglik - loglik.max()) * min(1, _SETS_FITTED / max(self.n_sets, 1)))
        centre, spread = np.array([_CENTRES, _SPREADS]) @ posterior / posterior.sum()
        return np.clip(boxcox.log_rates(np.repeat(middle + centre + spread * _NORMAL, _LIMITS), lam, theta), -40, 40)

    def weights(self, model: FamilyModel, theta: float) -> Weights:
        """The columns of V⁻¹D, for the balances' variance V and their slopes D under four small departures."""
        lam = model.lam
        logs = self._log_rates(lam, theta)
        squares, slopes = _member_moments(np.exp(logs), np.tile(self._limits, _NORMAL.size))
        means = slopes[..., 0]
        size = 2 * DECAYS.size
        crossed = (squares[0].reshape(-1, size**2).T * _CHANCES) @ squares[1].reshape(-1, size**2)
        moments = crossed.reshape((size,) * 4).swapaxes(1, 2).reshape(size**2, size**2)
        per_effect = _CHANCES * np.exp(-lam * logs[0])
        level = logs.sum(axis=0) if lam == 0 else np.logaddexp(*lam * logs) / lam
        departures = np.array([per_effect, per_effect * level, _CHANCES, _CHANCES])
        moved = (slopes[0][..., [1, 1, 2, 3]] * departures.T[:, None]).transpose(2, 1, 0) @ means[1]
        moved[2:] += (means[0].T * _CHANCES) @ slopes[1][..., 2:].transpose(2, 0, 1)
        balances = lift(model.relation(theta))
        return Weights(_orthonormal(balances.T @ moments @ balances, (moved.reshape(4, -1) @ balances).T), moments)


def _spread_out(sets: Array, events: Array, times: Array) -> tuple[Array, Array]:
    """Sets spread evenly over the total times of those with 0, 1 and more events, and how many each stands for."""
    if sets.size <= 3 * _SETS_FITTED:
        return sets, np.ones(sets.size)
    chosen = []
    weights = []
    for group in (np.flatnonzero(np.minimum(events, 2) == count) for count in range(3)):
        count = min(group.size, _SETS_FITTED)
        picks = ((np.arange(count) + 0.5) * group.size / max(count, 1)).astype(np.intp)
        chosen.append(sets[group[np.argsort(times[group])[picks]]])
        weights.append(np.full(count, group.size / max(count, 1)))
    return np.concatenate(chosen), np.concatenate(weights)


def _member_moments(rates: Array, limits: Array) -> tuple[Array, Array]:
    """For each arm and node: the products of a member's N and E, and then their means and their slopes when the log
    hazard moves by 1, log t and (log t)².
    """
    reach = (rates * limits)[..., None]
    fails = -np.expm1(-reach)
    risk = np.concatenate([-np.log1p(-fails * _QUANTILES), np.minimum(reach, 40)], axis=-1)
    chances = np.concatenate([fails * _QUANTILE_WEIGHTS, 1 - fails], axis=-1)[..., None, :]
    times = risk / rates[..., None]
    spent = np.expm1(-DECAYS[:, None] * times[..., None, :])
    log = np.log(times)
    features = np.concatenate([(1 + spent) * (DECAYS[:, None] * _SEEN), -spent], axis=-2)
    first = _SEEN - risk
    second = first * log + risk
    scores = np.stack([np.ones_like(log), first, second, second * log + risk * (log - 2)], axis=-1)
    weighted = features * chances
    return weighted @ features.swapaxes(-1, -2), weighted @ scores


def _orthonormal(variance: Array, departures: Array) -> Array:
    """The columns of V⁻¹D, made orthonormal in order."""
    scale = np.sqrt(np.abs(variance.diagonal()) + 1e-80)[:, None]
    # The balances are nearly collinear, so a ridge keeps the weights from resting on their small differences.
    whiten = np.linalg.inv(np.linalg.cholesky(variance / scale / scale.T + 1e-4 * np.eye(scale.size)))
    basis, triangle = np.linalg.qr(whiten @ (departures / scale))
    return whiten.T @ (basis * np.copysign(1, triangle.diagonal())) / scale
