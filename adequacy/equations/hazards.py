"""Hazards, when every set has a curve of its own: the line's balance over the time with both arms at risk."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from adequacy.equations import rows as risk
from adequacy.equations.base import OWN_SHARE, Equations, usual_questions
from adequacy.equations.binary import ConditionalLogit
from adequacy.equations.curves import Predicted, Slice
from adequacy.equations.line import Line
from adequacy.equations.rows import Rows
from adequacy.models.population import Baseline
from adequacy.models.questions import Question
from adequacy.models.sample import Sample
from adequacy.pairs.recording import Bounds
from adequacy.pairs.recording.thresholds import NEGLIGIBLE
from adequacy.results import Array, Interval

_MOST_PERIODS = 6


def hazard_questions(sample: Sample) -> list[Question]:
    return usual_questions(sample.pairs, "the underlying risk", Question.trend("time", "scale", OWN_SHARE, "time"))


class Cox(Line):
    statistic = "information"


class Hazards(Predicted):
    """The times within `period`. Where their order or their origin is in doubt, there are several readings."""

    def __init__(self, sample: Sample, period: Interval = (0, math.inf)) -> None:
        super().__init__(sample, hazard_questions(sample))
        self._period = period

    @property
    def rows(self) -> Rows:  # type: ignore[override]
        return self.late

    def _rows(self, bounds: Bounds, time: Array) -> Rows:
        members = self.sample.pairs.members
        events = members.events
        entry = bounds.entry
        close = bounds.upper if bounds.inexact else time
        start, end = self._period
        if math.isfinite(end):
            events = events & (time <= end)
            time = np.minimum(time, end)
            close = close if bounds.inexact else time
        if start:
            entry = np.full(time.size, start) if entry is None else np.maximum(entry, start)
        rows = risk.risk_sets(members, events, time, close, entry, self.sample.pairs.adjusters.columns)
        return replace(rows, overlapping=True) if bounds.inexact and self.sample.bounds.overlapping else rows

    @cached_property
    def late(self) -> Rows:
        """With each censored member at risk through its last cell."""
        bounds = self.sample.bounds.tied(self.sample.pairs.members)
        rows = self._rows(bounds, bounds.time)
        return replace(rows, tie=0.5) if rows.events.sum(axis=0).max(initial=0) > 1 else rows

    @cached_property
    def early(self) -> Rows:
        """With each censored member gone before its last cell."""
        members = self.sample.pairs.members
        bounds = self.sample.bounds.tied(members)
        return replace(self._rows(bounds, np.where(members.events, bounds.time, bounds.lower)), tie=self.late.tie)

    @cached_property
    def by_censoring(self) -> list[Rows]:
        found = [self.late] if self.sample.recording.follow_up_is_sharp else [self.late, self.early]
        return [replace(self.recorded, tie=0.5), *found] if self.sample.bounds.guessed else found

    @cached_property
    def _by_ties(self) -> list[Rows]:
        """Half a tied member stays in a short cell, and none in a long one."""
        if self.late.cross_ties <= NEGLIGIBLE * math.sqrt(self.late.events.sum()):
            return []
        return [replace(rows, tie=1.0) for rows in self.by_censoring[self.sample.bounds.guessed :]]

    @cached_property
    def _by_delay(self) -> list[Rows]:
        delays = () if self._period[0] else self.sample.bounds.delays
        return [rows.delayed(delay) for delay in delays for rows in self.by_censoring[self.sample.bounds.guessed :]]

    @cached_property
    def recorded(self) -> Rows:
        """With the times as they stand, as R takes them."""
        members = self.sample.pairs.members
        # A member who enters at zero is at risk of an event recorded as zero.
        entry = None if members.entry is None else np.where(members.entry > 0, members.entry, -1.0)
        return self._rows(Bounds.exact(members.values, entry), members.values)

    def at(self, lam: float) -> list[Equations]:
        if lam == 0 and self.sample.ties != "range":
            return [self._by_rule(self.sample.ties)]
        # Ties do not bear on a difference, nor the origin on a ratio.
        readings = [*self.by_censoring, *(self._by_ties if lam != 1 else ()), *(self._by_delay if lam else ())]
        return [(Line if lam else Cox)(self, rows, lam) for rows in readings]

    def _by_rule(self, ties: str) -> Equations:
        if ties == "exact":
            return ConditionalLogit.of_rows(self.recorded)
        return Cox(self, risk.efron(self.recorded) if ties == "efron" else self.recorded, 0.0)

    @cached_property
    def witness(self) -> str:  # type: ignore[override]
        """Whichever of the two makes the events' predicted levels vary more."""
        if not self.sample.pairs.covariates:
            return "time"
        table = self.levels.by_class
        mass = self.placed(self.late).mass.reshape(table.shape)
        by_set, by_time = (np.cov(table.mean(axis), aweights=mass.sum(axis), ddof=0) for axis in (1, 0))
        return "covariates" if by_set > by_time else "time"

    def predicted(self) -> tuple[Baseline, Array]:
        """The lower arm's hazard over time, and each set's multiple of it."""
        levels = self.levels
        base = levels.by_class.mean(axis=0)
        lower = self.level * (1 - abs(math.tanh(self.late.crude_log_ratio / 2)))
        relative = np.exp((levels.by_class - base).mean(axis=1))
        return Baseline(levels.edges, lower * np.exp(base)), relative[levels.classes]

    def by_time(self) -> list[Slice]:
        rows = self.late
        closes = np.sort(rows.close[rows.mass > 0])
        count = min(round(closes.size ** (1 / 3) / 1.5), _MOST_PERIODS)
        if count < 2:
            return []
        cuts = np.unique(closes[np.arange(1, count) * closes.size // count - 1])
        slices = []
        for start, end in pairwise([0, *cuts[cuts < closes[-1]].tolist(), math.inf]):
            inside = rows.time[(rows.mass > 0) & (rows.time > start) & (rows.time <= end)]
            span = max(start, float(np.min(rows.start))), min(end, float(rows.close.max()))
            slices.append(Slice(float(np.median(inside)), Hazards(self.sample, (start, end)), span))
        return slices
