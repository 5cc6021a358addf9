"""What every method gives: a test at any effect, which the confidence set inverts."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from adequacy.models.checks import Check
from adequacy.numerics.search import Axis
from adequacy.results import Array, Interval


@dataclass(frozen=True)
class Inversion:
    """One model's compatible effects, and its most compatible effect with −log p there."""

    intervals: tuple[Interval, ...]
    effect: float
    neg_log_p: float
    axis: Axis
    shape: float = 1.0
    shape_interval: Interval | None = None
    rounding: str = "nearest"


class Test(ABC):
    @abstractmethod
    def invert(self, alpha: float) -> Inversion: ...

    @abstractmethod
    def check(self, effect: float, best: Inversion | None = None) -> Check:
        """The check at this effect; `best` gives the shape and rounding there, if the search found them."""

    def invert_and_check(self, alpha: float) -> tuple[Inversion, Check]:
        """The inversion, and the check at its most compatible effect."""
        found = self.invert(alpha)
        return found, self.check(found.effect, found)

    @abstractmethod
    def neg_log_p(self, effects: Array) -> Array:
        """The largest −log(p/share) among the components, at each effect."""


def union(intervals: Iterable[Interval]) -> tuple[Interval, ...]:
    merged: list[Interval] = []
    for low, high in sorted(intervals):
        if merged and low <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)
