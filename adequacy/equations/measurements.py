"""Measurements whose members are exchangeable once the effect is removed (methods.md, "Measurements")."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import special

from adequacy.equations.base import OWN_SHARE, Equations, Terms, centred, cluster_means, usual_questions
from adequacy.equations.counts import AmountLine, Amounts
from adequacy.equations.curves import SEEN, Curves, Slice, equal_groups
from adequacy.equations.sandwich import Sandwich
from adequacy.models.questions import Question
from adequacy.models.sample import Sample
from adequacy.pairs.members import Members
from adequacy.pairs.recording.thresholds import STEPS_FOR_SYMMETRY
from adequacy.results import Array

# The deviation, in typical deviations, beyond which a member counts for little more.
_REACH = 2.5
# For normal errors, a pair's typical deviation over the standard deviation of its difference.
_TYPICAL = 0.34
_KNOTS = np.linspace(0, 1, 12)
_SKEWED = "is not the same in every set: the differences are skewed"
_SYMMETRY = Question("symmetry", "scale", OWN_SHARE, _SKEWED, _SKEWED)


def _ranks(values: Array) -> Array:
    """From 0 to 1, by interpolating between quantiles, so that equal values have one rank."""
    knots = np.sort(values)[(_KNOTS * (values.size - 1)).round().astype(int)]
    return np.interp(values, knots, _KNOTS)


@dataclass(frozen=True, eq=False)
class _Bounded:
    """The questions' `values` for each set. Their derivatives are each set's `weights` times each member's `gain`.

    `bounded` has each member's bounded deviation.
    """

    values: Array
    weights: Array
    gain: Array
    bounded: Array

    def unseen_variance(self, sample: Sample) -> Array:
        """What each question's squares lack of its variance over all the ways of dealing the members to the arms."""
        members = sample.pairs.members
        spread = members.set_total(members.centred(self.bounded) ** 2) / (members.sizes.sum(axis=0) - 1)
        permuted = self.weights**2 @ (members.set_total(sample.unexplained_arm**2) * spread)
        return np.maximum(permuted - np.sum(self.values**2, axis=1), 0)


def _bounded(
    sample: Sample, deviations: Array, level: Array, step: Array | float, asked: int, rounding: Array | None = None
) -> _Bounded:
    """The arms' difference in bounded deviations from the set's mean, weighted by functions of its `level`.

    `step` is the rounding step on the deviations' scale, and `rounding` the variance that it adds to each member.
    """
    members = sample.pairs.members
    rank = _ranks(level)
    smoother = np.array([(1 - rank) ** 2, 2 * rank * (1 - rank), rank**2])
    mass = smoother.sum(axis=1)
    typical = (smoother @ members.set_mean(np.sqrt(np.abs(deviations))) / np.where(mass > 0, mass, 1) @ smoother) ** 2
    # A reach of at least a step keeps the bound smooth across the lattice of rounded values.
    reach = members.each(np.maximum(_REACH * typical, step + 1e-100))
    length = np.hypot(deviations, reach)
    # With the arm itself, an adjuster that acts on another scale would pass for a trend in the effect.
    arm = sample.unexplained_arm
    bounded = deviations / length
    scores = members.set_total(arm * bounded)
    gain = arm * (reach / length) ** 2 / length
    information = members.set_total(gain * arm)
    if rounding is not None:
        # Rounding adds more noise to one arm, so the level is regressed on the difference to leave them uncorrelated.
        contrast = arm / members.each(members.precision)
        variance = np.maximum((typical / _TYPICAL) ** 2, members.set_total(contrast**2 * rounding))
        slope = members.set_mean(contrast * rounding) / (variance + 1e-100)
        rank = _ranks(level - slope * members.set_total(contrast * deviations))
    weights = centred(np.vstack([rank, rank, sample.columns])[:asked], information)
    if members.cluster is not None:
        weights[0] -= cluster_means(weights[0], information, members)
    weights[1:2] = typical >= _TYPICAL * STEPS_FOR_SYMMETRY * step
    return _Bounded(weights * scores, weights, gain, bounded)


