"""Checks on the arms' means, for outcomes that say nothing about a set's own level: only covariates can refute them."""

import math

import numpy as np

from adequacy.models.base import MeanModel, Model
from adequacy.models.sample import Sample
from adequacy.scores import Direction, Scores, Sums, centred
from adequacy.signs.odds import Odds, Patterns, WeightedOdds, coin_pvalue, widest


class MeanScores(Scores):
    """Sums of the model's balance of the two arms' means."""

    model: MeanModel

    def __init__(self, sample: Sample, model: MeanModel) -> None:
        super().__init__(sample, model, [Direction.effect(model, 1.0)])

    def guess(self) -> tuple[float, float]:
        return self.model.estimate(self.sample.pairs)

    def sums(self, effect: float) -> Sums:
        values, expected, step = self.model.balances(self.sample.pairs, effect)
        weights = np.vstack([np.ones(values.size), centred(self.columns, expected)])
        total, margin = weights @ values, np.zeros(len(weights))
        margin[0] = step / 2
        weights *= weights
        return Sums(total - margin, total + margin, np.maximum(weights @ values**2, weights @ expected))


def positives_of(sample: Sample) -> tuple[np.ndarray, Patterns]:
    """The sets in which some members are positive and some are not, and their patterns."""
    members = sample.pairs.members
    positives = members.total(members.values).astype(np.int32)
    sets = np.flatnonzero(positives.any(axis=0) & (positives < members.sizes).any(axis=0))
    return sets, Patterns(np.vstack([members.sizes[:, sets], positives[:, sets]]), np.ones(sets.size))


class OddsRatioScores(Scores):
    """Given a set's number of positives, the treated count is noncentral hypergeometric."""

    def __init__(self, sample: Sample, model: Model) -> None:
        super().__init__(sample, model, [Direction.effect(model, 1.0)])
        sets, self.patterns = sample.once(positives_of)
        weights = np.vstack([np.ones(sets.size), centred(self.columns[:, sets], np.ones(sets.size))])
        self._weighted = WeightedOdds(self.patterns, ["exact"], weights)

    @property
    def odds(self) -> Odds:
        return self._weighted.rules[0]

    def guess(self) -> tuple[float, float]:
        theta, se = self.odds.peak
        return math.exp(min(max(theta, -4), 4)), min(se, 1)

    def sums(self, effect: float) -> Sums:
        return widest([self._weighted.sums(math.log(effect))])

    def no_effect_pvalue(self) -> float:
        exact = coin_pvalue(self.patterns)
        return super().no_effect_pvalue() if exact is None else exact
