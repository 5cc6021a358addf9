"""Rows: the stretches over which a set's members at risk do not change. Counts and risks have one for each set."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.members import Members
from adequacy.results import Array

# With adjusters each row lists its set's members, and so large sets take the square of their size.
_MOST_ENTRIES = 10**8
_ONE_EACH = np.ones((2, 1))


@dataclass(frozen=True, eq=False)
class Entries:
    """The members of each row, as a set of their own: `layout.exposure` is at risk and `layout.values` the events."""

    layout: Members
    adjusters: Array


@dataclass(frozen=True, eq=False)
class Rows:
    """`events` has shape (2, rows), and so has `at_risk` unless one column serves all. For counts it is the exposure.

    A row lasts from `start` to `end`, and its events fall at `time`, in a cell that ends at `close`. `tie` is the share
    of a member that counts as gone when another fails in the same cell. `overlapping` says that different rows' cells
    can overlap. With adjusters, pairs have their `gaps`, treated less control, and larger sets have `entries`. `uses`
    has, for each arm, the number of sets in which one member's event counts.
    """

    sets: Array
    at_risk: Array
    events: Array
    start: Array | float
    end: Array
    time: Array
    close: Array
    tie: float = 0.0
    overlapping: bool = False
    gaps: Array | None = None
    entries: Entries | None = None
    uses: Array | None = None

    @cached_property
    def length(self) -> Array:
        return self.end - self.start if np.any(self.start) else self.end

    @cached_property
    def lopsided(self) -> bool:
        """Whether the arms of some row differ in size, or in their adjusters."""
        return self.n_adjusters > 0 or not np.array_equal(*self.at_risk)

    @property
    def each_at_risk(self) -> Array:
        return np.broadcast_to(self.at_risk, self.events.shape)

    @cached_property
    def precision(self) -> Array:
        """n₁n₀/(n₁ + n₀)."""
        return np.broadcast_to(self.at_risk.prod(axis=0) / self.at_risk.sum(axis=0), self.sets.shape)

    @cached_property
    def failed(self) -> Array:
        """The share of each arm that has an event, or for counts its rate."""
        return self.events if self.at_risk is _ONE_EACH else self.events / np.where(self.at_risk > 0, self.at_risk, 1)

    @cached_property
    def mass(self) -> Array:
        """The events, weighted so that their mean is the `precision` times the time times the arms' mean level."""
        return self.precision * (self.failed[0] + self.failed[1]) / 2

    @cached_property
    def typical_level(self) -> float:
        time = float(self.precision @ self.length)
        return float(self.mass.sum()) / time if time > 0 and self.mass.any() else 1.0

    @cached_property
    def cell(self) -> float:
        """The root mean square width of the events' cells."""
        if self.close is self.time or not self.mass.any():
            return 0.0
        return 2 * float(np.sqrt(self.mass @ (self.close - self.time) ** 2 / self.mass.sum()))

    @cached_property
    def crude_log_ratio(self) -> float:
        treated, control = self.failed @ self.precision + 0.1 * np.max(self.mass, initial=1e-100)
        return math.log(treated / control)

    @property
    def n_adjusters(self) -> int:
        return len(self.entries.adjusters) if self.entries else 0 if self.gaps is None else len(self.gaps)

    @property
    def cross_ties(self) -> int:
        return int(np.count_nonzero(self.events[0] * self.events[1]))

    def delayed(self, delay: float) -> Rows:
        """As if every true time were earlier by `delay`, which shortens each set's first row."""
        first = np.diff(self.sets, prepend=-1) > 0
        return replace(self, start=self.start + delay * first)


def whole_sets(members: Members, adjusters: Array) -> Rows:
    """One row for each set, of length 1."""
    ones = np.broadcast_to(1.0, members.n_sets)
    at_risk = _ONE_EACH if members.paired and members.exposure is None else members.exposures * 1.0
    rows = Rows(np.arange(members.n_sets), at_risk, members.total(members.values), 0.0, ones, ones, ones)
    rows = replace(rows, uses=members.uses)
    if not len(adjusters):
        return rows
    if members.paired:
        return replace(rows, gaps=_gaps(members, adjusters))
    exposure = np.ones(members.values.size) if members.exposure is None else members.exposure
    return replace(rows, entries=Entries(replace(members, exposure=exposure), adjusters))


def _gaps(members: Members, adjusters: Array) -> Array:
    return adjusters[:, members.arms[0]] - adjusters[:, members.arms[1]]


