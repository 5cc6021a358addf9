"""The effect over time, over the set's level and over each covariate. On a model's own scale it is flat."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from adequacy.confidence_sets.plan import Plan
from adequacy.equations.base import Equations
from adequacy.equations.curves import Slice
from adequacy.equations.exponential import Exponential
from adequacy.equations.newton import UnsolvableError
from adequacy.equations.problem import Problem
from adequacy.equations.solver import Solution
from adequacy.models import Model
from adequacy.models.times import FamilyModel
from adequacy.pairs import Pairs
from adequacy.pairs.limits import MIN_PAIRS
from adequacy.pairs.variables import Covariate
from adequacy.results import Interval

LEAST_SETS = 10
# A thousandth of what one informative set says about an adjuster's slope.
_PRIOR = 1e-3


@dataclass(frozen=True)
class Estimate:
    """A contrast, treated against control, with its interval."""

    contrast: float
    interval: Interval


@dataclass(frozen=True)
class Group:
    """A part of the data, with the estimate there of each model that can be fitted.

    A covariate's group has a `label` and `n` sets. A period has a `span`. `at` is a typical time or level, and
    `control` the control arm's crude level.
    """

    estimates: Mapping[str, Estimate]
    label: str = ""
    n: int | None = None
    at: float | None = None
    span: Interval | None = None
    control: float = math.nan


@dataclass(frozen=True, eq=False)
class Change:
    """`over` is "time", "level", "rate" or "covariate". `name` is unique in an analysis.

    "rate" is the level of exponential times: its groups weight the same pairs differently, and so are correlated.
    """

    name: str
    over: str
    models: Sequence[Model]
    groups: Sequence[Group]

    def of(self, model: Model) -> list[Group]:
        """The groups in which this model has an estimate."""
        return [group for group in self.groups if model.name in group.estimates]


def _estimate(model: Model, solution: Solution, confidence_level: float) -> dict[str, Estimate]:
    low, high = map(model.effect, solution.interval(confidence_level))
    if math.isinf(solution.se) and math.isfinite(solution.theta):  # nothing here bears on the effect
        return {}
    return {model.name: Estimate(model.contrast(model.effect(solution.theta)), model.contrast_interval((low, high)))}


def _in_part(model: Model, readings: Sequence[Equations], pairs: Pairs, confidence_level: float) -> dict[str, Estimate]:
    """A rare level of an adjuster often has no finite slope in a part of the data, though the effect has."""
    for equations in readings:
        equations.prior = _PRIOR if len(pairs.adjusters) else 0.0
    with suppress(UnsolvableError):
        return _estimate(model, Solution(readings, pairs), confidence_level)
    return {}


def sliced(part: Slice, models: Sequence[Model], confidence_level: float) -> Group:
    estimates: dict[str, Estimate] = {}
    for model in models:
        estimates |= _in_part(model, part.curves.at(model.lam or 0.0), part.curves.sample.pairs, confidence_level)
    return Group(estimates, at=part.at, span=part.span, control=part.curves.control_mean)


def by_covariate(plan: Plan, covariate: Covariate, models: Sequence[Model], confidence_level: float) -> Iterator[Group]:
    for label, sets in covariate.groups().items():
        part = Plan(plan.sample.take(sets))
        pairs = part.sample.pairs
        estimates: dict[str, Estimate] = {}
        for model in models:
            if sets.size >= MIN_PAIRS and not (model.obstacle(pairs) or part.first_failure_obstacle):
                estimates |= _in_part(model, part.problem.readings(model), pairs, confidence_level)
        yield Group(estimates, label, sets.size, control=part.problem.curves.control_mean)


def by_level(problem: Problem, lines: Sequence[Model], confidence_level: float) -> Change:
    """Each scale has groups of its own, from the level once its effect is removed."""
    groups = []
    for model in lines if len(problem.sample.pairs) >= LEAST_SETS else ():
        if (root := problem.solve(model).first).finite:
            slices = problem.curves.by_level(model.lam or 0.0, float(root.parameters[0]))
            groups += [sliced(part, [model], confidence_level) for part in slices]
    return Change("level", "level", lines, groups)


def balances(problem: Problem, model: FamilyModel, shape: float) -> dict[float, Solution]:
    """Exponential times by the pair's level, which is never seen. No pair is sorted by its own times."""
    found = Exponential(replace(problem.sample, shape=shape)).by_level(model)
    return {level: Solution(readings, problem.sample.pairs) for level, readings in found.items()}


def by_rate(problem: Problem, shapes: Mapping[FamilyModel, float], confidence_level: float) -> Change:
    groups = [
        Group(_estimate(model, solution, confidence_level), at=level)
        for model, shape in shapes.items()
        for level, solution in balances(problem, model, shape).items()
    ]
    return Change("level", "rate", list(shapes), groups)
