"""Likelihoods for the multiplicative model with a few nuisance parameters: gamma pair effects, a free shape."""

import math
from abc import ABC, abstractmethod
from functools import cached_property, partial

import numpy as np
from scipy import special
lazy from statsmodels.tools.numdiff import approx_fprime

from adequacy.models.shapes import Shape, log_shape_bounds, rough_theta, starting_shape, time_unit
from adequacy.numerics import search
from adequacy.numerics.profile import Profile, axis_at
from adequacy.pairs import Pairs
from adequacy.results import Array, Interval


class _Smooth(ABC):
    """The parameters are θ, any others, and last the log shape, which is held fixed unless it is free."""

    others: tuple[Interval, ...] = ()

    def __init__(self, pairs: Pairs, shape: Shape) -> None:
        self.unit = time_unit(pairs)
        times = pairs.recording.midpoints().reshape(2, -1)
        self.logs = np.log(np.maximum(times / self.unit, 1e-200))
        self.free = np.array([True] * (1 + len(self.others)) + [shape == "free"])
        self.bounds = np.array([(-30, 30), *self.others, log_shape_bounds(pairs)]).T
        log_shape = math.log(starting_shape(pairs) if shape == "free" else shape)
        self.start = np.array([rough_theta(pairs), *[0.0] * len(self.others), log_shape])

    @abstractmethod
    def loglik(self, parameters: Array) -> float: ...

    @abstractmethod
    def scores(self, parameters: Array) -> Array:
        """The gradient of each pair's log-likelihood, shape (parameters, pairs)."""

    def climb(self, start: Array, free: Array, information: Array, tolerance: float) -> Array:
        def full(values: Array) -> Array:
            parameters = start.copy()
            parameters[free] = values
            return parameters

        found = search.climb(
            lambda values: self.loglik(full(values)),
            lambda values: self.scores(full(values))[free].sum(axis=1),
            start[free],
            information[np.ix_(free, free)] + 0.1 * np.eye(free.sum()),
            self.bounds[:, free],
            tolerance,
        )
        return full(found)

    def products(self, parameters: Array) -> Array:
        """The sum of the scores' outer products."""
        scores = self.scores(parameters)
        return scores @ scores.T


class Peak:
    """A likelihood's maximum, from which its profiles start."""

    def __init__(self, likelihood: _Smooth) -> None:
        self.likelihood = likelihood
        self.best = likelihood.climb(likelihood.start, likelihood.free, likelihood.products(likelihood.start), 1e-11)
        self.loglik = likelihood.loglik(self.best)
        self.products = likelihood.products(self.best)
        hessian = approx_fprime(self.best, lambda values: likelihood.scores(values).sum(axis=1), 1e-5, centered=True)
        free = np.ix_(likelihood.free, likelihood.free)
        # A parameter at its bound, such as pair effects with no spread, leaves a flat direction.
        values, vectors = np.linalg.eigh(-hessian[free])
        self.covariance = np.zeros_like(hessian)
        self.covariance[free] = vectors / np.maximum(np.abs(values), 1e-6) @ vectors.T

    def profile(self, note: str) -> Profile:
        se = math.sqrt(self.covariance[0, 0])
        return Profile(
            partial(self.drop, 0),
            axis_at(self.best[0], se),
            self.loglik,
            se,
            note,
            tolerance=1e-4,
            shape=math.exp(self.best[-1]),
            shape_ends=self.shape_ends if self.likelihood.free[-1] else None,
        )

    @property
    def sandwich_se(self) -> float:
        return math.sqrt(max(self.covariance[0] @ self.products @ self.covariance[0], 0))

    def drop(self, index: int, value: float) -> float:
        likelihood = self.likelihood
        slopes = self.covariance[index] / self.covariance[index, index]
        start = np.clip(self.best + np.clip(slopes * (value - self.best[index]), -1, 1), *likelihood.bounds)
        start[index] = value
        free = likelihood.free.copy()
        free[index] = False
        return 2 * (self.loglik - likelihood.loglik(likelihood.climb(start, free, self.products, 1e-5)))

    def shape_ends(self, confidence_level: float) -> Interval:
        most = special.chdtri(1, 1 - confidence_level)
        step = min(2 * math.sqrt(self.covariance[-1, -1]), 1)
        low, high = (
            math.exp(search.crossing(lambda x: self.drop(-1, x) - most, self.best[-1], step, limit, 1e-4))
            for limit in self.likelihood.bounds[:, -1]
        )
        return low, high


class MarginalLikelihood(_Smooth):
    """Z = T/C, for which ψ²Z^k is the odds of a uniform, whatever the pair effect."""

    @cached_property
    def _log_z(self) -> Array:
        return self.logs[0] - self.logs[1]

    def _logits(self, parameters: Array) -> tuple[Array, Array]:
        scaled = math.exp(parameters[1]) * self._log_z
        return 2 * parameters[0] + scaled, scaled

    def loglik(self, parameters: Array) -> float:
        size = np.abs(self._logits(parameters)[0])
        return float(np.sum(parameters[1] - self._log_z - size - 2 * np.log1p(np.exp(-size))))

    def at_stated_shape(self, theta: float) -> float:
        return self.loglik(np.array([theta, self.start[1]]))

    def scores(self, parameters: Array) -> Array:
        logits, scaled = self._logits(parameters)
        slope = -np.tanh(logits / 2)
        return np.array([2 * slope, 1 + slope * scaled])


class GammaLikelihood(_Smooth):
    """Gamma pair effects, by the log of their shape α and the log of their mean α/β."""

    others = ((-12.0, 16.0), (-60.0, 60.0))

    def __init__(self, pairs: Pairs, shape: Shape) -> None:
        super().__init__(pairs, shape)
        treated, control = pairs.events.astype(float)
        self._excess = treated - control
        self._count = treated + control
        self._both = treated * control
        self._event_logs = (self.logs * pairs.events).sum(axis=0)
        self._totals = np.sum([self._excess, self._count, self._both, self._event_logs], axis=1)

    def _exposures(self, parameters: Array) -> Array:
        theta, _, log_mean, log_shape = parameters
        logs = math.exp(log_shape) * self.logs + [[log_mean + theta], [log_mean - theta]]
        return np.exp(np.minimum(logs, 600, out=logs), out=logs)  # a trial step can go far astray

    def loglik(self, parameters: Array) -> float:
        theta, log_alpha, log_mean, log_shape = parameters
        alpha = math.exp(log_alpha)
        excess, events, both, logs = self._totals
        fixed = excess * theta + events * (log_mean + log_shape - math.log(self.unit)) + both * math.log1p(1 / alpha)
        exposure = self._exposures(parameters).sum(axis=0)
        return float(fixed + math.expm1(log_shape) * logs - (alpha + self._count) @ np.log1p(exposure / alpha))

    def scores(self, parameters: Array) -> Array:
        alpha, shape = np.exp(parameters[1::2])
        treated, control = self._exposures(parameters)
        total = treated + control
        frailty = (alpha + self._count) / (alpha + total)  # the pair effect's posterior mean, relative to the prior's
        return np.array(
            [
                self._excess - frailty * (treated - control),
                frailty * total - alpha * np.log1p(total / alpha) - self._both / (alpha + 1),
                self._count - frailty * total,
                self._count + shape * (self._event_logs - frailty * (treated * self.logs[0] + control * self.logs[1])),
            ]
        )

    def nuisance(self, parameters: Array) -> dict[str, float]:
        alpha, mean, shape = np.exp(parameters[1:]).tolist()
        return {"alpha": alpha, "beta": alpha / mean * self.unit**shape}
