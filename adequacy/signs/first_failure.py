"""A constant hazard ratio or difference, when every set has a hazard curve of its own."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from adequacy.models import Model
from adequacy.models.sample import Sample
from adequacy.results import Array
from adequacy.scores import Direction, Scores, Sums, centred, covariate_columns
from adequacy.signs import risk
from adequacy.signs.odds import Odds, Patterns, WeightedOdds, coin_pvalue, widest


def directions(model: Model) -> list[Direction]:
    subject = f"the {model.contrast_name}"
    return [
        Direction.effect(model, 0.2),
        Direction.trend("scale", "scale", 0.4, subject, "the underlying risk"),
        Direction.trend("time", "scale", 0.4, subject, "time, among the pairs still at risk"),
    ]


def patterns_of(sample: Sample) -> list[tuple[risk.Failures, Patterns]]:
    """Each reading of the censored times that changes who is at risk, with its patterns of events."""
    first, *others = sample.once(risk.readings)
    # Where follow-up ends for everybody, nobody left before a partner's event.
    others = [replace(other, exit=np.where(first.exit == first.exit.max(), first.exit, other.exit)) for other in others]
    found = []
    for failures in [first, *(other for other in others if not np.array_equal(other.at_risk, first.at_risk))]:
        together = failures.together()
        found.append((failures, Patterns(np.vstack([failures.at_risk, together]), 1 / together.sum(axis=0))))
    return found


def rules(patterns: Patterns) -> tuple[str, ...]:
    """Counting every order of tied events alike understates a ratio, and conditioning on their number overstates it."""
    return ("half", "exact") if patterns.tied else ("half",)


def cox_readings(sample: Sample) -> list[Odds]:
    found = [patterns for _, patterns in sample.once(patterns_of)]
    if sample.ties != "range":
        return [Odds(found[0], sample.ties)]
    return [Odds(patterns, rule) for patterns in found for rule in rules(patterns)]


class HazardRatioScores(Scores):
    """Given who is at risk, an event's arm is a coin with known odds: the stratified Cox model's scores."""

    def __init__(self, sample: Sample, model: Model) -> None:
        super().__init__(sample, model, directions(model))

    @cached_property
    def _readings(self) -> list[WeightedOdds]:
        hazard, found = self.sample.once(risk.hazard_of, covariate_columns), []
        for failures, patterns in self.sample.once(patterns_of):
            departures = hazard.departures(hazard.piece(failures.times), hazard.column(failures.sets))
            weights = np.vstack([np.ones(failures.sets.size), centred(departures, failures.variances)])
            found.append(WeightedOdds(patterns, rules(patterns), weights))
        return found

    def guess(self) -> tuple[float, float]:
        failures = self.sample.once(risk.readings)[0]
        treated = np.maximum(failures.residuals, 0).sum() + 0.25
        control = treated - failures.residuals.sum()
        return treated / control, math.sqrt(0.5 / treated + 0.5 / control)

    def sums(self, effect: float) -> Sums:
        return widest([reading.sums(math.log(effect)) for reading in self._readings])

    def no_effect_pvalue(self) -> float:
        exact = [coin_pvalue(patterns) for _, patterns in self.sample.once(patterns_of)]
        return super().no_effect_pvalue() if None in exact else max(p or 0 for p in exact)


def _after_lowest_cell(sample: Sample) -> list[risk.Failures]:
    """The lowest cell's width depends on the rounding, so every clock starts after it."""
    found = sample.once(risk.readings)
    if not sample.cells or sample.cell_numbers.all():
        return found
    entry = np.zeros(found[0].exit.size) if found[0].entry is None else np.maximum(found[0].entry, 0)
    return [risk.Failures(failures.members, entry, failures.exit) for failures in found]


