"""The one solver: the estimate, the effect's z-score and each question's, from any equations.

See methods.md, "One set of equations". A `Root` is for one reading of the recorded values, and a `Solution` for all.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy import special

from adequacy.equations.base import Equations, Terms
from adequacy.equations.newton import UnsolvableError, find_root, profiled
from adequacy.equations.sandwich import Sandwich
from adequacy.numerics import search
from adequacy.numerics.tails import normal_score
from adequacy.pairs import Pairs
from adequacy.results import Array, Interval

# With a smaller standard error the sums are linear across the interval, so Wald's is the same and far quicker.
_LINEAR_WITHIN = 0.025


@dataclass(frozen=True, eq=False)
class Examination:
    """At the root: the standard errors, the questions' z-scores, and how the parameters move with the effect."""

    se: Array
    scores: Array
    path: Array


class Root:
    """The root of one reading's equations. The effect is infinite if its sum never changes sign.

    If none is `found`, the parameters are the first guess, and no effect is rejected.
    """

    def __init__(self, equations: Equations, pairs: Pairs, start: Array | None) -> None:
        self.equations = equations
        self._independent = pairs.links is None
        self._sandwich = equations.sandwich or Sandwich(pairs, equations.start.size)
        root = find_root(equations, equations.start if start is None else start, pairs.adjusters.labels)
        self.found = root is not None
        self.parameters = equations.start if root is None else root
        self.finite = self.found and math.isfinite(self.parameters[0])
        self._examined: Examination | None = None
        self._intervals: dict[float, Interval] = {}

    @property
    def _by_information(self) -> bool:
        return self.equations.statistic == "information" and self._independent

    @property
    def df(self) -> float:
        return math.inf if self._by_information else self._sandwich_df

    @cached_property
    def _sandwich_df(self) -> float:
        """With links it depends on their correlation, which is estimated as Imbens and Kolesár (2016) advise."""
        sandwich = self._sandwich
        if self._independent or not self.finite:
            return sandwich.df()
        terms = self.equations.estimating(self.parameters)
        return sandwich.df(sandwich.correlation(sandwich.by_set(terms.values[0], terms.sets)))

    def examine(self, *, asking: bool = False) -> Examination:
        """The questions are put only if `asking`. With no finite root none can be, and their scores are NaN."""
        asked = len(self.equations.questions) if asking else 0
        if self._examined is None or self._examined.scores.size < asked:
            size = self.parameters.size
            self._examined = Examination(np.full(size, np.inf), np.full(asked, np.nan), np.zeros(size))
            if self.finite:
                with suppress(np.linalg.LinAlgError):
                    self._examined = self._examine(self._terms_at_root(asked))
        return self._examined

    def scores(self) -> Array:
        """Shape (witnesses, questions). Only the first question differs between the witnesses."""
        asked = len(self.equations.questions)
        found = self.examine(asking=True).scores
        scores = np.tile(found[:asked], (1 + found.size - asked, 1))
        scores[1:, :1] = found[asked:, None]
        return scores

    def _terms_at_root(self, asked: int) -> Terms:
        terms = self.equations.terms(self.parameters, asked) if asked else self.equations.estimating(self.parameters)
        if not self.equations.stride:
            return terms
        covariance = terms.expected() if terms.expected else None
        terms = replace(terms, expected=None if covariance is None else covariance.copy)  # which frees its rows
        # A sum of jumps has no derivative, so its slope is taken across the interval.
        reach = 10 * self.equations.stride
        ends = np.clip(self.interval(0.95), self.parameters[0] - reach, self.parameters[0] + reach)
        jumps = self._by_set(ends[1], asked)
        jumps -= self._by_set(ends[0], asked)
        slopes = terms.slopes.copy()
        slopes[:, 0] = jumps.sum(axis=1) / max(ends[1] - ends[0], 1e-9)
        # The jumps between the truth and the root are noise. On average that is a fifth of the way across.
        noise = terms.noise + np.vecdot(jumps, jumps)[self.parameters.size :] / 5
        return replace(terms, slopes=slopes, noise=noise)

    def _by_set(self, effect: float, asked: int) -> Array:
        terms = self.equations.terms(np.r_[effect, self.parameters[1:]], asked)
        return np.array([self._sandwich.by_set(row, terms.sets) for row in terms.values], float)

    def _examine(self, terms: Terms) -> Examination:
        """Each row of `directions` combines the sums: a parameter's influence, or a question less its projection."""
        size = self.parameters.size
        inverse = np.linalg.inv(-terms.slopes[:size])
        directions = np.eye(len(terms.values))
        directions[:size, :size] = inverse
        directions[size:, :size] = terms.slopes[size:] @ inverse
        expected = self._expected(terms, directions)
        combined = [self._sandwich.by_set(row, terms.sets) for row in directions @ terms.values]
        if self._by_information:
            variances = inverse.diagonal()
        else:
            variances = np.maximum([self._sandwich.around_mean(row) for row in combined[:size]], expected[:size])
        observed = np.array([self._sandwich.squares(row) for row in combined[size:]])
        spread = np.sqrt(np.maximum(observed, expected[size:]) + terms.noise)
        totals = np.array([row.sum() for row in combined[size:]])
        # Measurements with no error at all fit perfectly. Otherwise no spread means no information.
        perfect = self.equations.statistic == "wald" and not combined[0].any()
        scores = np.divide(totals, spread, out=np.full(spread.size, 0.0 if perfect else np.nan), where=spread > 0)
        if self.equations.uneven or not self._independent:
            scores = normal_score(scores, self.df)
        # Data without error have a standard error of zero, which the search cannot step by.
        se = np.maximum(np.sqrt(np.abs(variances)), 1e-13 * (1 + np.abs(self.parameters)))
        return Examination(se, scores, inverse[:, 0] / (inverse[0, 0] or 1.0))

    @staticmethod
    def _expected(terms: Terms, directions: Array) -> Array:
        """Each combination's variance under the model, or 0 where that gives none."""
        variances = np.zeros(len(directions))
        if terms.expected:
            covariance = terms.expected()
            known = directions[: len(covariance), : len(covariance)]
            variances[: len(known)] = np.vecdot(known @ covariance, known)
        return variances

    @cached_property
    def _by_estimate(self) -> bool:
        if self.equations.stride or self.equations.sparse or math.isinf(se := self.examine().se[0]):
            return False
        return self._by_information or self.equations.statistic == "wald" or se < _LINEAR_WITHIN

    def z(self, effect: float) -> float:
        """The normal score of this effect, positive if a higher one fits. The interval and p-value both rest on it."""
        if not self.found:
            return 0.0
        if self._independent and (own := self.equations.own_z(effect)) is not None:
            return own
        return self._wald_z(effect) if self._by_estimate else self._score(effect)

    def _wald_z(self, effect: float) -> float:
        if not self.finite:
            return 0.0
        return float(normal_score((self.parameters[0] - effect) / self.examine().se[0], self.df))

    def _score(self, effect: float) -> float:
        """The effect's sum with the other parameters fitted, by the sandwich or the model, whichever is milder."""
        start = self.parameters.copy()
        if self.finite and start.size > 1 and not self.equations.stride:
            start += np.clip(self.examine().path * (effect - start[0]), -1, 1)
        start[0] = effect
        attempt = profiled(self.equations, start, 0.02)
        if not attempt.converged:  # the sum then says nothing about the effect
            return self._wald_z(effect) if self.equations.wald_stands_in else 0.0
        terms = attempt.terms
        direction = attempt.efficient
        values = self._sandwich.by_set(direction @ terms.values, terms.sets)
        total = float(values.sum())
        size = abs(total)
        if not self.finite and total:  # every term has one sign, so the sum is far from continuous
            size = max(size - np.abs(values[values != 0]).min(), 0)
        observed = self._sandwich.around_mean(values)
        expected = self._expected(terms, direction[None])[0]
        by_sandwich = float(normal_score(size / math.sqrt(observed), self._sandwich_df)) if observed > 0 else 1e3
        if self.equations.statistic == "wald" and self.finite:
            by_sandwich = abs(self._wald_z(effect))
        by_model = size / math.sqrt(expected) if expected > 0 else 1e3
        return math.copysign(min(by_sandwich, by_model), total) if size else 0.0

    def wald(self, confidence_level: float) -> Array:
        """Shape (2, parameters)."""
        reach = special.stdtrit(self.df, (1 + confidence_level) / 2) * self.examine().se
        return (self.parameters if self.finite else 0) + np.array([-reach, reach])

    def interval(self, confidence_level: float) -> Interval:
        """The effects around the root whose z-scores are small."""
        if confidence_level not in self._intervals:
            self._intervals[confidence_level] = self._interval(confidence_level)
        return self._intervals[confidence_level]

    def _interval(self, confidence_level: float) -> Interval:
        equations = self.equations
        if not self.found:
            return -math.inf, math.inf
        if self._by_estimate and not (self._independent and equations.own_z(0.0) is not None):
            low, high = self.wald(confidence_level)[:, 0].tolist()
            return low, high
        most = float(special.ndtri((1 + confidence_level) / 2))
        z = cache(self.z)
        estimate = float(self.parameters[0])
        if self.finite and not equations.stride and math.isfinite(se := self.examine().se[0]):
            step = 1.02 * most * min(se, 1 + abs(estimate))
        else:
            step = most * (equations.stride or 0.5)
        within = step * (5e-3 if equations.stride else 1e-5)

        inside = estimate if self.finite else float(equations.start[0])

        def end(side: float) -> float:
            """Where z, which falls, passes −side·most. With no finite root that can be on either side of the start."""
            if side * estimate == math.inf:
                return estimate
            way = side if self.finite else math.copysign(1, z(inside) + side * most)
            limit = way * equations.limit
            return search.crossing(lambda x: -way * (z(x) + side * most), inside, step, limit, within=within)

        return end(-1), end(1)

    def confirms(self, rising: bool) -> float:
        """The z-score of a trend with the set's own level that no difference in the arms' noise could cause."""
        values = self.equations.confirms(self.parameters, rising)
        if values is None:
            return math.inf
        return float(values.sum() / math.sqrt(self._sandwich.squares(values) or 1.0))


