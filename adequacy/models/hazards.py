"""Distribution-free models for times, in which every set has a hazard curve of its own."""

import numpy as np

from adequacy.models.base import Model
from adequacy.results import Array


class AnyHazard(Model):
    """In simulations the lower hazard is the pair effect times a Weibull hazard."""

    assumes = "each pair has a hazard curve of its own, of any form"
    distribution_free = True

    def hazards(self, mean: Array, effect: float) -> Array:
        """The treated and control hazards with this mean, stacked, for planning."""
        return np.array([mean, mean])

    def stretch(self, effect: float) -> Array:
        """What each arm's times are then multiplied by."""
        return np.ones((2, 1))

    def sample(self, level: Array, effect: float, rng: np.random.Generator) -> Array:
        return self.draw(level, effect, rng, 1.0, np.ones((2, 1)))


def _weibull(rates: Array, shape: float, rng: np.random.Generator) -> Array:
    return (rng.standard_exponential(rates.shape) / rates) ** (1 / shape)


class HazardRatio(AnyHazard):
    name, symbol, contrast_name, is_ratio = "hazard-ratio", "r", "hazard ratio", True
    methods, estimators = ("log-rank",), ("cox",)

    def hazards(self, mean: Array, effect: float) -> Array:
        return np.array([effect * mean, mean]) * 2 / (1 + effect)

    def draw(self, level: Array, effect: float, rng: np.random.Generator, shape: float, exposure: Array) -> Array:
        return _weibull(np.array([[effect], [1]]) / min(effect, 1) * level, shape, rng)


class HazardDifference(AnyHazard):
    name, symbol, contrast_name = "hazard-difference", "δ", "hazard difference"
    methods = estimators = ("lin-ying",)

    def hazards(self, mean: Array, effect: float) -> Array:
        lower = np.maximum(mean - abs(effect) / 2, 0)
        return np.array([lower + max(effect, 0), lower + max(-effect, 0)])

    def draw(self, level: Array, effect: float, rng: np.random.Generator, shape: float, exposure: Array) -> Array:
        times, higher = _weibull(np.array([level, level]), shape, rng), int(effect < 0)
        times[higher] = np.minimum(times[higher], rng.standard_exponential(level.size) / (abs(effect) + 1e-250))
        return times


class TimeRatio(AnyHazard):
    name, symbol, contrast_name, is_ratio = "time-ratio", "ρ", "time ratio", True
    methods = estimators = ("sign",)

    def stretch(self, effect: float) -> Array:
        return np.array([[effect**0.5], [effect**-0.5]])

    def draw(self, level: Array, effect: float, rng: np.random.Generator, shape: float, exposure: Array) -> Array:
        return _weibull(np.array([level, level]), shape, rng) * [[effect], [1]] / max(effect, 1)


MODELS = (HazardRatio(), HazardDifference(), TimeRatio())