class HazardDifferenceScores(Scores):
    """Lin and Ying's scores within sets: weighted events less the difference times the weighted time at risk.

    The weights are fitted to these same events, so each event takes its weight from the fit without it.
    """

    def __init__(self, sample: Sample, model: Model) -> None:
        super().__init__(sample, model, directions(model))
        self.hazard = hazard = sample.once(risk.hazard_of, covariate_columns)
        found = sample.once(_after_lowest_cell)
        exposures, self.widths = [self._exposure(failures) for failures in found], self._widths(found[0])
        # The mean of the arms' hazards is at least half their difference.
        least = abs(found[0].residuals.sum()) / (exposures[0].sum() + 1e-300) / 2
        fitted = np.maximum(np.outer(hazard.base, hazard.relative), least)
        unit, centres, times, variances = fitted.mean(), [], [], []
        for k, departure in enumerate([1.0, fitted, np.arange(len(fitted))[:, None], *hazard.columns]):
            flat = np.broadcast_to(departure, fitted.shape).reshape(1, -1)
            shifted = (centred(flat, (exposures[0] / fitted).ravel()) if k else flat).reshape(fitted.shape)
            weight = shifted * (unit / fitted)
            centres.append(flat[0, 0] - shifted[0, 0] if np.vdot(weight**2, exposures[0]) else np.nan)
            times.append([np.vecdot(weight, exposure) for exposure in exposures])
            variances.append([np.vdot(weight**2 * each, exposures[0]) for each in (fitted, 1)])
        information = (exposures[0] / fitted).sum(axis=1)
        self._pull = information / (information.sum() + 1e-300) / np.maximum(hazard.events, 1e-9)
        terms = [self._terms(failures, least, np.array(centres)) * unit for failures in found]
        self._events, self._times = np.array([each.sum(axis=1) for each in terms]).T, np.array(times)
        self._variances = np.array([np.vecdot(terms[0], terms[0]), *np.transpose(variances)])
        # Where the hazard hardly varies, the scale's weights are mostly noise, and two events of a piece move each
        # other's weights. That adds this to the variance (the second term of Skorokhod's isometry).
        moved = np.bincount(hazard.piece(found[0].times), terms[0][0] * found[0].variances, len(fitted))
        moved = moved * np.nan_to_num(centres[1]) / np.maximum(hazard.events, 1e-9)
        self._variances[:2, 1] += moved**2 @ (1 - self._pull * hazard.events)

    def _terms(self, failures: risk.Failures, least: float, centres: Array) -> Array:
        """Each event's weighted residual in each direction. A direction with no centre is constant, and has none."""
        hazard, pieces = self.hazard, self.hazard.piece(failures.times)
        fitted = np.maximum(hazard.without_each(failures), least)
        # Leaving an event out also lowers the mean hazard on which the scale's direction is centred.
        relative = fitted / np.exp(-np.minimum(failures.variances * self._pull[pieces], 1))
        departures = np.vstack(
            [np.ones(fitted.size), relative, pieces, hazard.columns[:, hazard.column(failures.sets)]]
        )
        return np.nan_to_num(departures - centres[:, None], copy=False) * (failures.residuals / fitted)

    def _exposure(self, failures: risk.Failures) -> Array:
        exposure = self.hazard.exposure_of(failures)
        if self.sample.cells:
            # Half of an event's cell is not at risk. With `_per_cell`, that makes the sums exact.
            exposure -= self.hazard.table(failures, np.abs(failures.residuals) * self._cell_widths(failures) / 2)
        return np.maximum(exposure, 0)

    def _cell_widths(self, failures: risk.Failures) -> Array:
        return self.hazard.clock(failures.times) - self.hazard.clock(failures.times - 1)

    def _widths(self, failures: risk.Failures) -> Array:
        """The typical width of a cell in each piece."""
        if not self.sample.cells:
            return np.zeros(self.hazard.base.size)
        squares, counts = (self.hazard.table(failures, self._cell_widths(failures) ** k).sum(axis=1) for k in (2, 0))
        return np.sqrt(squares / np.maximum(counts, 1))

    def _per_cell(self, effect: float) -> Array:
        """The difference as it shows in cells of width h: (2/h)·tanh(δh/2)."""
        half = effect * self.widths / 2 + 1e-300
        return effect * np.tanh(half) / half

    def guess(self) -> tuple[float, float]:
        time = self._times[0, 0].sum()
        if not time:
            return 0.0, 1 / self.sample.pairs.members.values.max()
        return float(self._events[0, 0] / time), math.sqrt(self._variances[:2, 0].max()) / time

    def sums(self, effect: float) -> Sums:
        per_cell = self._per_cell(effect)
        totals = self._events - self._times @ per_cell
        # At the effect under test, the hazard is at least half of it, however few events there are.
        observed, expected, per_hazard = self._variances
        variance = np.maximum(np.maximum(observed, expected), per_hazard * np.abs(per_cell).min() / 2)
        return Sums(totals.min(axis=1), totals.max(axis=1), variance)