def nearest_zero(scores: Array) -> Array:
    """Down each column, the z-score nearest to zero within their range."""
    return np.maximum(scores.min(axis=0), 0) + np.minimum(scores.max(axis=0), 0)


class Solution:
    """The roots under every reading. The first gives the estimate; intervals span all, and none is rejected alone."""

    def __init__(self, readings: Sequence[Equations], pairs: Pairs, start: Array | None = None) -> None:
        self._readings = readings
        self._pairs = pairs
        self.first = Root(readings[0], pairs, start)
        self.equations = readings[0]

    @cached_property
    def roots(self) -> list[Root]:
        start = self.first.parameters if self.first.finite else None
        roots = [self.first]
        for equations in self._readings[1:]:
            with suppress(UnsolvableError):  # a reading that leaves too little to adjust by is no guide
                roots.append(Root(equations, self._pairs, start))
        return roots

    @property
    def theta(self) -> float:
        """The estimate of the model's θ."""
        return float(self.first.parameters[0] * self.equations.unit)

    @property
    def se(self) -> float:
        return float(self.first.examine().se[0] * self.equations.unit)

    @property
    def shape(self) -> float:
        return self.equations.shape_at(self.first.parameters)

    def shape_interval(self, confidence_level: float) -> Interval:
        low, high = map(self.equations.shape_at, self.wald_intervals(confidence_level))
        return low, high

    def z(self, theta: float) -> float:
        effect = min(max(theta / self.equations.unit, -self.equations.limit), self.equations.limit)
        return float(nearest_zero(np.array([root.z(effect) for root in self.roots])))

    def interval(self, confidence_level: float) -> Interval:
        ends = np.array([root.interval(confidence_level) for root in self.roots]) * self.equations.unit
        return float(ends.min()), float(ends.max())

    def wald_intervals(self, confidence_level: float) -> Array:
        """Shape (2, parameters): the ends for each parameter, across the readings."""
        ends = np.array([root.wald(confidence_level) for root in self.roots])
        return np.array([ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)])

    def scores(self) -> Array:
        """The questions' z-scores. NaN marks one that could not be asked."""
        return nearest_zero(self.all_scores)

    @cached_property
    def all_scores(self) -> Array:
        """A row for each reading and witness, and a column for each question."""
        return np.vstack([root.scores() for root in self.roots])
