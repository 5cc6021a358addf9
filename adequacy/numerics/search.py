"""One-dimensional searches, shared by the confidence set and the likelihood intervals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import optimize

from adequacy.results import Array, Interval

Function = Callable[[float], float]

# Well before this surprise, a p-value is too small for a float.
_UNDERFLOW = 1000


@dataclass(frozen=True)
class Axis:
    """A unit-free position for an effect: its log if `scale` is None, else asinh(effect/scale).

    No effect is position 0. `start` is a guess and `step` its rough standard error.
    """

    start: float
    step: float
    scale: float | None = None
    limit: float = 60.0

    @classmethod
    def around(cls, effect: float, se: float, *, is_ratio: bool) -> "Axis":
        if is_ratio:
            return cls(min(max(math.log(effect), -59), 59), se)
        start = math.asinh(effect / se)
        return cls(start, 1 / math.cosh(start), se, abs(start) + 50)

    def effect(self, position: float) -> float:
        return math.exp(position) if self.scale is None else self.scale * math.sinh(position)

    def position(self, effect: float) -> float:
        if self.scale is None:
            return math.log(effect) if effect > 0 else -math.inf
        return math.asinh(effect / self.scale)

    def span(self, low: float, high: float, count: int) -> Array:
        """Evenly spread effects from a little below `low` to a little above `high`."""
        ends = [self.position(low), self.position(high)]
        finite = [end for end in ends if math.isfinite(end)] or [0.0]
        low, high = np.clip(ends, min(finite) - 4, max(finite) + 4) if len(finite) < 2 else ends
        margin = 0.3 * (high - low) or 3 * self.step
        return np.array([self.effect(x) for x in np.linspace(low - margin, high + margin, count)])


def crossing(excess: Function, inside: float, step: float, limit: float, tolerance: float) -> float:
    """Where `excess` turns positive, going from `inside` towards `limit`; infinite if it never does.

    A lower limit is negative and an upper one positive.
    """
    excess, step = cache(excess), math.copysign(step, limit)
    while inside != limit:
        outside = limit if abs(step) >= abs(limit - inside) else inside + step
        if excess(outside) > 0:
            if excess(inside) > 0:
                return inside
            return optimize.brentq(excess, inside, outside, xtol=tolerance * abs(outside - inside))
        inside, step = outside, 2 * step
    return math.copysign(math.inf, step)


def likelihood_interval(drop: Function, axis: Axis, most: float, tolerance: float) -> Interval:
    """The effects around the axis's start at which `drop`, twice the fall in log-likelihood, is below `most`."""
    if math.isinf(most):
        return axis.effect(-math.inf), math.inf
    root = math.sqrt(most)

    def excess(position: float) -> float:
        return -root if position == axis.start else math.sqrt(max(drop(axis.effect(position)), 0)) - root

    step = axis.step * max(root, 0.1)
    low, high = (crossing(excess, axis.start, step, side * axis.limit, tolerance) for side in (-1, 1))
    return axis.effect(low), axis.effect(high)


def lowest(function: Function, nodes: Sequence[float], tolerance: float) -> float:
    """The minimiser, refined between the neighbours of the lowest node. Pass a cached function."""
    index = min(range(len(nodes)), key=lambda i: function(nodes[i]))
    low, high = nodes[max(index - 1, 0)], nodes[min(index + 1, len(nodes) - 1)]
    found = optimize.minimize_scalar(function, bounds=(low, high), options={"xatol": tolerance * (high - low)})
    return float(found.x) if found.fun < function(nodes[index]) else nodes[index]


def descend(function: Function, start: float, step: float, bounds: Interval, tolerance: float) -> float:
    """The minimiser of a function with one valley, or the bound that it falls towards."""
    function = cache(function)
    start = min(max(start, bounds[0]), bounds[1])
    nodes = sorted({max(start - step, bounds[0]), start, min(start + step, bounds[1])})
    while (best := min(nodes, key=lambda x: (function(x), abs(x - start)))) in (
        nodes[0],
        nodes[-1],
    ) and best not in bounds:
        step *= 2
        nodes = sorted([*nodes, max(best - step, bounds[0]) if best == nodes[0] else min(best + step, bounds[1])])
    return lowest(function, nodes, tolerance)


class Reading(NamedTuple):
    """A z-score that moves one way along the axis, and each component's surprise."""

    guide: float
    parts: Sequence[float]


