"""Measurements and counts whose members are exchangeable once the effect is removed."""

import math

import numpy as np

from adequacy.models.counts import ExchangeableCounts
from adequacy.models.measurements import Exchangeable
from adequacy.models.sample import Sample
from adequacy.numerics import discrete
from adequacy.results import Array
from adequacy.scores import Direction, Scores, Sums, centred

# The deviation, in typical deviations, beyond which a member counts for little more.
_REACH = 2.5


def _directions(model: Exchangeable | ExchangeableCounts) -> list[Direction]:
    subject = f"the {model.contrast_name}"
    return [Direction.effect(model, 0.4), Direction.trend("scale", "scale", 0.6, subject, "the pair's level")]


class SymmetryScores(Scores):
    """The arms' difference in bounded deviations from the set's mean, weighted by functions of that mean."""

    model: Exchangeable

    def __init__(self, sample: Sample, model: Exchangeable) -> None:
        super().__init__(sample, model, _directions(model))
        members, n = sample.pairs.members, len(sample.pairs)
        self._size = members.sizes.sum(axis=0)
        self._weight = members.sizes.prod(axis=0) / self._size
        self._bins = min(max(n // 25, 1), 5)
        level = self._split(self.guess()[0])[0][0]
        self._knots = np.quantile(level, np.linspace(0, 1, 12))
        self._fixed = None
        if members.paired and not model.needs_equalising(sample.pairs):
            self._fixed = self._ranks(level[None])

    def guess(self) -> tuple[float, float]:
        return self.model.estimate(self.sample.pairs)

    def _split(self, effect: float) -> tuple[Array, Array]:
        """Each set's mean, and each member's deviation from it; for pairs, the treated member's only."""
        members, values = self.sample.pairs.members, self.model.aligned(self.sample.pairs, effect)
        totals = members.total(values)
        level = (totals[:, 0] + totals[:, 1]) / self._size
        return level, totals[:, 0] - level if members.paired else values - [members.each(row) for row in level]

    def _ranks(self, level: Array) -> tuple[Array, Array]:
        rank = np.interp(level, self._knots, np.linspace(0, 1, self._knots.size))
        return rank, np.minimum(rank * self._bins, self._bins - 1).astype(np.intp)

    def sums(self, effect: float) -> Sums:
        members, (level, deviation) = self.sample.pairs.members, self._split(effect)
        rank, bins = self._fixed or self._ranks(level)
        roots = np.sqrt(np.abs(deviation))
        roots = roots if members.paired else members.total(roots).sum(axis=1) / self._size
        typical = (np.bincount(bins.ravel(), roots.ravel()) / np.maximum(np.bincount(bins.ravel()), 1)) ** 2
        # A reach of at least a step keeps the bound smooth across the lattice of rounded values.
        reach = np.maximum(_REACH * typical[bins], self.model.step(self.sample.pairs, level, effect) + 1e-150)
        if members.paired:
            rows = deviation / np.hypot(deviation, reach)
            expected = None
        else:
            bounded = deviation / np.hypot(deviation, [members.each(row) for row in reach])
            totals = members.total(bounded)
            rows = totals[:, 0] - members.sizes[0] * totals.sum(axis=1) / self._size
            spread = members.total(bounded**2).sum(axis=1) - totals.sum(axis=1) ** 2 / self._size
            expected = (spread * self._weight / (self._size - 1)).mean(axis=0)  # over the set's permutations
        values = rows[0] if len(rows) == 1 else rows.mean(axis=0)
        trend = rows[0] * rank[0] if len(rows) == 1 else (rows * rank).mean(axis=0)
        return _summed(values, trend, rank.mean(axis=0), expected, self.columns, 1.0)


def _summed(
    values: Array, trend: Array, level: Array, expected: Array | None, columns: Array, number: Array | float
) -> Sums:
    """Sums for the effect, the level and the covariates, over sets that each occur `number` times.

    `trend` is `values` times about `level`. The variance is the observed squares or, if more, the `expected` ones.
    """
    weights = number * (values * values if expected is None else expected)
    middle = float(level @ weights) / (float(weights.sum()) + 1e-300)
    others = centred(columns, weights) if len(columns) else columns[:, : values.size]
    terms = np.vstack([values, trend - middle * values, others * values])
    total, variance = (terms * number).sum(axis=1), np.vecdot(terms * number, terms)
    if expected is not None:
        variance = np.maximum(variance, np.r_[weights.sum(), (level - middle) ** 2 @ weights, others**2 @ weights])
    variance[1] += 1e-18 * variance[0]  # with one level only, the trend is float error
    # Changing the sign of the least term moves the sum by twice this: a correction for continuity.
    margin = np.zeros(total.size)
    margin[0] = np.abs(values[values != 0]).min() if values.any() else 0
    return Sums(total - margin, total + margin, variance)


class ThinningScores(Scores):
    """The arms' difference once Poisson counts are added and thinning has made the members alike.

    Its weight is a sum of powers of the set's total, so the average over the draws has a closed form.
    """

    model: ExchangeableCounts

    def __init__(self, sample: Sample, model: ExchangeableCounts) -> None:
        super().__init__(sample, model, _directions(model))
        self.members, self.number = sample.pairs.members, np.ones(1)
        if self.members.paired and self.members.exposure is None and not len(self.columns):
            treated, control = sample.pairs.outcomes.astype(np.int64)
            _, first, self.number = np.unique(treated << 30 | control, return_index=True, return_counts=True)
            self.members = self.members.take(first)
        self._weight = self.members.sizes.prod(axis=0) / self.members.sizes.sum(axis=0)

    def guess(self) -> tuple[float, float]:
        return self.model.estimate(self.sample.pairs)

    def sums(self, effect: float) -> Sums:
        members, counts = self.members, self.members.values
        expected, added = self.model.removal(members, effect)
        least = np.minimum.reduceat(expected, members.starts.ravel()).reshape(2, -1).min(axis=0)
        kept = members.each(least) / expected
        thinned, extra = kept * counts, kept * added
        extra_total, extra_mean = members.total(extra).sum(axis=0), members.mean(extra)
        largest = float((members.total(thinned).sum(axis=0) + extra_total).max())
        values, trend, weight, level = np.zeros((4, members.n_sets))
        for decay in discrete.decays(largest):
            lost = -math.expm1(-decay)
            tilt = 1 - kept * lost
            chance = decay**self.model.power * np.exp(
                members.total(counts * np.log(tilt)).sum(axis=0) - lost * extra_total
            )
            means = members.mean(thinned / tilt) + extra_mean
            term = chance * (means[0] - means[1])
            values, trend = values + term, trend - math.log(decay) * term
            weight, level = weight + chance, level - math.log(decay) * chance
        # The level is the log of a rate, not of a count.
        trend, level = trend - np.log(least) * values, level / (weight + 1e-300) - np.log(least)
        # One draw's statistic is symmetric. Its square is on average the mean's square plus the draws' variance.
        noise = (members.mean(thinned * (1 - kept) + extra) / members.sizes).sum(axis=0)
        squares = (values**2 + weight**2 * noise) * self._weight**2
        return _summed(values * self._weight, trend * self._weight, level, squares, self.columns, self.number)
