"""Inverting a check: the stretches of an axis on which its p-value is above α."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from scipy import optimize

from adequacy.numerics.search import Axis, lowest
from adequacy.results import TINY, Interval

# Well before −log p reaches this, a p-value is too small for a float.
_UNDERFLOW = 1000


class Evaluation(NamedTuple):
    """−log p is the largest of `parts`, each component's −log(p/share). The z-score moves one way along the axis."""

    neg_log_p: float
    effect_z: float
    parts: Sequence[float]


class PValueSearch:
    """A check's −log p along an axis, found with few evaluations.

    It is that of the worst component, and so at least about half the square of the effect's z-score, which
    shows where to look and where to stop. About `nodes` points are spread over that stretch.
    """

    def __init__(self, probe: Callable[[float], Evaluation], axis: Axis, bar: float, nodes: int) -> None:
        self._probe = probe
        self.axis = axis
        self.bar = bar
        self._nodes = nodes
        self._seen: dict[float, Evaluation] = {}
        self.neg_log_p(axis.start)
        self.neg_log_p(axis.start + math.copysign(1.5 * axis.step, axis.start))
        least = axis.step / 2
        for _ in range(100):
            floor = min(self._seen.values()).neg_log_p
            if floor > _UNDERFLOW:
                if any(50 * each.effect_z**2 < floor for each in self._seen.values()):
                    return  # the model fails beyond any doubt, even where the effect is about right
                floor = bar  # so make straight for that place
            # Beyond this value of the effect's z, nothing is accepted or beats the best so far.
            reach = math.sqrt(2 * (max(bar, floor) + 1.25))
            if (position := self._fill(reach)) is None:
                if (position := self._extend(reach, least)) is None:
                    break
                least *= 1.5
            self.neg_log_p(position)
        if min(self._seen) < 0 < max(self._seen) or nodes > 6:
            self.neg_log_p(0.0)  # sets tend to break at no effect
        self._refine()

    def neg_log_p(self, position: float) -> float:
        if position not in self._seen:
            self._seen[position] = self._probe(position)
        return self._seen[position].neg_log_p

    @property
    def best(self) -> float:
        # A component that ignores the effect makes a plateau, on which the effect's z decides.
        return min(self._seen, key=lambda position: (self.neg_log_p(position), abs(self._seen[position].effect_z)))

    def _fill(self, reach: float) -> float | None:
        """A position within a gap that the effect's z crosses too quickly."""
        for (left, (_, first, _)), (right, (_, second, _)) in pairwise(sorted(self._seen.items())):
            low = min(max(first, -reach), reach)
            high = min(max(second, -reach), reach)
            if abs(high - low) > 2 * reach / self._nodes * 1.3 and right - left > 1e-3 * self.axis.step:
                share = ((low + high) / 2 - first) / (second - first)
                return left + (right - left) * min(max(share, 0.05), 0.95)
        return None

    def _extend(self, reach: float, least: float) -> float | None:
        """A position beyond the side where the effect's z is furthest from out of reach."""
        nodes = sorted(self._seen)
        sense = math.copysign(1, self._seen[nodes[-1]].effect_z - self._seen[nodes[0]].effect_z)
        sides = [
            (sense * side * self._seen[outer].effect_z, side, outer, inner)
            for side, outer, inner in ((-1, nodes[0], nodes[1]), (1, nodes[-1], nodes[-2]))
            if side * outer < self.axis.limit
        ]
        # With a small share of α, the effect's z can be out of reach and still pass.
        sides = [each for each in sides if each[0] <= reach or self.neg_log_p(each[2]) < self.bar]
        if not sides:
            return None
        outward, side, outer, inner = min(sides)
        gap = abs(outer - inner)
        rise = outward - sense * side * self._seen[inner].effect_z
        target = 0 if outward < -reach / 2 else 1.1 * reach
        step = min((target - outward) * gap / rise, 100 * gap) if rise > 0 else 2 * gap
        return side * min(side * outer + max(min(step, 4), least), self.axis.limit)

    def _refine(self) -> None:
        """Find the best effect, and any narrow island or hole between the nodes."""
        nodes = sorted(self._seen)
        values = [self.neg_log_p(node) for node in nodes]
        floor = min(values)
        if values.count(floor) > 1:
            self._centre(nodes)
        for i in range(1, len(nodes) - 1):
            around = nodes[i - 1 : i + 2]
            before, here, after = map(self.neg_log_p, around)
            flat = here in (before, after)
            if not flat and (
                (here == floor and 0 < here < _UNDERFLOW) or self.bar < here < min(before, after, self.bar + 1)
            ):
                if here < self.bar + 4:
                    lowest(self.neg_log_p, around, 5e-3)
                else:  # only the size of a tiny p-value is at stake
                    self._towards_lowest(around)
            if min(before, here, after) < self.bar:
                self._find_holes(around)

    def _towards_lowest(self, nodes: list[float]) -> None:
        """Up to three steps to the foot of the parabola through the lowest node and its neighbours."""
        for _ in range(3):
            a, b, c = nodes
            fa, fb, fc = map(self.neg_log_p, nodes)
            left, right = (b - a) * (fc - fb), (c - b) * (fa - fb)
            foot = b + ((c - b) * right - (b - a) * left) / (2 * (left + right) + TINY)
            gain = fb - self.neg_log_p(foot)
            if abs(gain) < 0.01:
                return
            four = sorted([*nodes, foot])
            middle = four.index(foot if gain > 0 else b)
            nodes = four[middle - 1 : middle + 2]

    def _centre(self, nodes: list[float]) -> None:
        """On a plateau, the best effect is where the effect's z is zero."""
        for left, right in pairwise(nodes):
            first, second = self._seen[left].effect_z, self._seen[right].effect_z
            if first * second < 0 and min(abs(first), abs(second)) > 0.1:
                self.neg_log_p(left + (right - left) * first / (first - second))

    def _find_holes(self, nodes: list[float]) -> None:
        """One component can spike between nodes while another is the larger at each of them."""
        around = zip(*(self._seen[node].parts for node in nodes), strict=True)
        for j, (before, here, after) in enumerate(around):
            peaks = max(before, after) <= here and min(before, after) < here
            if peaks and here < self.bar and (self._nodes > 12 or here > self.bar - 1):
                lowest(partial(self._relief, j), nodes, 2e-3)

    def _relief(self, part: int, position: float) -> float:
        self.neg_log_p(position)
        return -self._seen[position].parts[part]

    def intervals(self, tolerance: float) -> list[Interval]:
        """The positions at which −log p is below the bar."""
        nodes = sorted(self._seen)
        ends = [-math.inf] if self.neg_log_p(nodes[0]) < self.bar else []
        for left, right in pairwise(nodes):
            if (self.neg_log_p(left) < self.bar) != (self.neg_log_p(right) < self.bar):
                # SciPy leaves its function in a reference cycle, so a bound method would keep the draws alive.
                within = tolerance * (right - left) + TINY
                ends.append(optimize.brentq(_excess, left, right, (self, tolerance), xtol=within))
        if len(ends) % 2:
            ends.append(math.inf)
        return list(zip(ends[::2], ends[1::2], strict=True))


def _excess(position: float, search: PValueSearch, tolerance: float) -> float:
    """On the scale of a z-score −log p is nearly linear, which root finding likes. A zero ends the search at once."""
    excess = math.sqrt(max(search.neg_log_p(position) + 1, 0)) - math.sqrt(search.bar + 1)
    return excess if abs(excess) > tolerance else 0.0
