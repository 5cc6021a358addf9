"""Yes/no outcomes: the odds ratio by conditional likelihood, and risks by the line's balance."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from adequacy.equations.base import MANY_EVENTS, Equations, Terms, centred, usual_questions
from adequacy.equations.curves import Predicted
from adequacy.equations.levels import Levels
from adequacy.equations.line import Line
from adequacy.equations.patterns import Odds, Patterns
from adequacy.equations.rows import Rows, whole_sets
from adequacy.errors import InputError
from adequacy.models.sample import Sample
from adequacy.pairs.members import Members
from adequacy.results import Array

_MOST_STATES = 10**8


class Risks(Predicted):
    """A set's outcomes say nothing about its own risk, so every question needs a covariate."""

    ceiling = 1.0

    def __init__(self, sample: Sample) -> None:
        pairs = sample.pairs
        super().__init__(sample, usual_questions(pairs, "the underlying risk") if pairs.covariates else ())
        self.rows = whole_sets(pairs.members, pairs.adjusters.columns)
        self.witness = "covariates" if pairs.covariates else None

    def at(self, lam: float) -> list[Equations]:
        line = Line(self, self.rows, lam)
        line.bounded = True
        line.by_likelihood = self.rows.n_adjusters > 0
        line.sparse = int(np.sum(self.rows.failed[0] != self.rows.failed[1])) < MANY_EVENTS
        return [line]

    @cached_property
    def log_level_from_totals(self) -> Array:
        """Each set's, fitted to the numbers of events alone. The odds ratio's scores are conditional on those."""
        rows = self.rows
        pooled = replace(rows, events=rows.at_risk * rows.events.sum(axis=0) / rows.at_risk.sum(axis=0))
        levels = Levels.fit(pooled, self.sample.columns)
        return levels.place(pooled).places.at_event(levels.log_level)

    def odds(self) -> list[Equations]:
        pairs = self.sample.pairs
        members = pairs.members
        if not len(pairs.adjusters):
            odds: _Odds = Hypergeometric(self.rows)
        else:
            # In a case-control study the adjusters predict who is a case, and otherwise the outcome.
            response, exposure = (members.treated, members.values)[:: 1 if pairs.origin.case_control else -1]
            design = np.vstack([exposure, pairs.adjusters.columns])
            odds = ConditionalLogit(members, response * 1.0, np.ones(response.size, bool), design, self.rows)
        odds.risks = self
        odds.questions = self.questions
        return [odds]


class _Odds(Equations):
    """Given each set's number of events, the scores of their places. The parameters are log odds ratios."""

    statistic = "information"
    risks: Risks | None = None
    rows: Rows
    # The rows in which some members have an event and some have none.
    mixed: Array

    @property
    def sets(self) -> Array:
        return self.rows.sets[self.mixed]

    def _reuse(self, effect: float, variances: Array) -> float:
        """What the variance is multiplied by, as a person brings the same outcome to each of their sets.

        The arm that the rarer outcome falls to less often has the greater part of the variance.
        """
        if self.rows.uses is None or not variances.any():
            return 1.0
        treated, control = self.rows.each_at_risk[:, self.mixed]
        odds = np.exp(np.clip([[effect], [-effect]], -30, 30)) * treated
        of_event, of_none = odds / (odds + control)
        risk = self.risks.level if self.risks else 0.0
        share = (1 - risk) * of_event + risk * of_none
        uses = self.rows.uses[:, self.mixed]
        return float(np.average((1 - share) * uses[0] + share * uses[1], weights=variances))

    def _with_questions(
        self, effect: float, scores: Array, covariances: Array, information: Array, asked: int
    ) -> Terms:
        """`covariances` has each set's covariance of the effect's score with every score."""
        reuse = self._reuse(effect, covariances[0])
        if not (asked and self.risks):
            return Terms(scores, -information, self.sets, lambda: reuse * information)
        along = np.vstack([self.risks.log_level_from_totals, self.risks.sample.columns])
        weights = centred(along[:asked, self.sets], covariances[0])
        cross = weights @ covariances.T
        expected = np.block([[information, cross.T], [cross, (weights * covariances[0]) @ weights.T]])
        values = np.vstack([scores, weights * scores[0]])
        return Terms(values, -expected[:, : len(scores)], self.sets, lambda: reuse * expected)


class Hypergeometric(_Odds):
    """Without adjusters, the number of treated events is noncentral hypergeometric, and the effect's test exact."""

    def __init__(self, rows: Rows) -> None:
        events = rows.events.sum(axis=0)
        self.rows = rows
        self.mixed = mixed = np.flatnonzero((events > 0) & (events < rows.at_risk.sum(axis=0)))
        self.odds = Odds(Patterns(rows.each_at_risk[:, mixed], rows.events[:, mixed]), "exact")
        self.start = np.clip(self.odds.peak[:1], -4, 4)

    def terms(self, parameters: Array, asked: int) -> Terms:
        residuals, variances = (each[None, self.odds.patterns.index] for each in self.odds.moments(parameters[0]))
        return self._with_questions(parameters[0], residuals, variances, variances.sum(keepdims=True), asked)

    def own_z(self, effect: float) -> float:
        return self.odds.exact_z(effect) if self.mixed.size else 0.0


