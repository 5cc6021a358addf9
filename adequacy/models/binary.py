"""Yes/no outcomes: a constant odds ratio, risk ratio or risk difference."""

import numpy as np

from adequacy.errors import InputError, require_number
from adequacy.models.base import Model, raised
from adequacy.models.kinds import Whole
from adequacy.models.population import Population
from adequacy.models.shapes import Shape
from adequacy.pairs import Pairs
from adequacy.results import Array

_NOT_RISKS = "the risks in a case-control study are not those of the disease"


class _Binary(Model):
    """In simulations the pair effect is an odds."""

    kind = "binary"
    assumes = "given the set's own risk, its members' outcomes are independent"
    has_law = False

    def draw(self, population: Population, effect: float, rng: np.random.Generator) -> Array:
        risks = self.member_levels(population, effect)
        return (rng.random(risks.size) < risks) * 1.0

    def fitted_levels(self, pairs: Pairs, effect: float, sets: Array, rng: np.random.Generator) -> Population:
        """Each set's own odds are its share of positives, shrunk halfway to that of all the sets."""
        members = pairs.members
        share = (members.set_mean(members.values) + members.values.mean()) / 2
        return Population(members.take(sets), (share / (1 - share))[sets])


class OddsRatio(_Binary):
    name = "odds-ratio"
    symbol = contrast_name = "odds ratio"
    is_ratio = True
    methods = ("hypergeometric",)
    estimators = ("conditional-odds",)

    def levels(self, level: Array, effect: float) -> Array:
        odds = np.array([effect * level, level])
        return odds / (1 + odds)


class _Risk(_Binary):
    methods = estimators = ("means",)

    def obstacle(self, pairs: Pairs) -> str | None:
        return _NOT_RISKS if pairs.origin.case_control else None


class RiskRatio(_Risk):
    name = "risk-ratio"
    symbol = contrast_name = "risk ratio"
    is_ratio = True
    lam = 0.0

    def levels(self, level: Array, effect: float) -> Array:
        return np.multiply.outer([effect, 1], level / (1 + level)) / max(effect, 1)


class RiskDifference(_Risk):
    name = "risk-difference"
    symbol = contrast_name = "risk difference"
    lam = 1.0

    def levels(self, level: Array, effect: float) -> Array:
        return raised((1 - abs(effect)) * level / (1 + level), effect)

    def require_effect(self, effect: object) -> float:
        return require_number(effect, "A risk difference", -1, 1)

    def contrast(self, effect: float) -> float:
        return min(max(effect, -1.0), 1.0)


class Binary(Whole):
    name = "binary"
    outcomes = "yes/no outcomes"
    level = "risk"
    models = (OddsRatio(), RiskRatio(), RiskDifference())
    opening = ("odds-ratio", "risk-difference")

    def validate(self, pairs: Pairs, shape: object) -> Shape:
        values = pairs.members.values
        pairs.require(
            (values == 0) | (values == 1),
            "but a binary outcome must be 0/1, yes/no or true/false. For two other levels, say which counts as yes "
            "with event_value= (--event-value)",
        )
        if values.all() or not values.any():
            raise InputError(f"Every outcome is {values[0]:g}, so the arms cannot be compared.")
        return super().validate(pairs, shape)
