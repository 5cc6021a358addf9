"""One-dimensional searches, shared by the confidence set and the likelihood intervals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import optimize

from adequacy.results import Array, Interval

type Function = Callable[[float], float]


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
    def around(cls, effect: float, se: float, *, is_ratio: bool) -> Axis:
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
        low, high = np.clip(ends, min(finite) - 4, max(finite) + 4)
        margin = 0.3 * (high - low) or 3 * self.step
        return np.array([self.effect(x) for x in np.linspace(low - margin, high + margin, count)])


def crossing(
    excess: Function, inside: float, step: float, limit: float, tolerance: float = 0.0, *, within: float = 0.0
) -> float:
    """Where `excess` turns positive, going from `inside` towards `limit`; infinite if it never does.

    A lower limit is negative and an upper one positive. The error is at most `within`, plus `tolerance` times the
    last step.
    """
    excess = cache(excess)
    step = math.copysign(step, limit)
    while inside != limit:
        outside = limit if abs(step) >= abs(limit - inside) else inside + step
        if excess(outside) > 0:
            if excess(inside) > 0:
                return inside
            return optimize.brentq(excess, inside, outside, xtol=within + tolerance * abs(outside - inside))
        inside = outside
        step *= 2
    return math.copysign(math.inf, step)


def likelihood_interval(drop: Function, axis: Axis, most: float, tolerance: float) -> Interval:
    """The effects around the axis's start at which `drop`, twice the fall in log-likelihood, is below `most`."""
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

    def within(x: float) -> float:
        return min(max(x, bounds[0]), bounds[1])

    function = cache(function)
    start = within(start)
    nodes = sorted({within(start - step), start, within(start + step)})
    while True:
        best = min(nodes, key=lambda x: (function(x), abs(x - start)))
        if best in bounds or nodes[0] < best < nodes[-1]:
            return lowest(function, nodes, tolerance)
        step *= 2
        nodes = sorted([*nodes, within(best - step if best == nodes[0] else best + step)])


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

    def loss(scaled: Array) -> float:
        return -value(point(scaled))

    walls = np.vstack([root, -root])
    room = np.concatenate([start - bounds[0], bounds[1] - start])
    found = optimize.minimize(
        loss,
        np.zeros(start.size),
        jac=lambda scaled: -gradient(point(scaled)) @ root,
        method="SLSQP",
        constraints={"type": "ineq", "fun": lambda scaled: room + walls @ scaled, "jac": lambda _: walls},
        options={"ftol": tolerance, "maxiter": 60},
    )
    if not found.success:  # about one climb in a thousand
        found = optimize.minimize(loss, found.x, method="Nelder-Mead", tol=1e-2)
    return point(found.x)
