"""Counts with any law: the line's balance, with each set's own counts as the witness of its level."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from scipy import optimize

from adequacy.equations.base import (
    MANY_EVENTS,
    Equations,
    Terms,
    centred,
    cluster_means,
    differentiate,
    usual_questions,
)
from adequacy.equations.curves import SEEN, Curves, Slice, equal_groups
from adequacy.equations.line import Line
from adequacy.equations.rows import Rows, whole_sets
from adequacy.equations.sandwich import Sandwich
from adequacy.models import boxcox
from adequacy.models.questions import Question
from adequacy.models.sample import Sample
from adequacy.pairs import Pairs
from adequacy.results import Array

# The witness is a sum of exp(−t·level) at these t, per typical level, which falls about as the level's rank rises.
_DECAYS = (0.5, 2.0)
_MATCHED = np.array([0, 0.25, 0.5, 1, 2, 4, 8])
_LEVELS = np.geomspace(1 / 64, 64, 49)


class Amounts(Curves):
    """Outcomes of zero or more, whose sets' own levels place the line between λ = 0 and 1."""

    # The counts in one unit of the outcome.
    grain = 1.0

    def __init__(self, sample: Sample, questions: Sequence[Question], rows: Rows | None = None) -> None:
        super().__init__(sample, questions)
        self.rows = rows or whole_sets(sample.pairs.members, sample.pairs.adjusters.columns)

    @cached_property
    def law(self) -> boxcox.LevelLaw:
        """A law with the sets' own mean level, and their means of exp(−t·level) at a few t (methods.md, "The scale").

        The curve is smooth, so every such law gives nearly the same chord.
        """
        rows = self.rows
        size = 2 * rows.each_at_risk * self.level * self.grain
        # A set with little exposure can show only a small t.
        least = np.quantile(size.min(axis=0), 0.25, method="lower")
        used = np.flatnonzero(size.min(axis=0) >= least)
        counts = rows.events[:, used] * self.grain
        decays = _MATCHED * least / (_MATCHED + least)
        estimates = (np.exp(np.sum(counts * np.log1p(-t / size[:, used]), axis=0)) for t in decays)
        seen = [np.average(each, weights=rows.precision[used]) for each in estimates]
        moments = np.vstack([np.exp(-np.outer(decays, _LEVELS)), _LEVELS])
        chances = optimize.nnls(moments, np.r_[seen, 1])[0]
        witness = np.sum([np.exp(-_LEVELS * t * least / (2 * t + least)) for t in _DECAYS], axis=0)
        return boxcox.LevelLaw(_LEVELS, chances / chances.sum(), witness)

    @cached_property
    def leverage(self) -> Array:
        return self.rows.precision * (self.rows.failed.mean(axis=0) + self.level)

    @cached_property
    def sandwich(self) -> Sandwich:
        return Sandwich(self.sample.pairs, 1 + self.rows.n_adjusters, self.leverage)

    @cached_property
    def covariates(self) -> Array:
        return centred(self.sample.columns, self.leverage)

    @cached_property
    def reach(self) -> Array:
        """The square of each covariate's sum with the sets' standardised levels."""
        level = np.sqrt(self.rows.failed.sum(axis=0))
        return (self.covariates @ (self.rows.precision * (level - level.mean()))) ** 2 / (level.var() or 1.0)

    @cached_property
    def distinct(self) -> tuple[Pairs, Array | slice]:
        """The distinct pairs of counts, which are far fewer, and each set's place among them."""
        pairs = self.sample.pairs
        if pairs.design:
            return pairs, slice(None)
        treated, control = pairs.outcomes.astype(np.int64)
        _, first, index = np.unique(treated * (control.max() + 1) + control, return_index=True, return_inverse=True)
        return self.sample.take(first).pairs, index

    def control_levels(self, lam: float, gap: float) -> Array:
        rates = self.rows.failed[1]
        return np.quantile(rates[rates > 0] if rates.any() else rates, SEEN)


class AmountLine(Line):
    """One line serves every set: the curve's chord over their levels."""

    curved = False
    statistic = "wald"
    uneven = True
    # The least variance of an outcome, over its mean.
    least_dispersion = 1.0
    curves: Amounts

    def __init__(self, amounts: Amounts, lam: float) -> None:
        super().__init__(amounts, amounts.rows, lam)
        self.by_likelihood = self.start.size > 1
        self.sandwich = amounts.sandwich

    def line(self, gap: float, level: Array) -> tuple[Array, Array]:
        return boxcox.chord(self.lam, gap, self.curves.law) if self.lam not in (0, 1) else super().line(gap, level)

    def removal(self, parameters: Array, pairs: Pairs) -> tuple[Array, Array]:
        """Each member's mean, per unit of exposure, is `factor` times the sum of its set's level and `offset`."""
        members = pairs.members
        slope, intercept = (float(each[0]) for each in self.line(float(parameters[0]), np.ones(1)))
        root = math.sqrt(slope)
        factor = members.by_arm(np.array([[root], [1 / root]]))
        if parameters.size > 1:
            factor = factor * np.exp(parameters[1:] @ pairs.adjusters.columns)
        return factor * self.curves.level, intercept * (members.treated / factor - 0.5 / root)

    def _dispersed(self, parameters: Array, poisson: Callable[[], Array]) -> Array:
        """In larger sets a small arm can miss a long tail, which the other members show by their own spread."""
        pairs = self.curves.sample.pairs
        members = pairs.members
        if members.paired:
            return self.least_dispersion * poisson()
        factor, offset = self.removal(parameters, pairs)
        size = factor if members.exposure is None else factor * members.exposure
        share = size / members.each(members.set_total(size))
        means = size * offset + share * members.each(members.set_total(members.values - size * offset))
        dispersion = np.sum((members.values - means) ** 2) / (np.maximum(means, 0) @ (1 - share) or np.inf)
        return max(dispersion, self.least_dispersion) * poisson()

    @abstractmethod
    def witnessed(self, parameters: Array, asked: int) -> Array:
        """Each set's contributions to the first `asked` questions."""

    def terms(self, parameters: Array, asked: int) -> Terms:
        found = super().terms(parameters, 0)
        assert found.expected
        found = replace(found, expected=partial(self._dispersed, parameters.copy(), found.expected))
        if not asked:
            return found
        values = self.witnessed(parameters, asked)
        slopes = differentiate(lambda moved: self.witnessed(moved, asked), parameters, values)
        return Terms(np.vstack([found.values, values]), np.vstack([found.slopes, slopes]), expected=found.expected)


