"""Yes/no outcomes: a constant odds ratio, risk ratio or risk difference."""

import math
from dataclasses import replace

import numpy as np

from adequacy.errors import InputError, require_number
from adequacy.models.base import MeanModel, Model
from adequacy.models.kinds import Whole
from adequacy.models.shapes import Shape
from adequacy.pairs import Pairs
from adequacy.pairs.members import Members
from adequacy.results import Array


class _Binary(Model):
    kind, assumes = "binary", "given the pair's own risk, its members' outcomes are independent"

    def risks(self, level: Array, effect: float) -> Array:
        """The treated and control risks, given a pair's odds."""
        raise NotImplementedError

    def sample(self, level: Array, effect: float, rng: np.random.Generator) -> Array:
        return (rng.random((2, level.size)) < self.risks(level, effect)).astype(float)

    def imitate(self, pairs: Pairs, effect: float, sets: Array, rng: np.random.Generator) -> Members:
        """Each set's own odds are its share of positives, shrunk halfway to that of all the sets."""
        members = pairs.members
        share = (members.total(members.values).sum(axis=0) / members.sizes.sum(axis=0) + members.values.mean()) / 2
        taken = members.take(sets)
        risks = taken.each(self.risks((share / (1 - share))[sets], effect))
        return replace(taken, values=(rng.random(risks.size) < risks).astype(float))


class OddsRatio(_Binary):
    name, symbol, contrast_name, is_ratio = "odds-ratio", "odds ratio", "odds ratio", True
    methods, estimators = ("hypergeometric",), ("conditional-odds",)

    def risks(self, level: Array, effect: float) -> Array:
        odds = np.array([effect * level, level])
        return odds / (1 + odds)


class _Risk(_Binary, MeanModel):
    methods, estimators = ("means",), ("means",)

    @staticmethod
    def _parts(pairs: Pairs) -> tuple[Array, Array, Array, Array]:
        """Each set's two means, its share of discordant couples, and its weight, which is 1 for a pair."""
        members = pairs.members
        treated, control = members.mean(members.values)
        return treated, control, treated + control - 2 * treated * control, 2 / (1 / members.sizes).sum(axis=0)

    @staticmethod
    def _variances(discordant: Array, implied: Array, weight: Array) -> Array:
        """An effect implies some discordant pairs, however few were seen."""
        return weight * max(discordant, implied, key=lambda share: float(weight @ share))


class RiskRatio(_Risk):
    name, symbol, contrast_name, is_ratio = "risk-ratio", "risk ratio", "risk ratio", True

    def estimate(self, pairs: Pairs) -> tuple[float, float]:
        treated, control, discordant, _ = (float(np.sum(x)) + 0.5 for x in self._parts(pairs))
        return treated / control, math.sqrt(discordant / treated / control)

    def balances(self, pairs: Pairs, effect: float) -> tuple[Array, Array, float]:
        (treated, control, discordant, weight), root = self._parts(pairs), math.sqrt(effect)
        implied = abs(effect - 1) / (effect + 1) * (treated + control)
        step = min(root, 1 / root) * 2
        return weight * (treated / root - control * root), self._variances(discordant, implied, weight), step

    def risks(self, level: Array, effect: float) -> Array:
        return np.array([[effect], [1]]) / max(effect, 1) * level / (1 + level)


class RiskDifference(_Risk):
    name, symbol, contrast_name = "risk-difference", "risk difference", "risk difference"

    def estimate(self, pairs: Pairs) -> tuple[float, float]:
        treated, control, discordant, weight = self._parts(pairs)
        return float(np.average(treated - control, weights=weight)), math.sqrt(weight @ discordant + 1) / weight.sum()

    def balances(self, pairs: Pairs, effect: float) -> tuple[Array, Array, float]:
        treated, control, discordant, weight = self._parts(pairs)
        if abs(effect) > 1:  # impossible, however few the pairs
            return np.full(weight.size, -effect), np.zeros(weight.size), 0.0
        implied = np.full(weight.size, abs(effect))
        variances = np.maximum(self._variances(discordant, implied, weight).mean() - weight.mean() * effect**2, 0)
        return weight * (treated - control - effect), variances * weight / weight.mean(), 2 * (1 - abs(effect))

    def risks(self, level: Array, effect: float) -> Array:
        return np.array([[max(effect, 0)], [max(-effect, 0)]]) + (1 - abs(effect)) * level / (1 + level)

    def require_effect(self, effect: object) -> float:
        return require_number(effect, "A risk difference", -1, 1)

    def contrast(self, effect: float) -> float:
        return min(max(effect, -1.0), 1.0)


class Binary(Whole):
    name, outcomes, models = "binary", "yes/no outcomes", (OddsRatio(), RiskRatio(), RiskDifference())

    def validate(self, pairs: Pairs, shape: object) -> Shape:
        values = pairs.members.values
        pairs.require((values == 0) | (values == 1), "but a binary outcome must be 0/1, yes/no or true/false")
        if values.all() or not values.any():
            raise InputError(f"Every outcome is {values[0]:g}, so the arms cannot be compared.")
        return super().validate(pairs, shape)
