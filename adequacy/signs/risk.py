"""Who is at risk in each set, and a rough hazard of the events that can be compared across the arms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from adequacy.models.sample import Sample
from adequacy.pairs.members import Members
from adequacy.results import Array

_MOST_PIECES = 10


class Tally:
    """Counts the members of one arm of a set whose `times` reach a given time."""

    def __init__(self, members: Members, arm: int, times: Array) -> None:
        self._times, self._paired = times[members.arms[arm]], members.paired
        if not self._paired:
            finite = self._times[np.isfinite(self._times)]
            self._low, self._span = (float(finite.min()), float(np.ptp(finite)) or 1.0) if finite.size else (0.0, 1.0)
            sets = np.repeat(np.arange(members.n_sets), members.sizes[arm])
            self._keys, self._ends = np.sort(self._key(sets, self._times)), np.cumsum(members.sizes[arm])

    def _key(self, sets: Array, times: Array) -> Array:
        """One number that orders by set and then by time."""
        return 4 * sets + np.clip((times - self._low) / self._span, -1, 2)

    def within(self, sets: Array, *, strict: bool = False) -> Callable[[Array], Array]:
        """For a time in each of these sets, the number at or (if `strict`) beyond it."""
        if self._paired:
            own = self._times[sets]
            return lambda times: (own > times if strict else own >= times).view(np.int8)
        ends = self._ends[sets]
        return lambda times: ends - np.searchsorted(self._keys, self._key(sets, times), "right" if strict else "left")


@dataclass(frozen=True, eq=False)
class Failures:
    """Members at risk in (entry, exit], and the events at which both arms of the set have some.

    Times are cell numbers if they are rounded.
    """

    members: Members
    entry: Array | None
    exit: Array

    @cached_property
    def _found(self) -> tuple[Array, Array, Array]:
        members = self.members
        chosen = np.flatnonzero(members.events if self.entry is None else members.events & (self.entry < self.exit))
        sets, times = members.each(np.arange(members.n_sets))[chosen], self.exit[chosen]
        risk = np.array([Tally(members, arm, self.exit).within(sets)(times) for arm in (0, 1)], np.int32)
        if self.entry is not None:
            risk -= [Tally(members, arm, self.entry).within(sets)(times) for arm in (0, 1)]
        both = risk.all(axis=0)
        return chosen[both], sets[both], risk[:, both]

    @property
    def sets(self) -> Array:
        return self._found[1]

    @cached_property
    def times(self) -> Array:
        return self.exit[self._found[0]]

    @property
    def at_risk(self) -> Array:
        """The treated and control members at risk at each event."""
        return self._found[2]

    @cached_property
    def treated(self) -> Array:
        return self._found[0] < self.members.arms[1].start

    @cached_property
    def residuals(self) -> Array:
        """Each event's arm, less the treated share of the members at risk."""
        return self.treated - self.at_risk[0] / self.at_risk.sum(axis=0)

    @cached_property
    def variances(self) -> Array:
        return self.at_risk.prod(axis=0) / self.at_risk.sum(axis=0) ** 2

    def together(self) -> Array:
        """The treated and control events in each event's set at its time."""
        if self.members.paired:
            tied = np.bincount(self.sets)[self.sets] > 1
            return np.array([self.treated | tied, ~self.treated | tied], np.int32)
        group = np.unique(self.sets + 1j * self.times, return_inverse=True)[1]
        return np.array([np.bincount(group, arm)[group] for arm in (self.treated, ~self.treated)], np.int32)

    @cached_property
    def spells(self) -> tuple[Array, Array, Array, Array]:
        """The set, start, end and weight n₁n₀/(n₁ + n₀) of each stretch with both arms at risk."""
        members = self.members
        entry = np.zeros_like(self.exit) if self.entry is None else np.maximum(self.entry, 0)
        exit = np.maximum(self.exit, entry)
        if members.paired:
            start, end = members.total(entry).max(axis=0), members.total(exit).min(axis=0)
            return np.arange(members.n_sets), start, np.maximum(start, end), np.full(members.n_sets, 0.5)
        sets, times = np.tile(members.each(np.arange(members.n_sets)), 2), np.r_[entry, exit]
        order = np.lexsort((times, sets))
        change, treated = np.where(order < exit.size, 1, -1), order % exit.size < members.arms[1].start
        n1, n0 = np.cumsum(change * treated), np.cumsum(change * ~treated)
        kept = np.flatnonzero(n1 * n0)
        return sets[order[kept]], times[order[kept]], times[order[kept + 1]], (n1 * n0)[kept] / (n1 + n0)[kept]


def readings(sample: Sample) -> list[Failures]:
    """The failures with each censored member at risk through its last cell, and then not in that cell at all."""
    members, cells = sample.pairs.members, sample.cells
    if not cells:
        return [Failures(members, None if members.entry is None else _from_zero(members.entry), members.values)]
    index = sample.cell_numbers
    entry = None if members.entry is None else _from_zero(np.ceil(cells.position(members.entry) - 0.25))
    exits = [index, index - ~members.events] if sample.pairs.censored else [index]
    return [Failures(members, entry, exit) for exit in exits]


def _from_zero(entry: Array) -> Array:
    """A member who enters at zero is at risk of an event recorded as zero."""
    return np.where(entry > 0, entry, -1.0)


