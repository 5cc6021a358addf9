"""Which of a set's members had the events, when each treated member's odds are e^θ times a control's."""

import math
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from adequacy.numerics import discrete
from adequacy.results import Array

# This stands for an infinite θ.
FAR = 30.0


class Patterns:
    """The distinct rows by their treated and control members `at_risk` and `events`, each of shape (2, rows)."""

    def __init__(self, at_risk: Array, events: Array) -> None:
        shape = (int(at_risk.max(initial=1)) + 1,) * 4
        codes = np.ravel_multi_index(tuple(np.vstack([at_risk, events]).astype(np.intp)), shape)
        distinct, self.index = discrete.distinct(codes)
        self.counts = np.array(np.unravel_index(distinct, shape))
        self.number = np.bincount(self.index, minlength=distinct.size)

    @property
    def tied(self) -> bool:
        return bool(np.any(self.counts[2] + self.counts[3] > 1))


class Odds:
    """The log-likelihood of the patterns under one rule for ties: a weighted sum of logs of polynomials in e^θ."""

    def __init__(self, patterns: Patterns, rule: str) -> None:
        self.patterns = patterns
        self.events = patterns.counts[2]
        terms = [_terms(*pattern, rule) for pattern in patterns.counts.T.tolist()]
        self._owner = np.repeat(np.arange(len(terms)), [len(weights) for weights, _ in terms])
        self._weights = np.concatenate([np.empty(0), *(weights for weights, _ in terms)])
        self._powers = np.arange(max((logs.shape[1] for _, logs in terms), default=1), dtype=float)
        self._logs = np.full((self._owner.size, self._powers.size), -np.inf)
        for owner, (_, logs) in enumerate(terms):
            self._logs[self._owner == owner, : logs.shape[1]] = logs

    def _chances(self, theta: float) -> Array:
        logs = self._logs + theta * self._powers
        chances = np.exp(logs - logs.max(axis=1, keepdims=True))
        return chances / chances.sum(axis=1, keepdims=True)

    def moments(self, theta: float) -> tuple[Array, Array]:
        """Each pattern's treated events less their expectation, and their variance."""
        chances = self._chances(theta)
        mean = chances @ self._powers
        variance = np.vecdot(chances, (self._powers - mean[:, None]) ** 2)
        return self.events - self._by_pattern(mean), self._by_pattern(variance)

    def _by_pattern(self, values: Array) -> Array:
        return np.bincount(self._owner, self._weights * values, self.events.size)

    def loglik(self, theta: float) -> float:
        sums = np.logaddexp.reduce(self._logs + theta * self._powers, axis=1)
        return float(self.patterns.number @ (self.events * theta - self._by_pattern(sums)))

    @cached_property
    def peak(self) -> tuple[float, float]:
        """The best θ, or ±`FAR` if the likelihood rises without end, and its standard error."""
        n1, n0, d1, d0 = self.patterns.counts
        number = self.patterns.number
        for_treated = number @ (d1 * (n0 - d0) / (n1 + n0))
        for_control = number @ (d0 * (n1 - d1) / (n1 + n0))
        theta = math.log(for_treated / for_control) if for_treated and for_control else 0.0  # Mantel and Haenszel's
        for _ in range(100):
            score, information = (float(number @ values) for values in self.moments(theta))
            if information < 1e-9 or abs(theta) > FAR - 8:
                return FAR * float(np.sign(theta)), math.inf
            if abs(score) < 1e-11 * information:
                break
            theta += min(max(score / information, -1), 1)
        return theta, information**-0.5

    @cached_property
    def _around_observed(self) -> Array:
        """At the exact rule's peak: the chance of k more treated events than were seen, at k modulo the size."""
        theta, se = self.peak
        size = 2 * (self._powers.size + math.ceil(15 / se) + 20)
        chances = np.zeros((self.events.size, size))
        np.put_along_axis(chances, self._powers.astype(int) - self.events[:, None], self._chances(theta), axis=1)
        return np.fft.irfft(np.prod(np.fft.rfft(chances) ** self.patterns.number[:, None], axis=0), size)

    def exact_z(self, theta: float) -> float:
        """The normal score of the exact tail at θ. Tilting the law at the peak keeps far tails precise."""
        peak = self.peak[0]
        side = 1 if theta < peak else -1
        beyond = np.arange(self._around_observed.size // 2)
        tail = self._around_observed[side * beyond] @ np.exp(-abs(theta - peak) * beyond)
        log_tail = math.log(tail) + self.loglik(theta) - self.top
        return -side * float(special.ndtri_exp(min(log_tail, -math.log(2))))

    @cached_property
    def top(self) -> float:
        return self.loglik(self.peak[0])


@lru_cache(maxsize=4096)
def _terms(n1: int, n0: int, d1: int, d0: int, rule: str) -> tuple[Array, Array]:
    """The weights of a pattern's polynomials, and the logs of their coefficients."""
    d = d1 + d0
    if rule == "exact":
        treated = np.arange(min(d, n1) + 1)
        return np.ones(1), (_log_choose(n1, treated) + _log_choose(n0, d - treated))[None]
    if rule == "half":
        # Every order of the tied events is equally likely, so the number of treated gone is hypergeometric.
        one, other = np.indices((d1 + 1, d0 + 1), float).reshape(2, -1)[:, :-1]
        weights = np.exp(_log_choose(d1, one) + _log_choose(d0, other) - _log_choose(d, one + other))
    else:
        weights = np.ones(d)
        one, other = np.outer([d1, d0], np.arange(d) / d if rule == "efron" else np.zeros(d))
    return weights, special.xlogy(1, np.column_stack([n0 - other, n1 - one]))


def _log_choose(n: int, k: Array) -> Array:
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