class CountLine(AmountLine):
    """Away from a ratio the arms can be unequally noisy, and at |λ| = 1 a trend must hold for either arm as witness."""

    @property
    def _leans(self) -> list[float]:
        """From both arms alike (0) towards the treated arm alone (1) and the control arm alone (−1)."""
        reach = min(abs(self.lam), 1)
        return [0, reach, -reach] if reach else [0]

    def terms(self, parameters: Array, asked: int) -> Terms:
        """A covariate can follow the curve's departures from its chord, as closely as it follows the level."""
        found = super().terms(parameters, asked)
        if asked < 2 or self.lam in (0, 1):
            return found
        law = self.curves.law
        treated, control = boxcox.point(self.lam, parameters[0], law.levels, boxcox.CHORD_REACH)
        slope, intercept = self.line(parameters[0], law.levels)
        departure = law.chances @ (treated - slope * control - intercept) ** 2
        return replace(found, noise=np.pad(self.curves.reach * departure, (1, 2)))

    def witnessed(self, parameters: Array, asked: int) -> Array:
        """The arms' difference times a rising function of their level (methods.md, "Counts").

        If Y is Poisson with mean s·M, then (1 − t/s)^Y has mean exp(−tM), and its product with Y/(s − t) has mean
        M·exp(−tM). So the counting noise drops out, and only noise in the members' own means can mimic a trend.
        """
        pairs, index = self.curves.distinct
        members = pairs.members
        factor, offset = self.removal(parameters, pairs)
        size = factor if members.exposure is None else factor * members.exposure
        least = members.least(size)
        weight = members.precision * least / self.curves.level
        plain = weight * np.subtract(*members.mean(members.values / size - offset))
        wanted = np.multiply.outer(_DECAYS, 2 / members.sizes.sum(axis=0))
        decays = members.each(wanted * least / (wanted + least))

        def trend(lean: float) -> Array:
            scale = np.zeros(members.n_sets)
            witness = np.zeros(members.n_sets)
            for own in decays * members.by_arm(np.array([[1 + lean], [1 - lean]]) / 2):
                seen = np.exp(members.set_total(members.values * np.log1p(-own / size) + own * offset))
                difference = np.subtract(*members.mean(members.values / (size - own) - offset))
                typical = np.exp(-members.set_total(own))
                scale += plain * typical - weight * difference * seen
                witness += typical - seen
            if pairs.links and members.cluster is not None:
                information = weight * self.rows.failed.mean(axis=0) ** (1 - np.clip(self.lam, 0, 1))
                scale -= cluster_means(witness, information, members) * plain
            return scale[index]

        alike, *leaning = map(trend, self._leans)
        return np.vstack([alike, self.curves.covariates[: asked - 1] * plain[index], *leaning])


class CountCurves(Amounts):
    def __init__(self, sample: Sample, rows: Rows | None = None) -> None:
        super().__init__(sample, usual_questions(sample.pairs, "the set's level"), rows)

    def at(self, lam: float) -> list[Equations]:
        line = CountLine(self, lam)
        # In larger sets the dispersion counts too, so that many events can say as little as a few.
        few = self.rows.events.sum(axis=1).min() < MANY_EVENTS
        line.sparse = lam == 1 and (few or not self.sample.pairs.members.paired)
        return [line]

    def by_level(self, lam: float, gap: float) -> list[Slice]:
        """A Poisson count Y has E[Y·g(Y − 1)] = mean·E[g(Y)]. So a member's count goes to the group that its set
        would be in without one of them; otherwise low totals would force small differences.
        """
        members = self.sample.pairs.members
        factor, _ = CountLine(self, lam).removal(np.array([gap]), self.sample.pairs)
        size = factor if members.exposure is None else factor * members.exposure
        step = self.level / size / members.each(members.sizes.sum(axis=0))
        level = members.set_total(members.values * step)
        cuts = equal_groups(level)
        group = np.searchsorted(cuts, level)
        counted = np.searchsorted(cuts, members.each(level) - step)
        slices = []
        for each in np.unique(group):
            kept = replace(members, values=members.values * (counted == each))
            rows = replace(whole_sets(kept, self.sample.pairs.adjusters.columns), end=(group == each) * 1.0)
            slices.append(Slice(float(level[group == each].mean()), CountCurves(self.sample, rows)))
        return slices
