"""Which of a set's members had the events, when each treated member's odds are e^θ times a control's."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial

import numpy as np
from scipy import special

from adequacy.numerics.profile import Profile, axis_at
from adequacy.results import Array
from adequacy.scores import Sums

_FAR = 30.0


class Patterns:
    """The distinct columns of `counts`: treated and control members at risk, then treated and control events.

    Each given column counts `weight` times. `rule` says how several events at once are taken.
    """

    def __init__(self, counts: Array, weight: Array) -> None:
        base = int(counts.max(initial=1)) + 1
        codes = ((counts[0].astype(np.int64) * base + counts[1]) * base + counts[2]) * base + counts[3]
        if base < 16:
            present = np.bincount(codes) > 0
            distinct, self.index = np.flatnonzero(present), (np.cumsum(present) - 1)[codes]
        else:
            distinct, self.index = np.unique(codes, return_inverse=True)
        self.counts, self.weight = np.array(np.unravel_index(distinct, (base,) * 4)), weight
        self.number = self.total(1.0)

    def total(self, values: Array | float) -> Array:
        return np.bincount(self.index, self.weight * values, self.counts.shape[1])

    @property
    def tied(self) -> bool:
        return bool(np.any(self.counts[2] + self.counts[3] > 1))


class Odds:
    """The log-likelihood of the patterns under one rule for ties: a weighted sum of logs of polynomials in e^θ."""

    def __init__(self, patterns: Patterns, rule: str) -> None:
        self.patterns, self.events = patterns, patterns.counts[2]
        terms = [_terms(*pattern, rule) for pattern in patterns.counts.T.tolist()]
        self._owner = np.repeat(np.arange(len(terms)), [len(weights) for weights, _ in terms])
        self._weights = np.concatenate([np.empty(0), *(weights for weights, _ in terms)])
        self._powers = np.arange(max((logs.shape[1] for _, logs in terms), default=1), dtype=float)
        self._logs, row = np.full((self._owner.size, self._powers.size), -np.inf), 0
        for _, logs in terms:
            self._logs[row : (row := row + len(logs)), : logs.shape[1]] = logs

    def moments(self, theta: float) -> tuple[Array, Array]:
        """Each pattern's treated events less their expectation, and their variance."""
        logs = self._logs + theta * self._powers
        chances = np.exp(logs - logs.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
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
        """The best θ, or ±30 if the likelihood rises without end, and its standard error."""
        (n1, n0, d1, d0), number = self.patterns.counts, self.patterns.number
        for_treated, for_control = number @ (d1 * (n0 - d0) / (n1 + n0)), number @ (d0 * (n1 - d1) / (n1 + n0))
        theta = math.log(for_treated / for_control) if for_treated and for_control else 0.0  # Mantel and Haenszel's
        for _ in range(100):
            score, information = (float(number @ values) for values in self.moments(theta))
            if information < 1e-9 or abs(theta) > _FAR - 8:
                return _FAR * float(np.sign(theta)), math.inf
            if abs(score) < 1e-11 * information:
                break
            theta += min(max(score / information, -1), 1)
        return theta, information**-0.5


@lru_cache(maxsize=4096)
def _terms(n1: int, n0: int, d1: int, d0: int, rule: str) -> tuple[Array, Array]:
    """The weights of a pattern's polynomials, and the logs of their coefficients."""
    d = d1 + d0
    if rule == "exact":
        treated = np.arange(min(d, n1) + 1)
        return np.ones(1), (_log_choose(n1, treated) + _log_choose(n0, d - treated))[None]
    if rule == "half":
        # Every order of the tied events is equally likely, so the number of treated gone is hypergeometric.
        one, other = np.indices((d1 + 1, d0 + 1)).reshape(2, -1)[:, :-1]
        weights = np.exp(_log_choose(d1, one) + _log_choose(d0, other) - _log_choose(d, one + other))
    else:
        gone = np.arange(d) / d * (rule == "efron")
        weights, one, other = np.ones(d), gone * d1, gone * d0
    return weights, special.xlogy(1, np.column_stack([n0 - other, n1 - one]))


def _log_choose(n: int, k: Array) -> Array:
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


class WeightedOdds:
    """Sums of the patterns' residuals, each column weighted by its entry in each row of `weights`."""

    def __init__(self, patterns: Patterns, rules: Sequence[str], weights: Array) -> None:
        self.rules = [Odds(patterns, rule) for rule in rules]
        parts = np.maximum(weights, 0), np.minimum(weights, 0), weights**2
        self._positive, self._negative, self._squares = (np.array([patterns.total(w) for w in x]) for x in parts)

    def sums(self, theta: float) -> Sums:
        moments = [odds.moments(theta) for odds in self.rules]
        residuals, variances = moments[0]
        # The observed squares steady a sum that rests on a few unlikely events.
        variance = np.maximum(self._squares @ variances, self._squares @ residuals**2)
        if len(moments) == 1:
            total = self._positive @ residuals + self._negative @ residuals
            return Sums(total, total, variance)
        # The rules bracket the truth within any group of events, so each sign of weight has its own bracket.
        both = np.array([residuals for residuals, _ in moments]).T
        positive, negative = self._positive @ both, self._negative @ both
        return Sums(positive.min(axis=1) + negative.min(axis=1), positive.max(axis=1) + negative.max(axis=1), variance)


def widest(readings: Sequence[Sums]) -> Sums:
    """Sums that span every reading of the data, with a continuity correction of a half for the effect."""
    low, high, variance = readings[0]
    for other in readings[1:]:
        low, high, variance = np.minimum(low, other[0]), np.maximum(high, other[1]), np.maximum(variance, other[2])
    low, high = low.copy(), high.copy()
    low[0] -= 0.5
    high[0] += 0.5
    return Sums(low, high, variance)


def coin_pvalue(patterns: Patterns) -> float | None:
    """The exact two-sided p-value for θ = 0, if every pattern is one treated member against one control."""
    if np.any(patterns.counts[:2] != 1):
        return None
    lead = patterns.counts[2] - patterns.counts[3]
    wins, losses = (round(float(patterns.number @ (lead == side))) for side in (1, -1))
    return min(1.0, 2 * float(special.bdtr(min(wins, losses), wins + losses, 0.5)))


def spanning_profile(readings: Sequence[Odds], note: str, *, wald: bool, power: int = 1) -> Profile:
    """The first reading's estimate of θ/`power`, with an interval that spans those of all the readings."""
    theta, se = readings[0].peak
    drop = partial(_least_drop, [(odds, odds.loglik(odds.peak[0])) for odds in readings], wald, power)
    return Profile(
        drop, axis_at(theta / power, se / power, _FAR / power), readings[0].loglik(theta), se / power, note, flat=True
    )


def _least_drop(readings: Sequence[tuple[Odds, float]], wald: bool, power: int, scaled: float) -> float:
    theta, peaks = scaled * power, [odds.peak[0] for odds, _ in readings]
    if min(peaks) <= theta <= max(peaks):
        return 0.0
    drops = []
    for odds, top in readings:
        (estimate, se), fall = odds.peak, top - odds.loglik(theta)
        if not wald:
            drops.append(2 * fall)
        elif math.isfinite(se):
            drops.append(((theta - estimate) / se) ** 2)
        else:  # with every event in one arm, the likelihood is the exact chance of that
            drops.append(float(special.ndtri_exp(min(-fall, -math.log(2)))) ** 2)
    return min(drops)
