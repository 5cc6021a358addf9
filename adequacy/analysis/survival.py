"""Each arm's survival or, with competing events, cumulative incidence. Members weigh as in the estimates."""

from dataclasses import dataclass

import numpy as np

from adequacy.analysis.diagnostics import thinned
from adequacy.pairs import Pairs
from adequacy.pairs.members import Members
from adequacy.results import Array, Curve

_MOST_MARKS = 200
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Arm:
    """The steps of the curve, its height at the censored times (if they are few), and the numbers at risk."""

    steps: Curve
    censored: Curve
    at_risk: Array


def extent(pairs: Pairs) -> tuple[float, float]:
    """The stretch of time to show. A long thin tail would squeeze the rest against the axis."""
    members = pairs.members
    most, last = np.quantile(members.values, [0.95, 1])
    start = float(np.min(members.entered))
    return start, float(most if last - start > 2 * (most - start) > 0 else last)


def _weight_before(times: Array, moments: Array, weights: Array) -> Array:
    order = np.argsort(moments)
    return np.r_[0, np.cumsum(weights[order])][np.searchsorted(moments[order], times)]


def incidence(exit: Array, events: Array, competing: Array, entry: Array, weights: Array) -> Curve:
    """Aalen and Johansen's estimate, which without competing events is one less Kaplan and Meier's."""
    ended = events | competing
    times, index = np.unique(exit[ended], return_inverse=True)
    at_risk = _weight_before(times, entry, weights) - _weight_before(times, exit, weights)
    still_free = np.cumprod(np.r_[1, 1 - np.bincount(index, weights[ended]) / at_risk])[:-1]
    own = np.bincount(index, (events * weights)[ended]) / at_risk
    return Curve(np.r_[max(entry.min(), 0), times], np.r_[0, np.cumsum(still_free * own)])


def _spread_between_bounds(members: Members, weights: Array) -> Array:
    """At their upper bounds, the events of an arm that is seen less often would seem to come later."""
    if members.lower is None:
        return members.values
    earliest = np.maximum(members.lower, members.entered)
    alike = np.array([weights, members.events, earliest, members.values])
    ranks = np.concatenate([np.argsort(np.lexsort(alike[:, arm])) for arm in members.arms])
    evenly = (ranks + 1) * _GOLDEN % 1
    return earliest + evenly * (members.values - earliest)


def arms(pairs: Pairs, times: Array) -> list[Arm]:
    """The treated and the control arm, with the numbers at risk just before each of `times`.

    A person counts in each of their sets, and a set weighs the same in both arms, so the curves keep the balance that
    the matching made.
    """
    members = pairs.members
    # A member who enters at zero is at risk of an event recorded as zero.
    entry = np.where(members.entered > 0, members.entered, np.full(members.values.size, -1.0))
    competing = np.zeros(entry.size, bool) if members.cause is None else members.cause > 0
    weights = members.by_arm(members.precision / members.sizes)
    ends = _spread_between_bounds(members, weights)
    found = []
    for part in members.arms:
        index = np.arange(entry.size)[part]
        index = index[entry[index] < ends[index]]
        exit = ends[index]
        curve = incidence(exit, members.events[index], competing[index], entry[index], weights[index])
        heights = 1 - curve.y if members.cause is None else curve.y
        shown = thinned(heights.size)
        lost = exit[~(members.events | competing)[index]]
        lost = lost if lost.size <= _MOST_MARKS else lost[:0]
        at_risk = [np.count_nonzero((exit >= time) & (entry[index] < time)) for time in times]
        steps = Curve(np.r_[curve.x[shown], exit.max()], np.r_[heights[shown], heights[-1]])
        found.append(Arm(steps, Curve(lost, heights[np.searchsorted(curve.x, lost, "right") - 1]), np.array(at_risk)))
    return found
