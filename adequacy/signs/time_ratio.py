"""A constant time ratio: once it is taken out of the times, either arm is as likely to fail first."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import special

from adequacy.models import Model
from adequacy.models.sample import Sample
from adequacy.results import Array
from adequacy.scores import Scores, Sums, centred
from adequacy.signs import risk
from adequacy.signs.first_failure import directions
from adequacy.signs.odds import widest


class _Events:
    """One arm's events against the other arm's members, when each log time is known to lie in [`low`, `high`]."""

    def __init__(self, sample: Sample, arm: int, entry: Array | None, low: Array, high: Array) -> None:
        members, self.exact = sample.pairs.members, low is high
        chosen = np.flatnonzero(
            (members.events if entry is None else members.events & (entry < high))[members.arms[arm]]
        )
        chosen += members.arms[arm].start
        if members.paired:
            chosen = chosen[np.argsort(high[chosen])]  # pieces are found far faster in order
        self.sets, self.low, self.high = members.each(np.arange(members.n_sets))[chosen], low[chosen], high[chosen]
        self.paired = members.paired

        def counts(side: int) -> list[Callable[[Array], Array] | None]:
            surely = risk.Tally(members, side, low).within(self.sets)
            maybe = surely if self.exact else risk.Tally(members, side, high).within(self.sets, strict=True)
            return [surely, maybe, None if entry is None else risk.Tally(members, side, entry).within(self.sets)]

        self._other = counts(1 - arm)
        if not self.paired:
            fewest, most = self._at_risk(counts(arm), 0.0)
            self._own = np.maximum(fewest + (not self.exact), 1), np.maximum(most, 1)

    def _at_risk(self, counts: list, shift: float) -> tuple[Array, Array]:
        """The fewest and most members that could be at risk at each event."""
        (surely, maybe, waiting), high = counts, self.high + shift
        low = high if self.exact else self.low + shift
        fewest = surely(high) if waiting is None else np.maximum(surely(high) - waiting(low), 0)
        if self.exact:
            return fewest, fewest
        return fewest, maybe(low) if waiting is None else np.maximum(maybe(low) - waiting(high), 0)

    def shares(self, shift: float) -> tuple[Array, Array]:
        """The least and greatest share of those at risk that could be in the other arm."""
        fewest, most = self._at_risk(self._other, shift)
        if self.paired:
            least = fewest * np.float32(0.5)
            return least, least if self.exact else most * np.float32(0.5)
        least = fewest / (fewest + self._own[1])
        return least, least if self.exact else most / (most + self._own[0])

    def pieces(self, cuts: Array, used: Array | slice) -> tuple[Array, Array]:
        """The first and last piece of time in which each of these events could lie."""
        last = np.searchsorted(cuts, self.high[used])
        return last if self.exact else np.minimum(np.searchsorted(cuts, self.low[used], "right"), last), last

    def by_piece(self, rows: list[Array], cuts: Array) -> tuple[Array, Array, list[Array]]:
        """Each first and last piece that occurs, and each row's sum over the events that have them."""
        if not (self.paired and self.high.size):
            first, last = self.pieces(cuts, slice(None))
            size = cuts.size + 1
            sums = [np.bincount(first * size + last, row, size**2) for row in rows]
            first, last = np.divmod(np.arange(size**2), size)
            return np.minimum(first, last), last, sums
        changes = np.r_[0, np.searchsorted(self.high, cuts, "right"), np.searchsorted(self.low, cuts)]
        starts = np.unique(changes[changes < self.high.size])
        return *self.pieces(cuts, starts), [np.add.reduceat(row, starts, dtype=float) for row in rows]


