"""What a method supplies to the solver (methods.md, "One set of equations")."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from adequacy.equations.sandwich import Sandwich
from adequacy.models.questions import Question, covariate_questions
from adequacy.pairs import Pairs
from adequacy.pairs.members import Members
from adequacy.results import Array

# The shares of α. They are fixed, so that naming a covariate takes nothing from another question.
SCALE_SHARE = 0.85
OWN_SHARE = 0.075
COVARIATE_SHARE = 0.05
# With fewer events than this, or discordant sets, the variance can change much across an interval.
MANY_EVENTS = 1000
# The step of a numerical derivative.
NUDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Terms:
    """The contributions at given parameters: a row for each parameter, and then one for each question. Any further
    rows put the first question again, with other witnesses of the sets' levels.

    `values` has a column for each set, or else for each of `sets`, which may repeat. `slopes` has the derivatives of
    the rows' totals, with shape (rows, parameters). `expected()` gives the totals' covariance under the model, if it
    has one: of all the rows, or of the parameters' alone. `noise` is further variance in each question, from
    weights that were fitted to the same data.
    """

    values: Array
    slopes: Array
    sets: Array | None = None
    expected: Callable[[], Array] | None = None
    noise: Array | float = 0.0


class Equations(ABC):
    """One model's sums, under one reading of the recorded values.

    Parameters have no unit, and a change of 1 is large. The first is the effect, whose sum falls as it rises.
    """

    # The first parameter times this is the model's θ.
    unit = 1.0
    start: Array
    questions: Sequence[Question] = ()
    effect_share = 0.025
    # How the effect is tested: by its sum; by its estimate; or by its estimate with a likelihood's standard error.
    statistic: Literal["score", "wald", "information"] = "score"
    # Their own, if the sets differ by design in their information about the effect.
    sandwich: Sandwich | None = None
    # The effect beyond which there is no finite root.
    limit = 30.0
    # Whether one of Newton's steps reaches the root.
    linear = False
    # Whether the variance can change much across a short interval, so that Wald's will never do.
    sparse = False
    # Whether Wald's test may be used at an effect where the other parameters have no root.
    wald_stands_in = False
    # Whether a few sets can supply most of a question's variance, as a few clusters can.
    uneven = False
    # For sums that move in jumps, a rough standard error by which to search; otherwise 0.
    stride = 0.0
    # The precision of a normal prior on each adjuster's slope, where an infinite slope is no fault.
    prior = 0.0

    @abstractmethod
    def terms(self, parameters: Array, asked: int) -> Terms:
        """The contributions to the estimating sums, and to the first `asked` questions."""

    def estimating(self, parameters: Array) -> Terms:
        """The estimating sums' terms. The prior's pull on each adjuster is shared among the informative sets."""
        found = self.terms(parameters, 0)
        if not self.prior:
            return found
        precision = np.diag(np.r_[0, np.full(parameters.size - 1, self.prior)])
        pull = np.copysign(precision, found.slopes)
        informative = found.values.any(axis=0)
        values = found.values + np.outer(pull @ parameters, informative) / max(informative.sum(), 1)
        expected = precision + found.expected() if found.expected else precision
        return Terms(values, found.slopes + pull, found.sets, expected.copy)

    def shape_at(self, parameters: Array) -> float:
        """The Weibull shape, for equations that have one."""
        return 1.0

    def own_z(self, effect: float) -> float | None:
        """The effect's z-score for independent sets, if it has a law of its own."""
        return None

    def confirms(self, parameters: Array, rising: bool) -> Array | None:
        """Where the scale is judged by each set's own level: terms whose sum is positive only if a trend is real."""
        return None


def usual_questions(pairs: Pairs, level: str, own: Question | None = None) -> list[Question]:
    """A trend with this `level`, the kind's `own` question, and the covariates', which otherwise take its share."""
    scale = Question.trend("scale", "scale", SCALE_SHARE, level)
    if own:
        return [scale, own, *covariate_questions(pairs, COVARIATE_SHARE)]
    return [scale, *covariate_questions(pairs, COVARIATE_SHARE + OWN_SHARE)]


def differentiate(function: Callable[[Array], Array], parameters: Array, values: Array) -> Array:
    """The slopes of the totals of `function`, whose `values` at these parameters are given."""
    moved = [function(parameters + nudge).sum(axis=1) for nudge in NUDGE * np.eye(parameters.size)]
    return (np.array(moved) - values.sum(axis=1)).T / NUDGE


def centred(rows: Array, weights: Array) -> Array:
    """Rows less their weighted means, which takes the effect's direction out of each."""
    shifted = rows - (rows @ weights / (float(weights.sum()) or 1.0))[..., None]
    # A row that is constant wherever there is weight would leave only float error to be standardised.
    return np.where(np.abs(shifted) > 1e-9 * np.abs(rows), shifted, 0)


def cluster_means(values: Array, weights: Array, members: Members) -> Array:
    """Each set's copy of its cluster's weighted mean. Clusters of one set are pooled.

    An effect that varies between clusters moves their levels too, so a set's own level is judged within its cluster.
    """
    assert members.cluster is not None
    cluster = members.least(members.cluster).astype(int)
    group = np.where(np.bincount(cluster)[cluster] > 1, cluster + 1, 0)
    total = np.bincount(group, weights)
    return (np.bincount(group, weights * values) / np.where(total > 0, total, 1))[group]
