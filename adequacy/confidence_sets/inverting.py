"""What every method gives: a test at any effect, which the confidence set inverts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from adequacy.models.checks import Check
from adequacy.numerics.search import Axis
from adequacy.results import Array, Interval


@dataclass(frozen=True)
class Inversion:
    """One model's compatible effects. `best` makes the check at the most compatible.

    The conditional test also gives −log p there, by which roundings and shapes are compared.
    """

    intervals: tuple[Interval, ...]
    best: Callable[[], Check]
    axis: Axis
    shape_interval: Interval | None = None
    neg_log_p: float = math.nan


class Test(ABC):
    @abstractmethod
    def invert(self, alpha: float) -> Inversion: ...

    @abstractmethod
    def check(self, effect: float) -> Check: ...

    def neg_log_p(self, effects: Array) -> Array:
        """−log p at each effect. A test that searches need not cap p at 1."""
        return -np.log([self.check(effect).pvalue for effect in effects.tolist()])