def _confirming(members: Members, aligned: Array, rising: bool) -> Array:
    """Whatever the arms' noises, E[D·g(control)] ≤ 0 ≤ E[D·g(treated)] for a rising g, if the effect is constant."""
    treated, control = members.mean(aligned)
    rank = _ranks(control if rising else -treated)
    difference = members.precision * (treated - control)
    return difference * (rank - np.average(rank, weights=members.precision))


class Shift(Equations):
    """Least squares within sets, after the Box-Cox transform. The parameters are the gap and the adjusters' slopes.

    The values are read as recorded, or as `rounded`, with an error that is uniform across one step.
    """

    statistic = "wald"
    linear = True
    limit = 1e100

    def __init__(self, curves: MeasurementCurves, lam: float, *, rounded: bool = False) -> None:
        self._curves = curves
        self._lam = lam
        self._members = members = curves.sample.pairs.members
        self.questions = curves.questions
        self.unit = curves.level**lam
        self.sandwich = curves.sandwich
        self.start = np.zeros(len(curves.design))
        self._values = curves.relative - 1 if lam == 1 else special.boxcox(curves.relative, lam)
        self._rounding = None
        if rounded:
            self._rounding = (curves.sample.resolution / curves.level * curves.relative ** (lam - 1)) ** 2 / 12
            # Sheppard's correction: half the error's variance times the transform's curvature.
            self._values -= (lam - 1) / 2 * self._rounding / curves.relative**lam
        self._level = members.set_mean(self._values)
        self._centred = self._values - members.each(self._level)

    def terms(self, parameters: Array, asked: int) -> Terms:
        curves = self._curves
        members = self._members
        deviations = self._deviations(parameters)
        values = members.set_total(curves.design * deviations)
        expected = partial(self._least_covariance, deviations)
        if not asked:
            return Terms(values, -curves.products, expected=expected)
        found = self._bounded(parameters, deviations, asked)
        questions = found.values
        slopes = self._slopes(found)
        noise = np.zeros(asked)
        if not members.paired:
            # A small arm's mean can be far out beside the values in low sets, which would pass for a trend. So trends
            # are sought one step nearer the root of `symmetry`, and that allows for the estimate's full variance.
            nearer = parameters.copy()
            nearer[0] += questions[1].sum() / (slopes[1, 0] or np.inf)
            moved = self._bounded(nearer, self._deviations(nearer), asked)
            trends = np.arange(asked) != 1
            questions[trends] = moved.values[trends]
            slopes[trends] = self._slopes(moved)[trends]
            noise = moved.unseen_variance(curves.sample)
            missed = max(expected()[0, 0] - values[0] @ values[0], 0)
            noise[1] = missed * (slopes[1, 0] / curves.products[0, 0]) ** 2
        return Terms(np.vstack([values, questions]), -np.vstack([curves.products, slopes]), None, expected, noise)

    def _deviations(self, parameters: Array) -> Array:
        deviations = self._centred - parameters @ self._curves.design
        # Float error must not pass for noise where there is none.
        deviations[np.abs(deviations) < 1e-13 * (1 + np.abs(self._values))] = 0
        return deviations

    def _bounded(self, parameters: Array, deviations: Array, asked: int) -> _Bounded:
        members = self._members
        level = self._level if members.paired else self._level - parameters[0] * members.set_mean(members.treated)
        return _bounded(self._curves.sample, deviations, level, self._step(), asked, self._rounding)

    def _slopes(self, found: _Bounded) -> Array:
        """How fast each question's total falls with each parameter."""
        return found.weights @ self._members.set_total(found.gain * self._curves.design).T

    def _least_covariance(self, deviations: Array) -> Array:
        """The sandwich is unsteady with many adjusters, and too small if a small arm has missed a long tail.
        So the variance is at least that of least squares.

        Rounded differences can all agree by chance, so it is also at least as if one value were a step away.
        """
        products = self._curves.products
        df = max(deviations.size - self._members.n_sets - len(products), 1)
        least_squares = deviations @ deviations / df if len(products) > 1 or not self._members.paired else 0.0
        one_step = (np.min(self._step()) * np.abs(self._curves.sample.arm).min()) ** 2 / products[0, 0]
        return products * max(least_squares, one_step)

    def _step(self) -> Array | float:
        step = self._curves.sample.resolution / self._curves.level
        if not step or self._lam == 1:
            return step
        return step * self._members.set_mean(self._curves.relative) ** (self._lam - 1)

    def aligned(self, parameters: Array) -> Array:
        """The transformed values, with half the effect taken from each arm."""
        adjusted = self._values - parameters[1:] @ self._curves.design[1:]
        return adjusted - parameters[0] * (self._members.treated - 0.5)

    def confirms(self, parameters: Array, rising: bool) -> Array:
        return _confirming(self._members, self.aligned(parameters), rising)


