"""What a kind of outcome supplies for the whole Box-Cox family: equations at any λ, and the levels that were seen."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from adequacy.equations.base import Equations
from adequacy.equations.levels import Levels, Placed
from adequacy.equations.rows import Rows
from adequacy.models import boxcox
from adequacy.models.questions import Question
from adequacy.models.sample import Sample
from adequacy.results import Array

# The shares of the sets that lie below the lowest, a low, a middling, a high and the highest level.
SEEN = (0, 0.1, 0.5, 0.9, 1)


@dataclass(frozen=True, eq=False)
class Slice:
    """A part of the data, with its own `curves`. `at` is its typical time or level."""

    at: float
    curves: Curves
    span: tuple[float, float] | None = None


class Curves(ABC):
    """The first parameter of every equation is the gap (a^λ − b^λ)/λ, for levels in units of `level`."""

    rows: Rows
    # The highest possible level.
    ceiling = np.inf
    # What tells a set of high level from one of low level: "covariates", "time", "own level" or nothing.
    witness: str | None = "own level"

    def __init__(self, sample: Sample, questions: Sequence[Question]) -> None:
        self.sample = sample
        self.questions = questions

    @cached_property
    def level(self) -> float:
        return self.rows.typical_level

    @abstractmethod
    def at(self, lam: float) -> Sequence[Equations]:
        """The equations under each reading of the recorded values."""

    @abstractmethod
    def control_levels(self, lam: float, gap: float) -> Array:
        """The control level at each share in `SEEN`."""

    @property
    def control_mean(self) -> float:
        """The control arm's crude level."""
        rows = self.rows
        return float(rows.precision @ rows.failed[1]) / (float(rows.precision @ rows.length) or math.inf)

    def by_time(self) -> list[Slice]:
        return []

    def by_level(self, lam: float, gap: float) -> list[Slice]:
        """Groups that an effect of this gap on this scale would leave alike."""
        return []


class Predicted(Curves):
    """Outcomes whose levels are predicted from time and the covariates, by a fit to `rows`."""

    def __init__(self, sample: Sample, questions: Sequence[Question]) -> None:
        super().__init__(sample, questions)
        self._placed: dict[Rows, Placed] = {}

    @cached_property
    def levels(self) -> Levels:
        return Levels.fit(self.rows, self.sample.columns)

    def placed(self, rows: Rows) -> Placed:
        if rows not in self._placed:
            self._placed[rows] = self.levels.place(rows)
        return self._placed[rows]

    def control_levels(self, lam: float, gap: float) -> Array:
        """From the predicted level at which each row ends."""
        log_level = self.levels.log_level
        counts = np.bincount(self.placed(self.rows).places.bins, minlength=log_level.size)
        means = np.exp(np.quantile(log_level[counts > 0], SEEN, weights=counts[counts > 0], method="inverted_cdf"))
        return np.minimum(self.level * boxcox.point(lam, gap, means)[1], self.ceiling)


def equal_groups(level: Array) -> Array:
    """Upper ends for up to six groups of about one size. Equal levels stay together."""
    count = min(round(level.size ** (1 / 3)), 6)
    cuts = np.unique(np.quantile(level, np.arange(1, count) / count, method="inverted_cdf"))
    return cuts[cuts < level.max()] + 1e-12 * np.abs(level).max()