class ExactTies(Hypergeometric):
    """Cox's exact rule for ties, with Wald's interval as R gives it."""

    def own_z(self, effect: float) -> None:  # type: ignore[override]
        return None


@dataclass(frozen=True, eq=False)
class _SameSize:
    """Sets of one size. `design` has shape (parameters, members, sets)."""

    design: Array
    observed: Array
    events: Array


class ConditionalLogit(_Odds):
    """Conditional logistic regression of `response` on `design`, among the members who are `present`."""

    def __init__(self, members: Members, response: Array, present: Array, design: Array, rows: Rows) -> None:
        self.start = np.zeros(len(design))
        events = members.set_total(response).astype(int)
        sizes = members.set_total(present)
        order = np.flatnonzero(present)[np.argsort(members.sets[present], kind="stable")]
        firsts = np.cumsum(sizes) - sizes
        mixed = np.flatnonzero((events > 0) & (events < sizes))
        if int(sizes[mixed] @ events[mixed]) * len(design) > _MOST_STATES:
            raise InputError("The sets are too large for conditional logistic regression. Match more finely.")
        self.rows = rows
        self.mixed = mixed = mixed[np.argsort(sizes[mixed], kind="stable")]
        self._groups = []
        for size in np.unique(sizes[mixed]):
            chosen = mixed[sizes[mixed] == size]
            index = order[firsts[chosen] + np.arange(size)[:, None]]
            self._groups.append(
                _SameSize(design[:, index], (design[:, index] * response[index]).sum(axis=1), events[chosen])
            )

    @staticmethod
    def of_rows(rows: Rows) -> Equations:
        """Cox's exact rule for ties takes each row as such a set."""
        if rows.entries:
            layout = rows.entries.layout
            design = np.vstack([layout.treated, rows.entries.adjusters])
            return ConditionalLogit(layout, layout.values, np.asarray(layout.exposure) > 0, design, rows)
        if rows.gaps is None:
            return ExactTies(rows)
        layout = Members.blank(np.ones(rows.events.shape, int))
        design = np.vstack([layout.treated, np.hstack([rows.gaps, 0 * rows.gaps])])
        return ConditionalLogit(layout, rows.events.ravel(), layout.events, design, rows)

    def terms(self, parameters: Array, asked: int) -> Terms:
        none = np.empty((parameters.size, 0))
        scores = [none]
        covariances = [none]
        information = np.zeros((parameters.size, parameters.size))
        for group in self._groups:
            mean, covariance, total = _given_events(group, parameters)
            scores.append(group.observed - mean)
            covariances.append(covariance)
            information += total
        return self._with_questions(parameters[0], np.hstack(scores), np.hstack(covariances), information, asked)


def _given_events(group: _SameSize, parameters: Array) -> tuple[Array, Array, Array]:
    """Given the number of events: the mean of the design's sum over them, its covariance with its first row, and the
    total of its covariance matrices. This is the recursion of Gail, Lubin and Rubinstein (1981).

    After each member, state k holds the ways in which k of the members so far could have had events.
    """
    n_parameters, _, n_sets = group.design.shape
    most = int(group.events.max())
    log_ways = np.full((most + 1, n_sets), -1e200)
    log_ways[0] = 0
    means = np.zeros((n_parameters, most + 1, n_sets))
    steps = []
    for member in group.design.swapaxes(0, 1):
        with_event = log_ways[:-1] + parameters @ member
        log_ways[1:] = np.logaddexp(log_ways[1:], with_event)
        chance = np.exp(with_event - log_ways[1:])
        change = member[:, None] + means[:, :-1] - means[:, 1:]
        means[:, 1:] += chance * change
        steps.append((chance, change))
    # Going back, each member's event is a coin, and the variances of these coins add.
    state = (np.arange(1, most + 1)[:, None] == group.events) * 1.0
    mean = (means[:, 1:] * state).sum(axis=1)
    covariance = np.zeros((n_parameters, n_sets))
    total = np.zeros((n_parameters, n_parameters))
    for chance, change in reversed(steps):
        weighted = change * (state * chance * (1 - chance))
        covariance += (weighted * change[0]).sum(axis=1)
        total += weighted.reshape(n_parameters, -1) @ change.reshape(n_parameters, -1).T
        leaving = state * chance
        state = state - leaving
        state[:-1] += leaving[1:]
    return mean, covariance, total
