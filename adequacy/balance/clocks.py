"""Each member's weighted events N and weighted exposure E, for which the mean of N is the rate times that of E."""

import math
from dataclasses import dataclass

import numpy as np

from adequacy.models.sample import Sample
from adequacy.pairs.recording import NEGLIGIBLE
from adequacy.results import Array

# The rates at which the weights decay, per typical time. More of them made the check of the baseline weaker.
DECAYS = np.array([0.12, 0.5, 2.0])


@dataclass(frozen=True, eq=False)
class Clocks:
    """Where each member's clock starts and stops: times, or cell numbers if times are rounded."""

    sample: Sample
    start: Array
    stop: Array

    @classmethod
    def of(cls, sample: Sample) -> "Clocks":
        members, cells = sample.pairs.members, sample.cells
        if not cells:
            return cls(sample, np.zeros(1) if members.entry is None else members.entry, members.values)
        stop = sample.cell_numbers
        first = np.zeros(1) + (stop.all() and "up" in sample.roundings)
        if members.entry is not None:
            first = np.maximum(cells.index(members.entry), first)
        return cls(sample, first + cells_skipped(int(members.events.sum())), stop)

    @property
    def running(self) -> Array:
        return self.stop >= self.start if self.sample.cells else self.stop > self.start

    def _powered(self, position: Array, shape: float, rounding: str) -> Array:
        cells = self.sample.cells
        times = (cells.start(position, rounding) if cells else position) / self.sample.typical_time
        return times if shape == 1 else times**shape

    def elapsed(self, shape: float, within: Array | float = 0.5) -> Array:
        """The exponential time on each clock. A rounded one stops `within` this share of its cell."""
        stop, rounding = self.stop + within if self.sample.cells else self.stop, self.sample.roundings[0]
        return np.maximum(self._powered(stop, shape, rounding) - self._powered(self.start, shape, rounding), 0)

    def features(self, shape: float, decays: Array) -> list[Array]:
        """Each arm's N and then E at each decay, shape (2·decays, 2, sets), for each reading of the rounding."""
        sample = self.sample
        members = sample.pairs.members
        if not sample.cells:
            spent = np.expm1(np.multiply.outer(-decays, self.elapsed(shape)))
            seen = np.multiply.outer(decays, members.events & self.running) * (1 + spent)
            return [members.total(np.concatenate([seen, -spent]))]
        stop, events, rows = sample.once(_distinct) if self.start.size == 1 else (self.stop, members.events, None)
        found = []
        # With a constant hazard, moving every cell by half a step changes nothing.
        for rounding in sample.roundings if shape != 1 else sample.roundings[:1]:
            edges = [self._powered(np.maximum(stop + k, self.start), shape, rounding) for k in (-1, 0, 1, 2)]
            origin = self._powered(self.start, shape, rounding)
            tables = _in_cells(np.array(edges) - origin, events, decays[:, None])
            found += tables if sample.pairs.censored else tables[:1]
        return [members.total(table if rows is None else table.take(rows, axis=1)) for table in found]


def _distinct(sample: Sample) -> tuple[Array, Array, Array]:
    codes, rows = np.unique(2 * sample.cell_numbers + sample.pairs.members.events, return_inverse=True)
    return codes // 2, codes % 2 > 0, rows


def _in_cells(edges: Array, events: Array, decays: Array) -> list[Array]:
    """N and E from the edges of the cell before a member's, its own and the next, on the member's clock.

    Over any two neighbouring cells, Simpson's rule relates the fall in survival to its integral, with a relative
    error of x⁴/180 at x expected events a cell. These are weighted sums of such windows. A censored member leaves
    at the end of its cell in the first table, and at the start in the second.
    """
    before, own, after = np.diff(edges, axis=0)
    done = -np.expm1(-decays * edges[0])
    earlier, later = (np.exp(-decays * edges[k]) * -np.expm1(-decays * width) for k, width in enumerate((before, own)))
    first, second = _window(before, own), _window(own, after)
    seen = earlier * first[1] / (own + 1e-300) + later * (1 - second[1]) / (own + 1e-300)
    failed = done + earlier * (1 - first[2]) + later * second[0]
    survived = done + earlier + later * (1 - second[1]), done + earlier * (1 - first[1])
    return [np.concatenate([seen * events, np.where(events, failed, exposure)]) for exposure in survived]


def _window(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """For cells of these widths: the first edge's share of the integral, the second cell's of the fall, and the
    last edge's of the integral. Equal cells give 1/6, 1/2 and 1/6.
    """
    left = first / (first + second + 1e-300)
    right = 1 - left
    size = 1 + left**2 + right**2
    return right**2 / size, 2 * left**2 * (1 + right) / size, left**2 / size


def cells_skipped(events: int) -> int:
    """The fewest cells to skip so that Simpson's error is negligible, in standard errors, whatever the rates.

    Pairs with large x are those it errs for, and few of them outlast the skipped cells.
    """
    x = np.linspace(0.2, 5, 25)
    left = np.exp(-x)
    error = 1 - 3 * (1 - left**2) / (1 + 4 * left + left**2) / x
    return next(m for m in range(1, 20) if math.sqrt(events / 2) * (error * left**m).max() < NEGLIGIBLE)
