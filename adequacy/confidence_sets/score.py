"""The tests made of z-scores: the balance check, and those that assume no law."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from adequacy.balance import BalanceScores, Race
from adequacy.checks import Check, Component
from adequacy.confidence_sets.inverting import Inversion, Test, search
from adequacy.models.sample import Sample
from adequacy.models.times import FamilyModel
from adequacy.numerics.inversion import Evaluation
from adequacy.results import Array, FrozenDict
from adequacy.scores import Scores, own_share


@dataclass(frozen=True)
class ScoreTest(Test):
    """`recipe` is the class of the scores and its arguments after the sample."""

    sample: Sample
    method: str
    recipe: tuple[Any, ...]
    shape: float = 1.0

    @property
    def scores(self) -> Scores:
        return self.sample.once(*self.recipe)

    def evaluate(self, effect: float) -> Evaluation:
        z = (scores := self.scores).sums(effect).z
        return Evaluation(float(z[0]), scores.directions.neg_log_p(z))

    def invert(self, alpha: float) -> Inversion:
        n, scores = len(self.sample.pairs), self.scores
        # Sums of many bounded terms are smooth enough for few nodes, unless the sets are very few.
        return search(self.evaluate, scores.axis, alpha, 3 * n, scores.tolerance, self.shape)

    def components(self, effect: float) -> Mapping[str, Component]:
        return self.scores.directions.components(self.scores.sums(effect).z)

    def check(self, effect: float, best: Inversion | None = None) -> Check:
        return Check(
            self.scores.model.name, effect, self.method, False, FrozenDict(self.components(effect)), self.shape
        )

    def fitted(self, best: Inversion) -> Check:
        """A poor effect inflates the variances, and so can hide the cause, though not the failure."""
        return self.check(self.scores.axis.effect(self.scores.root(1e-2)))

    def neg_log_p(self, effects: Array) -> Array:
        return np.array([max(self.evaluate(effect).parts) for effect in effects])


@dataclass(frozen=True)
class BalanceTest(ScoreTest):
    """`with_ks` brings the KS test into each evaluation, which then takes a sort."""

    with_ks: bool = True

    @classmethod
    def of(cls, sample: Sample, model: FamilyModel, method: str, shape: float) -> "BalanceTest":
        return cls(sample, method, (BalanceScores, model, shape), shape)

    @property
    def scores(self) -> BalanceScores:
        return self.sample.once(*self.recipe)

    @property
    def _ks_share(self) -> float:
        return round(self.scores.ks_share * own_share(self.sample), 9)

    def race(self, effect: float) -> Race:
        return Race.of(self.sample, self.scores.model, effect, self.shape)

    def evaluate(self, effect: float) -> Evaluation:
        found = super().evaluate(effect)
        if not (self.with_ks and self._ks_share):
            return found
        return Evaluation(found.effect_z, [*found.parts, self.race(effect).neg_log_p(self._ks_share)])

    def invert(self, alpha: float) -> Inversion:
        """Each side of the KS distance moves one way with the effect, so it passes between effects at which it does."""
        found = ScoreTest.invert(replace(self, with_ks=False), alpha)
        if not (self._ks_share and found.intervals):
            return found
        axis = found.axis
        ends = np.clip([found.intervals[0][0], found.intervals[-1][1]], axis.effect(-30), axis.effect(30))
        bars = [max(found.neg_log_p, 0), *[-np.log(alpha)] * 2]
        passes = (
            self.race(e).neg_log_p(self._ks_share) <= bar for e, bar in zip([found.effect, *ends], bars, strict=True)
        )
        return found if all(passes) else super().invert(alpha)

    def components(self, effect: float) -> Mapping[str, Component]:
        found = super().components(effect)
        if not (name := Race.name(self.sample, self.scores.model)):
            return found
        return {**found, name: self.race(effect).component(self._ks_share)}
