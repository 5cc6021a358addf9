"""The balance's estimate: the root of its effect component, and with a free shape of its shape component too."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from adequacy.balance.check import BalanceScores
from adequacy.models.sample import Sample
from adequacy.models.shapes import log_shape_bounds, starting_shape
from adequacy.models.times import MODELS, FamilyModel
from adequacy.numerics import search
from adequacy.numerics.profile import Profile
from adequacy.results import Interval

_NOTE = "The root of the balance, which removes the pair effects under any censoring."
_PILOT_SETS = 5000


def profile(sample: Sample, model: FamilyModel) -> Profile:
    if not sample.free:
        return replace(sample.once(BalanceScores, model, sample.stated_shape).profile(_NOTE), shape=sample.stated_shape)
    joint = sample.once(_Joint.of, model)
    found = joint.at(joint.log_shape).profile(_NOTE)
    return replace(found, drop=joint.drop, tolerance=3e-3, shape=math.exp(joint.log_shape), shape_ends=joint.shape_ends)


def first_shape(sample: Sample) -> float:
    """A log shape to search from. Each new shape takes a pass over the sets, so many sets get a pilot on a few."""
    if len(sample.pairs) < 4 * _PILOT_SETS:
        return math.log(starting_shape(sample.pairs))
    return _Joint.of(sample.take(np.linspace(0, len(sample.pairs) - 1, _PILOT_SETS).astype(int)), MODELS[0]).log_shape


@dataclass(frozen=True)
class _Joint:
    """The least of a χ² in two equations over one unknown is at most a χ²₁ for the other."""

    sample: Sample
    model: FamilyModel
    log_shape: float
    least: float = 0.0

    @classmethod
    def of(cls, sample: Sample, model: FamilyModel) -> "_Joint":
        start = cls(sample, model, sample.once(first_shape))
        best = start._descend(start._at_root)
        return cls(sample, model, best, start._at_root(best))

    def at(self, log_shape: float) -> BalanceScores:
        return BalanceScores(self.sample, self.model, math.exp(log_shape))

    @property
    def _step(self) -> float:
        return 1.5 / math.sqrt(self.sample.pairs.members.events.sum())

    def _descend(self, function: search.Function) -> float:
        return search.descend(function, self.log_shape, self._step, self.sample.once(_bounds), 1e-2)

    def _at_root(self, log_shape: float) -> float:
        scores = self.at(log_shape)
        return scores.joint(scores.axis.effect(scores.root(1e-2)))

    def _at_effect(self, effect: float, log_shape: float) -> float:
        return self.at(log_shape).joint(effect)

    def drop(self, theta: float) -> float:
        statistic = partial(self._at_effect, self.model.effect(theta))
        return statistic(self._descend(statistic)) - self.least

    def shape_ends(self, confidence_level: float) -> Interval:
        root = math.sqrt(special.chdtri(1, 1 - confidence_level) + self.least)

        def excess(log_shape: float) -> float:
            scores = self.at(log_shape)
            axis = scores.axis
            best = search.descend(
                lambda x: scores.joint(axis.effect(x)), axis.start, axis.step, (-axis.limit, axis.limit), 2e-2
            )
            return math.sqrt(scores.joint(axis.effect(best))) - root

        low, high = (
            search.crossing(excess, self.log_shape, 1.5 * self._step, x, 1e-2) for x in self.sample.once(_bounds)
        )
        return math.exp(low), math.exp(high)


def _bounds(sample: Sample) -> Interval:
    return log_shape_bounds(sample.pairs)
