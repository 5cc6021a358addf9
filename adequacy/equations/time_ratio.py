"""A constant time ratio: once it is taken out of the times, the hazard ratio is 1."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from adequacy.equations import rows as risk
from adequacy.equations.base import Equations, Terms
from adequacy.equations.hazards import Hazards, hazard_questions
from adequacy.equations.levels import Levels
from adequacy.equations.line import Line
from adequacy.equations.rows import Rows
from adequacy.models.sample import Sample
from adequacy.results import Array

# A time that could be zero stands at this share of its upper bound. A log ratio past the limit rests on that alone.
_AT_ZERO = 1e-6
_LIMIT = 9.0


class Rescaled(Equations):
    """The stratified log-rank sums of these `times`, rescaled. The parameters are log ρ and the adjusters' slopes."""

    def __init__(self, sample: Sample, times: Array) -> None:
        self._sample = sample
        self._times = times
        self._levels: Levels | None = None
        self.questions = hazard_questions(sample)
        self.start = np.zeros(1 + len(sample.pairs.adjusters))
        members = sample.pairs.members
        # Ages at death lie close together on a log scale, and a long stride would part the arms' times at risk.
        logs = np.log(times[members.events & (times > 0)])
        self.stride = 3 * (min(float(logs.std()), 1) or 1.0) / math.sqrt(logs.size + 4) if logs.size else 1.0

    def _rows(self, log_ratio: float) -> Rows:
        pairs = self._sample.pairs
        members = pairs.members
        # On a clock midway between the arms', so that swapping them changes nothing.
        stretch = members.by_arm(np.exp([[-log_ratio / 2], [log_ratio / 2]]))
        times = self._times * stretch
        entry = None if self._sample.bounds.entry is None else self._sample.bounds.entry * stretch
        return risk.risk_sets(members, members.events, times, times, entry, pairs.adjusters.columns)

    def terms(self, parameters: Array, asked: int) -> Terms:
        rows = self._rows(float(parameters[0]))
        hazards = Hazards(self._sample)
        hazards.late = rows  # in place of the recorded times'
        if asked:
            # The first questions are asked at the root, and their weights then stay as they are.
            self._levels = hazards.levels = self._levels or hazards.levels
        line = Line(hazards, rows, 0.0)
        found = line.terms(np.r_[0, parameters[1:]], asked)
        # More treated events mean shorter treated times.
        return replace(found, values=-found.values, slopes=-found.slopes)

    @cached_property
    def _first_failures(self) -> tuple[Array, Array]:
        """In order, the pairs' log ratios of times: where the treated time is an event, and where the control's is."""
        members = self._sample.pairs.members
        treated, control = members.total(np.log(np.maximum(self._times, 1e-200)))
        one, other = (np.sort((treated - control)[seen]) for seen in members.total(members.events))
        return one, other

    def own_z(self, effect: float) -> float | None:
        """For plain pairs this is the sign test, which needs no pass over them."""
        if self._sample.pairs.design:
            return None
        treated, control = self._first_failures
        treated_first = int(treated.searchsorted(effect, "right"))
        control_first = control.size - int(control.searchsorted(effect))
        lead = float(control_first - treated_first)
        # As in `Root`, a sum whose terms all have one sign is corrected for continuity.
        lead -= np.sign(lead) * (treated_first * control_first == 0)
        return lead / math.sqrt(max(treated_first + control_first, 1))


def readings(sample: Sample) -> list[Equations]:
    """Members whose bounds overlap once rescaled may be in either order, so each arm in turn is taken as earliest."""
    bounds = sample.bounds
    found: list[Equations] = [Rescaled(sample, sample.pairs.members.values if bounds.guessed else bounds.time)]
    if bounds.inexact or bounds.blur:
        earliest = np.maximum(bounds.lower - bounds.blur, _AT_ZERO * bounds.upper)
        for early in (sample.pairs.members.treated, ~sample.pairs.members.treated):
            found.append(Rescaled(sample, np.where(early, earliest, bounds.upper + bounds.blur)))
    if (timing := sample.recording.timing).cause == "late start":
        found.append(Rescaled(sample, np.maximum(bounds.time - timing.delays[0], _AT_ZERO * bounds.time)))
    for reading in found[1:]:
        reading.limit = _LIMIT
    return found