class Landscape:
    """The surprise (−log p) of a check along an axis, found with few evaluations.

    The surprise is that of the worst component. It is at least about half the square of the guide, so the
    guide shows where to look and where to stop. About `nodes` points are spread over that stretch.
    """

    def __init__(self, probe: Callable[[float], Reading], axis: Axis, bar: float, nodes: int) -> None:
        self._probe, self.axis, self.bar, self._nodes = probe, axis, bar, nodes
        self._seen: dict[float, Reading] = {}
        self.surprise(axis.start)
        self.surprise(axis.start + math.copysign(1.5 * axis.step, axis.start))
        least = axis.step / 2
        for _ in range(100):
            if self._hopeless():
                return
            if (position := self._fill()) is None:
                if (position := self._extend(least)) is None:
                    break
                least *= 1.5
            self.surprise(position)
        if min(self._seen) < 0 < max(self._seen) or nodes > 6:
            self.surprise(0.0)  # sets tend to break at no effect
        self._refine()

    def surprise(self, position: float) -> float:
        if position not in self._seen:
            self._seen[position] = self._probe(position)
        return max(self._seen[position].parts)

    @property
    def best(self) -> float:
        # A component that ignores the effect makes a plateau, on which the guide decides.
        return min(self._seen, key=lambda position: (self.surprise(position), abs(self._seen[position].guide)))

    def _floor(self) -> float:
        return min(max(reading.parts) for reading in self._seen.values())

    def _hopeless(self) -> bool:
        """Whether the model fails beyond any doubt everywhere so far, and somewhere the effect is about right."""
        floor = self._floor()
        return floor > _UNDERFLOW and any(50 * reading.guide**2 < floor for reading in self._seen.values())

    def _reach(self) -> float:
        """Beyond this value of the guide, nothing is accepted or beats the best so far."""
        return math.sqrt(2 * (max(self.bar, self._floor()) + 1.25))

    def _fill(self) -> float | None:
        """A position within a gap that the guide crosses too quickly."""
        reach = self._reach()
        for (left, (first, _)), (right, (second, _)) in pairwise(sorted(self._seen.items())):
            low, high = (min(max(guide, -reach), reach) for guide in (first, second))
            if abs(high - low) > 2 * reach / self._nodes * 1.3 and right - left > 1e-3 * self.axis.step:
                share = ((low + high) / 2 - first) / (second - first)
                return left + (right - left) * min(max(share, 0.05), 0.95)
        return None

    def _extend(self, least: float) -> float | None:
        """A position beyond the side where the guide is furthest from out of reach."""
        reach, nodes = self._reach(), sorted(self._seen)
        sense = math.copysign(1, self._seen[nodes[-1]].guide - self._seen[nodes[0]].guide)
        sides = [
            (sense * side * self._seen[outer].guide, side, outer, inner)
            for side, outer, inner in ((-1, nodes[0], nodes[1]), (1, nodes[-1], nodes[-2]))
            if side * outer < self.axis.limit
        ]
        if not sides or min(sides)[0] > reach:
            return None
        outward, side, outer, inner = min(sides)
        gap, rise = abs(outer - inner), outward - sense * side * self._seen[inner].guide
        target = 0 if outward < -reach / 2 else 1.1 * reach
        step = min((target - outward) * gap / rise, 100 * gap) if rise > 0 else 2 * gap
        return side * min(side * outer + max(min(step, 4), least), self.axis.limit)

    def _refine(self) -> None:
        """Find the best effect, and any narrow island or hole between the nodes."""
        nodes = sorted(self._seen)
        values = [self.surprise(node) for node in nodes]
        floor = min(values)
        for i in range(1, len(nodes) - 1):
            before, here, after = values[i - 1 : i + 2]
            if (here == floor and 0 < here < _UNDERFLOW) or self.bar < here <= min(before, after, self.bar + 1):
                # Far above the bar, only the size of a tiny p-value is at stake.
                lowest(self.surprise, nodes[i - 1 : i + 2], 2e-3 if here < self.bar + 4 else 2e-2)
            if min(before, here, after) < self.bar:
                self._find_holes(nodes[i - 1 : i + 2])

    def _find_holes(self, nodes: list[float]) -> None:
        """One component can spike between nodes while another is the larger at each of them."""
        around = zip(*(self._seen[node].parts for node in nodes), strict=True)
        for j, (before, here, after) in enumerate(around):
            if max(before, after) <= here < self.bar and (self._nodes > 12 or here > self.bar - 1):
                lowest(partial(self._relief, j), nodes, 2e-3)

    def _relief(self, part: int, position: float) -> float:
        self.surprise(position)
        return -self._seen[position].parts[part]

    def intervals(self, tolerance: float) -> list[Interval]:
        """The positions at which the surprise is below the bar."""
        nodes = sorted(self._seen)
        inside = [self.surprise(node) < self.bar for node in nodes]
        ends = [-math.inf] * inside[0]
        for (left, was), (right, now) in pairwise(zip(nodes, inside, strict=True)):
            if was != now:
                # SciPy leaves its function in a reference cycle, so a bound method would keep the draws alive.
                ends.append(optimize.brentq(_excess, left, right, (self,), xtol=tolerance * (right - left) + 1e-300))
        ends += [math.inf] * inside[-1]
        return list(zip(ends[::2], ends[1::2], strict=True))


def _excess(position: float, landscape: Landscape) -> float:
    # On the scale of a z-score the surprise is nearly linear, which root finding likes.
    return math.sqrt(max(landscape.surprise(position) + 1, 0)) - math.sqrt(landscape.bar + 1)


def climb(
    value: Callable[[Array], float],
    gradient: Callable[[Array], Array],
    start: Array,
    information: Array,
    bounds: Array,
    tolerance: float,
) -> Array:
    """The maximiser of a log-likelihood within bounds, shape (2, parameters).

    Coordinates are scaled by the information, so the first step is nearly Newton's and `tolerance` is in
    units of log-likelihood.
    """
    root = np.linalg.cholesky(np.linalg.inv(information))

    def point(scaled: Array) -> Array:
        return np.minimum(np.maximum(start + root @ scaled, bounds[0]), bounds[1])

    walls = np.vstack([root, -root])
    room = np.r_[start - bounds[0], bounds[1] - start]
    found = optimize.minimize(
        lambda scaled: -value(point(scaled)),
        np.zeros(start.size),
        jac=lambda scaled: -gradient(point(scaled)) @ root,
        method="SLSQP",
        constraints={"type": "ineq", "fun": lambda scaled: room + walls @ scaled, "jac": lambda _: walls},
        options={"ftol": tolerance, "maxiter": 60},
    )
    return point(found.x)
