"""What a kind of outcome supplies for the whole Box-Cox family: equations at any λ, and the levels that were seen."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adequacy.equations.base import Equations
from adequacy.equations.levels import Placed
from adequacy.models import boxcox
from adequacy.models.sample import Sample
from adequacy.results import Array

# The shares of the sets that lie below the lowest, a low, a middling, a high and the highest level.
SEEN = (0, 0.1, 0.5, 0.9, 1)


@dataclass(frozen=True, eq=False)
class Slice:
    """A part of the data, with its own `curves`. `at` is its typical time or level."""

    at: float
    curves: "Curves"
    span: tuple[float, float] | None = None


class Curves(ABC):
    """The first parameter of every equation is the gap (a^λ − b^λ)/λ, for levels in units of `level`."""

    level: float
    # The highest possible level.
    ceiling = np.inf
    # What tells a set of high level from one of low level: "covariates", "time", "own level" or nothing.
    witness: str | None = "own level"

    def __init__(self, sample: Sample) -> None:
        self.sample = sample

    @abstractmethod
    def at(self, lam: float) -> Sequence[Equations]:
        """The equations under each reading of the recorded values."""

    @abstractmethod
    def control_levels(self, lam: float, gap: float) -> Array:
        """The control level at each share in `SEEN`."""

    @property
    def control_mean(self) -> float:
        """The control arm's crude level."""
        return float(self.sample.pairs.control.mean())

    def by_time(self) -> list[Slice]:
        return []

    def by_level(self, lam: float, gap: float) -> list[Slice]:
        """Groups that an effect of this gap on this scale would leave alike."""
        return []


def predicted_controls(placed: Placed, level: float, lam: float, gap: float) -> Array:
    """`control_levels`, from the predicted level at which each row ends."""
    counts = np.cumsum(np.bincount(placed.places.bins, minlength=placed.mass.size)[np.argsort(placed.levels.log_level)])
    ranks = np.clip(np.array(SEEN) * counts[-1], 1, None)
    means = np.exp(np.sort(placed.levels.log_level)[np.minimum(np.searchsorted(counts, ranks), counts.size - 1)])
    return level * boxcox.point(lam, gap, means)[1]


def equal_groups(level: Array) -> Array:
    """Upper ends for up to six groups of about one size. Equal levels stay together."""
    count = min(round(level.size ** (1 / 3)), 6)
    cuts = np.unique(np.quantile(level, np.arange(1, count) / count, method="inverted_cdf"))
    return cuts[cuts < level.max()] + 1e-12 * np.abs(level).max()