class MeasurementCurves(Curves):
    def __init__(self, sample: Sample) -> None:
        super().__init__(sample, usual_questions(sample.pairs, "the set's level", _SYMMETRY))
        values = sample.pairs.members.values
        self._positive = bool(values.min() > 0)
        self.level = math.exp(np.log(values).mean()) if self._positive else float(np.abs(values).mean()) or 1.0
        self.relative = values / self.level
        self.design = np.vstack([sample.arm, sample.pairs.adjusters.columns])
        self.products = self.design @ self.design.T
        self.sandwich = Sandwich(
            sample.pairs, len(self.design), sample.pairs.members.set_total(sample.unexplained_arm**2)
        )

    @cached_property
    def _with_zeros(self) -> Amounts:
        return _WithZeros(self.sample, self.questions)

    def at(self, lam: float) -> list[Equations]:
        """A zero has no logarithm, so the ratio is then that of the means, and the curve is taken as a line."""
        if lam != 1 and not self._positive:
            return list(self._with_zeros.at(lam))
        if lam != 1 and self.sample.resolution:
            return [Shift(self, lam), Shift(self, lam, rounded=True)]
        return [Shift(self, lam)]

    @property
    def control_mean(self) -> float:
        return float(self.sample.pairs.control.mean())

    def control_levels(self, lam: float, gap: float) -> Array:
        control = self.sample.pairs.control
        return np.quantile(control[control > 0] if control.any() else control, SEEN)

    def by_level(self, lam: float, gap: float) -> list[Slice]:
        members = self.sample.pairs.members
        equations = self.at(lam)[0]
        assert isinstance(equations, Shift | _ZeroLine)
        level = members.set_mean(equations.aligned(np.r_[gap, equations.start[1:]]))
        group = np.searchsorted(equal_groups(level), level)
        parts = (self.sample.take(np.flatnonzero(group == each)) for each in np.unique(group))
        return [
            Slice(float(np.median(part.pairs.members.values)), MeasurementCurves(part))
            for part in parts
            if len(part.pairs) > 2
        ]


class _WithZeros(Amounts):
    @property
    def grain(self) -> float:  # type: ignore[override]
        return 1e9 / self.level  # so fine that there is no counting noise

    def at(self, lam: float) -> list[Equations]:
        return [_ZeroLine(self, lam)]


class _ZeroLine(AmountLine):
    least_dispersion = 0.0  # these are no counts

    def aligned(self, parameters: Array) -> Array:
        factor, offset = self.removal(parameters, self.curves.sample.pairs)
        return self.curves.sample.pairs.members.values / factor - offset

    def witnessed(self, parameters: Array, asked: int) -> Array:
        sample = self.curves.sample
        members = sample.pairs.members
        aligned = self.aligned(parameters)
        deviations = members.centred(aligned)
        deviations[np.abs(deviations) < 1e-13 * np.abs(aligned)] = 0
        step = sample.resolution / self.curves.level
        return _bounded(sample, deviations, members.set_mean(aligned), step, asked).values

    def confirms(self, parameters: Array, rising: bool) -> Array:
        return _confirming(self.curves.sample.pairs.members, self.aligned(parameters), rising)