def risk_sets(
    members: Members, events: Array, time: Array, close: Array, entry: Array | None, adjusters: Array
) -> Rows:
    """The rows of members who are at risk after `entry` and up to `time`. An event's cell ends at `close`.

    Only rows with both arms at risk are kept; or, with adjusters, with any two members.
    """
    if entry is not None:
        events = events & (entry < time)
        entry = np.minimum(entry, time)
    if members.paired:
        rows = _of_pairs(events, time, close, entry)
        rows = replace(rows, gaps=_gaps(members, adjusters).take(rows.sets, axis=1)) if len(adjusters) else rows
    else:
        rows = _of_sets(members, events, time, close, entry, any_two=len(adjusters) > 0)
        rows = (
            replace(rows, entries=_entries(members, rows, events, time, entry, adjusters)) if len(adjusters) else rows
        )
    if members.uses is not None:
        # When a person fails, a third of their other sets have already ended, if everybody fails in the end.
        rows = replace(rows, uses=1 + (members.uses[:, rows.sets] - 1) * (1 - events.mean() / 3))
    if close is time:
        return rows
    # An arm is at risk for half the cell in which it fails. With `Line`'s tanh, that makes the sums exact.
    return replace(rows, end=rows.close - (rows.close - rows.time) * (rows.failed[0] + rows.failed[1]))


def _of_pairs(events: Array, time: Array, close: Array, entry: Array | None) -> Rows:
    times = time.reshape(2, -1)
    first = np.minimum(times[0], times[1])
    failed = events.reshape(2, -1) & (times == first)
    last = first if close is time else np.maximum(first, np.where(failed, close.reshape(2, -1), 0).max(axis=0))
    if entry is None:
        return Rows(np.arange(first.size), _ONE_EACH, failed * 1.0, 0.0, first, first, last)
    start = entry.reshape(2, -1).max(axis=0)
    sets = np.flatnonzero(start < first)
    ends = first[sets]
    closes = ends if close is time else last[sets]
    return Rows(sets, _ONE_EACH, failed[:, sets] * 1.0, start[sets], ends, ends, closes)


def _of_sets(members: Members, events: Array, time: Array, close: Array, entry: Array | None, *, any_two: bool) -> Rows:
    """Sorts each set's entries and exits together, and counts who has come and not yet gone before each."""
    size = time.size
    moments = time if entry is None else np.r_[time, entry]
    sets = np.resize(members.sets, moments.size)
    rank = np.empty(moments.size, int)
    rank[np.argsort(moments)] = np.arange(moments.size)
    order = np.argsort(sets * moments.size + rank)
    moments = moments[order]
    sets = sets[order]
    opens = np.flatnonzero(np.r_[True, (moments[1:] != moments[:-1]) | (sets[1:] != sets[:-1])])
    member = order % size
    treated = member < members.arms[1].start
    arms = np.array([treated, ~treated])
    change = np.add.reduceat(arms * np.where(order < size, -1, 1), opens, axis=1)
    at_risk = np.cumsum(change, axis=1) - change
    sets = sets[opens]
    if entry is None:
        at_risk += np.cumsum(members.sizes, axis=1)[:, sets]
    failed = events[member] & (order < size)
    counts = np.add.reduceat(arms * failed, opens, axis=1, dtype=float)
    times = moments[opens]
    closes = times if close is time else np.maximum(np.maximum.reduceat(close[member] * failed, opens), times)
    starts = np.where(np.diff(sets, prepend=-1), 0, np.roll(closes, 1))
    kept = np.flatnonzero(at_risk.sum(axis=0) > 1 if any_two else at_risk.all(axis=0))
    times = times[kept]
    closes = times if close is time else closes[kept]
    return Rows(sets[kept], at_risk[:, kept] * 1.0, counts[:, kept], starts[kept], times, times, closes)


def _entries(
    members: Members, rows: Rows, events: Array, time: Array, entry: Array | None, adjusters: Array
) -> Entries:
    sizes = members.sizes[:, rows.sets]
    if int(sizes.sum()) * len(adjusters) > _MOST_ENTRIES:
        raise InputError(
            f"The sets are too large to adjust: their sizes squared, times the adjusters, pass {_MOST_ENTRIES:,}. "
            "Match more finely, or use fewer adjusters."
        )
    index = members.positions(rows.sets)
    layout = Members.blank(sizes)
    moment = layout.each(rows.time)
    present = time[index] >= moment if entry is None else (time[index] >= moment) & (entry[index] < moment)
    failed = events[index] & (time[index] == moment)
    return Entries(replace(layout, values=failed * 1.0, exposure=present * 1.0), adjusters[:, index])


def efron(rows: Rows) -> Rows:
    """Efron's rule for ties: a row for each of the tied events, in which a further share of each has gone."""
    tied = rows.events.sum(axis=0).astype(int)
    index = np.repeat(np.arange(tied.size), tied)
    share = 1 / tied[index]
    gone = (np.arange(index.size) - (np.cumsum(tied) - tied)[index]) * share
    events = rows.events[:, index]
    time = rows.time[index]
    found = Rows(rows.sets[index], rows.each_at_risk[:, index] - gone * events, events * share, 0.0, time, time, time)
    if rows.uses is not None:
        found = replace(found, uses=rows.uses[:, index])
    if rows.entries is None:
        return found if rows.gaps is None else replace(found, gaps=rows.gaps[:, index])
    layout = rows.entries.layout.take(index)
    exposure = layout.exposure - layout.each(gone) * layout.values
    layout = replace(layout, values=layout.values * layout.each(share), exposure=exposure)
    return replace(found, entries=Entries(layout, rows.entries.adjusters[:, rows.entries.layout.positions(index)]))
