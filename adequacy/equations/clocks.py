"""Each member's weighted events N and weighted exposure E, for which the mean of N is the rate times that of E."""

from functools import cached_property

import numpy as np

from adequacy.models.sample import Sample
from adequacy.results import Array

# The rates at which the weights decay, per typical time. More of them made the check of the baseline weaker.
DECAYS = np.array([0.12, 0.5, 2.0])


class Clocks:
    """Where each member's clock starts and stops: times, or the numbers of cells if times are rounded."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.grid = sample.recording.even_grid
        members = sample.pairs.members
        self.start = np.zeros(1) if members.entry is None else members.entry
        self.stop = members.values
        if self.grid:
            self.stop = self.grid.cells(members)
            first = np.zeros(1) + (self.stop.all() and "up" in sample.recording.roundings)
            if members.entry is not None:
                first = np.maximum(np.rint(self.grid.position(members.entry)), first)
            self.start = first + sample.recording.cells_skipped
        self.running = self.stop >= self.start if self.grid else self.stop > self.start
        self.events = members.events & self.running

    def _powered(self, position: Array, shape: float, rounding: str) -> Array:
        times = (self.grid.start(position, rounding) if self.grid else position) / self.sample.typical_time
        return times if shape == 1 else times**shape

    def elapsed(self, shape: float, within: Array | float = 0.5) -> Array:
        """The exponential time on each clock. A rounded one stops `within` this share of its cell."""
        rounding = self.sample.recording.roundings[0]
        stop = self.stop + within if self.grid else self.stop
        return np.maximum(self._powered(stop, shape, rounding) - self._powered(self.start, shape, rounding), 0)

    def readings(self, shape: float | str) -> list[tuple[str, bool]]:
        """The roundings to allow for, each with whether a censored member leaves at the start of its cell."""
        roundings = self.sample.recording.roundings
        if not self.grid:
            return [(roundings[0], False)]
        # With a constant hazard, moving every cell by half a step changes nothing.
        leaving = (False, True) if self.sample.pairs.censored else (False,)
        return [(rounding, early) for rounding in (roundings[:1] if shape == 1 else roundings) for early in leaving]

    @cached_property
    def _distinct(self) -> tuple[Array, Array, Array | slice]:
        """Members whose clocks start together have few distinct cells."""
        events = self.sample.pairs.members.events
        if self.start.size > 1:
            return self.stop, events, slice(None)
        codes, members = np.unique(2 * self.stop + events, return_inverse=True)
        return codes // 2, codes % 2 > 0, members

    def features(self, shape: float, unit: float, rounding: str, early: bool) -> Array:
        """Each arm's N and then E at each decay, in time of this `unit`: shape (2·decays, 2, sets).

        In a larger set they are the means over the running clocks, times the root of the set's precision.
        """
        members = self.sample.pairs.members
        if self.grid:
            stop, events, index = self._distinct
            edges = np.array([self._powered(np.maximum(stop + k, self.start), shape, rounding) for k in (-1, 0, 1, 2)])
            each = _in_cells((edges - self._powered(self.start, shape, rounding)) / unit, events, early)[:, index]
        else:
            each = np.empty((2, DECAYS.size, self.stop.size))
            np.expm1(np.multiply.outer(-DECAYS / unit, self.elapsed(shape)), out=each[1])
            np.multiply(np.multiply.outer(DECAYS, self.events), each[1] + 1, out=each[0])
            each[1] *= -1
        totals = members.total(each.reshape(2 * DECAYS.size, -1))
        if members.paired:
            return totals
        sizes = np.maximum(members.total(self.running), 1)
        return totals / sizes * np.sqrt(2 * sizes.prod(axis=0) / sizes.sum(axis=0))


def _in_cells(edges: Array, events: Array, early: bool) -> Array:
    """N and E from the edges of the cell before a member's, its own and the next, on the member's clock.

    Over any two neighbouring cells, Simpson's rule relates the fall in survival to its integral, with a relative
    error of x⁴/180 at x expected events a cell. These are weighted sums of such windows.
    """
    decays = DECAYS[:, None]
    before, own, after = np.diff(edges, axis=0)
    done = -np.expm1(-decays * edges[0])
    earlier = np.exp(-decays * edges[0]) * -np.expm1(-decays * before)
    later = np.exp(-decays * edges[1]) * -np.expm1(-decays * own)
    _, first_fall, first_end = _window(before, own)
    second_start, second_fall, _ = _window(own, after)
    seen = (earlier * first_fall + later * (1 - second_fall)) / np.where(own > 0, own, np.inf)
    failed = done + earlier * (1 - first_end) + later * second_start
    survived = done + (earlier * (1 - first_fall) if early else earlier + later * (1 - second_fall))
    return np.concatenate([seen * events, np.where(events, failed, survived)])


def _window(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """For cells of these widths: the first edge's share of the integral, the second cell's of the fall, and the
    last edge's of the integral. Equal cells give 1/6, 1/2 and 1/6.
    """
    left = np.divide(first, first + second, out=np.zeros(first.shape), where=first > 0)
    right = 1 - left
    size = 1 + left**2 + right**2
    return right**2 / size, 2 * left**2 * (1 + right) / size, left**2 / size