class Hazard:
    """A member's hazard: constant in about ∛events pieces of time, and log-linear in the covariates.

    It is fitted without regard to the events' arms, and only chooses weights. Tables have one row for each
    piece, and one column for each set, or a single column if there are no covariates.
    """

    def __init__(self, failures: Failures, columns: Array, clock: Callable[[Array], Array]) -> None:
        self.columns, self.clock = columns if len(columns) else np.empty((0, 1)), clock
        times = np.sort(failures.times)
        pieces = min(max(round(times.size ** (1 / 3)), 1), _MOST_PIECES)
        cuts = np.unique(times[np.arange(1, pieces) * times.size // pieces - 1])
        self.cuts = cuts[(cuts > 0) & (cuts < times.max(initial=0))]
        self.exposure = self.exposure_of(failures)
        events = self.table(failures, failures.variances)
        self.relative, self._means, self._information = _relative_risk(events, self.exposure, self.columns)
        self.events = events.sum(axis=1)
        exposure = self.exposure @ self.relative
        overall = events.sum() / exposure.sum() if exposure.sum() and events.any() else 1.0
        self.base = np.divide(events.sum(axis=1), exposure, out=np.full(exposure.size, overall), where=exposure > 0)
        self.base = np.maximum(self.base, 1e-9 * overall)

    def column(self, sets: Array) -> Array:
        return sets if len(self.columns) else np.zeros(sets.size, np.intp)

    def piece(self, times: Array) -> Array:
        return np.searchsorted(self.cuts, times)

    def table(self, failures: Failures, values: Array) -> Array:
        pieces, width = self.cuts.size + 1, self.columns.shape[1]
        cell = self.piece(failures.times) * width + self.column(failures.sets)
        return np.bincount(cell, values, pieces * width).reshape(pieces, width).astype(float)

    def exposure_of(self, failures: Failures) -> Array:
        sets, start, end, weight = failures.spells
        start, end, edges = self.clock(start), self.clock(end), np.r_[0, self.clock(self.cuts), np.inf]
        rows = []
        for low, high in pairwise(edges):
            overlap = np.maximum(np.minimum(end, high) - np.maximum(start, low), 0)
            rows.append(
                np.bincount(sets, weight * overlap, self.columns.shape[1]) if len(self.columns) else [weight @ overlap]
            )
        return np.array(rows, float)

    def without_each(self, failures: Failures) -> Array:
        """The hazard at each event, as fitted without that event: one Newton step from the whole fit."""
        pieces, columns = self.piece(failures.times), self.column(failures.sets)
        x = self.columns[:, columns] - self._means[pieces].T
        leverage = 1 / (self.events[pieces] + 1e-300) + (x * (np.linalg.inv(self._information) @ x)).sum(axis=0)
        return self.base[pieces] * self.relative[columns] * np.exp(-np.minimum(failures.variances * leverage, 1))

    def extremes(self, first: Array, last: Array, columns: Array) -> tuple[Array, Array]:
        """The least and greatest of the first two `departures`, over the pieces from `first` to `last`."""
        onward = np.triu(np.ones((self.base.size,) * 2, bool))
        lowest = np.minimum.accumulate(np.where(onward, self.base, np.inf), axis=1)[first, last]
        highest = np.maximum.accumulate(np.where(onward, self.base, 0), axis=1)[first, last]
        unit = -self.base.mean() / self.relative[columns]
        return np.array([unit / lowest, first]), np.array([unit / highest, last])

    def departures(self, pieces: Array, columns: Array) -> Array:
        """The directions of a ratio that changes with the hazard, with time and with each covariate."""
        return np.vstack(
            [-self.base.mean() / self.base[pieces] / self.relative[columns], pieces, self.columns[:, columns]]
        )


def _relative_risk(events: Array, exposure: Array, columns: Array) -> tuple[Array, Array, Array]:
    """Each set's relative risk, the covariates' means in each piece, and the information about their slopes.

    This is Newton's method on the Poisson likelihood with the pieces profiled out. A ridge tames rare levels.
    """
    slopes, by_piece, observed = np.zeros(len(columns)), events.sum(axis=1), columns @ events.sum(axis=0)
    relative, means, information = np.ones(columns.shape[1]), np.empty((len(events), 0)), np.eye(0)
    for _ in range(8 * bool(len(columns))):
        chances = exposure * relative
        chances /= chances.sum(axis=1, keepdims=True) + 1e-300
        means, expected = chances @ columns.T, by_piece @ chances
        information = (columns * expected) @ columns.T - (means.T * by_piece) @ means + np.eye(len(columns))
        step = np.linalg.solve(information, observed - columns @ expected - slopes)
        slopes += step / max(np.abs(step).max(), 1)
        relative = np.exp(np.clip(slopes @ columns, -4, 4))
        if np.abs(step).max() < 1e-3:
            break
    return relative, means, information


def clock_of(sample: Sample) -> Callable[[Array], Array]:
    """From the times of `readings` to elapsed time: for a cell's number, the time at which that cell ends."""
    return sample.cell_end if sample.cells else np.asarray


def hazard_of(sample: Sample, columns_of: Callable[[Sample], Array]) -> Hazard:
    return Hazard(sample.once(readings)[0], sample.once(columns_of), clock_of(sample))