class TimeRatioScores(Scores):
    """The stratified log-rank scores of the rescaled times. Where cells overlap, either order is allowed for."""

    tolerance = 2e-3  # the sums are steps

    def __init__(self, sample: Sample, model: Model) -> None:
        super().__init__(sample, model, directions(model))
        self._readings = [
            [_Events(sample, arm, *logs) for arm in (0, 1)] for logs in map(self._log_times, sample.roundings)
        ]

    def _log_times(self, rounding: str) -> tuple[Array | None, Array, Array]:
        failures, cells = self.sample.once(risk.readings)[0], self.sample.cells
        entry, low = failures.entry, failures.exit
        if not cells:
            logs = special.xlogy(1, low)
            return None if entry is None else special.xlogy(1, np.maximum(entry, 0)), logs, logs
        entry = None if entry is None else special.xlogy(1, cells.start(entry + 1, rounding) * (entry >= 0))
        # Finite logs keep the sets apart in a tally.
        least = 1e-60 * cells.step
        start, end = (np.log(np.maximum(cells.start(low + k, rounding), least * (1 + k))) for k in (0, 1))
        return entry, start, end

    def guess(self) -> tuple[float, float]:
        failures = self.sample.once(risk.readings)[0]
        # Ages at death lie close together on a log scale, and a long step would part the arms' times at risk.
        times = self.sample.pairs.members.values[self.sample.pairs.members.events]
        spread = float(np.log(times[times > 0]).std()) if times.any() else 0.0
        return 1.0, (min(spread, 1) or 1) / math.sqrt(failures.variances.sum() + 1)

    def effect_sums(self, effect: float) -> Sums:
        found = []
        for arms in self._readings:
            totals = np.zeros((2, 3))
            for row, events, side in zip(totals, arms, (-1, 1), strict=True):
                least, most = events.shares(side * math.log(effect))
                row[:] = least.sum(dtype=float), most.sum(dtype=float), np.square(most).sum(dtype=float)
            squares = totals[:, 2].sum()
            variance = max(squares, totals[:, 1].sum() - squares)
            found.append(Sums(*np.array([[totals[1, 0] - totals[0, 1]], [totals[1, 1] - totals[0, 0]], [variance]])))
        return widest(found)

    @cached_property
    def _hazard(self) -> risk.Hazard:
        """On a clock midway between the arms', at a rough estimate of the ratio."""
        members, (entry, _, high) = self.sample.pairs.members, self._log_times(self.sample.roundings[0])
        shift = members.each(np.array([[-0.5], [0.5]]) * min(max(self.root(0.05), -20), 20))
        failures = risk.Failures(members, None if entry is None else np.exp(entry + shift), np.exp(high + shift))
        return risk.Hazard(failures, self.columns, np.asarray)

    def sums(self, effect: float) -> Sums:
        return widest([self._sums(arms, math.log(effect)) for arms in self._readings])

    def _sums(self, arms: list[_Events], theta: float) -> Sums:
        hazard, parts = self._hazard, []
        for events, side in zip(arms, (-1, 1), strict=True):
            least, most = events.shares(side * theta)
            cuts, values = np.log(hazard.cuts) - side * theta / 2, [least, most, most * most]
            if len(hazard.columns):
                used = np.flatnonzero(most)
                places = (*events.pieces(cuts, used), events.sets[used])
                least, most, squares = (x[used] for x in values)
            else:
                first, last, (least, most, squares) = events.by_piece(values, cuts)
                places = first, last, np.zeros(first.size, np.intp)
            parts.append((*places, side * (least + most) / 2, (most - least) / 2, squares, most - squares))
        first, last, columns, middle, doubt, squares, variances = map(np.concatenate, zip(*parts, strict=True))
        departures, blur = hazard.departures(last, columns), np.zeros(3 + len(hazard.columns))
        if not arms[0].exact:
            # An event whose cell spans several pieces could have the weight of any of them.
            lowest, highest = hazard.extremes(first, last, columns)
            departures[:2] = (lowest + highest) / 2
            blur[1:3] = (highest - lowest) @ (np.abs(middle) + doubt) / 2
        weights = np.vstack([np.ones(first.size), centred(departures, variances)])
        total, reach = weights @ middle, np.abs(weights) @ doubt + blur
        weights *= weights
        return Sums(total - reach, total + reach, np.maximum(weights @ squares, weights @ variances))
