"""Distribution-free models for times, in which every set has a hazard curve of its own."""

import numpy as np

from adequacy.models.base import Model, raised
from adequacy.models.population import Population
from adequacy.pairs import Pairs
from adequacy.results import Array

COMPETING = "with competing events, a time to this one need not exist"


class _AnyHazard(Model):
    """In simulations the lower hazard is the pair effect times the baseline."""

    assumes = "each set has a hazard curve of its own, of any form"
    has_law = False

    def stretch(self, effect: float) -> Array:
        """What each arm's times are multiplied by."""
        return np.ones((2, 1))

    def draw(self, population: Population, effect: float, rng: np.random.Generator) -> Array:
        """Each member has an exponential amount of hazard to use up, one piece of the baseline after another."""
        members = population.members
        baseline = population.baseline
        stretch = members.by_arm(self.stretch(effect))
        entry = 0 if members.entry is None else members.entry / stretch
        left = rng.standard_exponential(stretch.size)
        times = np.full(left.size, np.inf)
        for start, end, height in zip(baseline.edges, [*baseline.edges[1:], np.inf], baseline.heights, strict=True):
            rates = np.maximum(self.member_levels(population, effect, height), 1e-40)
            begun = np.clip(entry, start, end)
            times = np.where(np.isinf(times) & (left < rates * (end - begun)), begun + left / rates, times)
            left = left - rates * (end - begun)
        return times * stretch


class HazardRatio(_AnyHazard):
    name = "hazard-ratio"
    symbol = "r"
    contrast_name = "hazard ratio"
    is_ratio = True
    lam = 0.0
    methods = ("log-rank",)
    estimators = ("cox",)

    def levels(self, level: Array, effect: float) -> Array:
        return np.array([effect * level, level]) / min(effect, 1)


class HazardDifference(_AnyHazard):
    name = "hazard-difference"
    symbol = "δ"
    contrast_name = "hazard difference"
    lam = 1.0
    methods = estimators = ("lin-ying",)

    def levels(self, level: Array, effect: float) -> Array:
        return raised(level, effect)


class TimeRatio(_AnyHazard):
    name = "time-ratio"
    symbol = "ρ"
    contrast_name = "time ratio"
    is_ratio = True
    methods = estimators = ("sign",)

    def obstacle(self, pairs: Pairs) -> str | None:
        return None if pairs.members.cause is None else COMPETING

    def levels(self, level: Array, effect: float) -> Array:
        return np.array([level, level])

    def stretch(self, effect: float) -> Array:
        return np.array([[effect], [1]]) / max(effect, 1)


MODELS: tuple[Model, ...] = (HazardRatio(), HazardDifference(), TimeRatio())
