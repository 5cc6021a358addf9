"""Finding the root of the estimating sums."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from adequacy.equations.base import Equations, Terms
from adequacy.errors import InputError
from adequacy.numerics import search
from adequacy.results import Array

# Newton's error is about the square of its last step.
_LAST_STEP = 1e-3
_LONGEST_STEP = 1.5
_MOST_STEPS = 20


class UnsolvableError(InputError):
    """An adjuster has no finite estimate."""

    @property
    def reason(self) -> str:
        """Its first sentence, as a clause."""
        return "t" + str(self).partition(". ")[0][1:]


@dataclass(frozen=True, eq=False)
class Attempt:
    """Where Newton's method ended, and the terms from which it took its last step."""

    parameters: Array
    terms: Terms
    converged: bool

    @property
    def efficient(self) -> Array:
        """The weights on the sums that give the effect's, less its projection on the others."""
        slopes = self.terms.slopes
        weights = np.eye(len(slopes))[0]
        if weights.size > 1 and self.converged:
            weights[1:] = -np.linalg.lstsq(slopes[1:, 1:].T, slopes[0, 1:])[0]
        return weights


def _newton(equations: Equations, start: Array, free: slice, tolerance: float) -> Attempt:
    parameters = start.copy()
    for _ in range(_MOST_STEPS):
        terms = equations.estimating(parameters)
        if not parameters[free].size:
            return Attempt(parameters, terms, True)
        try:
            step = -np.linalg.solve(terms.slopes[free, free], terms.values[free].sum(axis=1))
        except np.linalg.LinAlgError:
            break
        longest = np.max(np.abs(step) / np.maximum(np.abs(parameters[free]) / 2, 1))
        if not longest < 1e100:
            break
        parameters[free] += step if equations.linear or longest < _LONGEST_STEP else step * _LONGEST_STEP / longest
        if equations.linear or longest < tolerance:
            return Attempt(parameters, terms, True)
    return Attempt(parameters, terms, False)


def profiled(equations: Equations, start: Array, tolerance: float) -> Attempt:
    """The root in the nuisance parameters, with the effect held at its start."""
    return _newton(equations, start, slice(1, None), tolerance)


def by_newton(equations: Equations, start: Array) -> Array | None:
    found = _newton(equations, start, slice(None), _LAST_STEP)
    # Where a sum rises with the effect, its root is no estimate.
    usable = found.converged and abs(found.parameters[0]) < equations.limit and _falls(found.terms.slopes)
    return found.parameters if usable else None


def find_root(equations: Equations, start: Array, adjusters: Sequence[str]) -> Array | None:
    """By Newton's method or, failing that, by bracketing the effect with the adjusters fitted at each.

    A free shape can stand in for a very large effect, so that the two have no joint root. That gives None.
    """
    if not equations.stride and (root := by_newton(equations, start)) is not None:
        return root
    if start.size > 1 + len(adjusters):
        return None

    fitted: list[Array] = []

    @cache
    def total(effect: float) -> float:
        """A sum of jumps takes many steps, so its adjusters start from their fit at the nearest effect."""
        nearest = min(fitted, key=lambda parameters: abs(parameters[0] - effect), default=start)
        found = profiled(equations, np.r_[effect, nearest[1:]], _LAST_STEP)
        if found.converged and equations.stride:
            fitted.append(found.parameters)
        return float(found.efficient @ found.terms.values.sum(axis=1))

    if equations.stride and equations.own_z(0.0) is not None:
        return np.array([_sign_change(lambda x: equations.own_z(x) or 0.0, float(start[0]), equations)])
    effect = _sign_change(total, float(start[0]), equations)
    # From the start again, since a slope that is already huge takes steps small enough to pass for convergence.
    found = profiled(equations, np.r_[effect if math.isfinite(effect) else start[0], start[1:]], _LAST_STEP)
    if not found.converged:
        name = adjusters[int(np.abs(found.parameters[1:]).argmax())]
        raise UnsolvableError(
            f"The adjuster {name!r} has no finite estimate (separation). In the sets that carry information it does "
            "not vary, or it tells perfectly which member has the event. Leave it out, or merge its rare levels."
        )
    return np.r_[effect, found.parameters[1:]]


def _falls(slopes: Array) -> bool:
    return bool((slopes[0, 0] if slopes.size == 1 else np.linalg.inv(slopes)[0, 0]) < 0)


def _sign_change(total: search.Function, start: float, equations: Equations) -> float:
    """Where `total` passes from positive to negative; or, for a sum of jumps, the middle of where it is zero."""
    step = equations.stride or 0.5
    within = step * (2e-3 if equations.stride else 1e-9)
    side = math.copysign(1, total(start))
    far = search.crossing(lambda x: -side * total(x) - 1e-30, start, step, side * equations.limit, within=within)
    if math.isinf(far):
        return far if total(start) else start
    if not equations.stride:
        return far
    near = search.crossing(lambda x: side * total(x) - 1e-30, far, 4 * within, -side * equations.limit, within=within)
    return (near + far) / 2
