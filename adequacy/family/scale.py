"""The Box-Cox family with no law: on which scale is the effect constant? (methods.md, "The scale")"""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import attrgetter
from statistics import median

import numpy as np
from scipy import optimize, special

from adequacy.equations.base import SCALE_SHARE
from adequacy.equations.newton import UnsolvableError
from adequacy.equations.problem import Problem
from adequacy.equations.solver import Solution
from adequacy.models import boxcox
from adequacy.models.boxcox import LAM_RANGE
from adequacy.models.checks import Component
from adequacy.models.questions import components
from adequacy.numerics import search
from adequacy.results import Array, Curve, Interval, Result

# A z-score this near its target is taken as on it, which puts λ within about 0.5% of its range's width.
_NEAR = 0.02
_STEP = 0.5
# Predictions allow for sets whose log levels vary about their predicted ones with up to this standard deviation.
HIDDEN_SPREAD = 1.0


@dataclass(frozen=True, eq=False)
class Node:
    """The equations' solution at one λ.

    `lead` is the `scale` question's median z-score over the readings and witnesses, and `z` that
    nearest to zero. Both rise with λ. `gap` and `gap_interval` are for levels relative to the typical one. `worst` is
    the question that sets `pvalue`.
    """

    lam: float
    lead: float = 0.0
    z: float = 0.0
    gap: float = math.nan
    gap_interval: Interval = (-math.inf, math.inf)
    pvalue: float = 1.0
    worst: tuple[str, Component] | None = None
    time_rejects: bool = False


class Nodes:
    """The λ tried so far. Each starts from its nearest neighbour's root."""

    def __init__(self, problem: Problem, alpha: float) -> None:
        self.problem = problem
        self.most = -float(special.ndtri(alpha * SCALE_SHARE / 2))
        self._alpha = alpha
        self.tried: dict[float, Node] = {}
        self._roots: dict[float, Array] = {}
        self._sense = math.copysign(1, problem.solve(problem.sample.kind.line(0)).theta)

    def __getitem__(self, lam: float) -> Node:
        if lam not in self.tried:
            self.tried[lam] = Node(lam)  # a λ at which nothing can be asked is not rejected
            with suppress(UnsolvableError):
                self.tried[lam] = self._examine(lam, self._solve(lam))
        return self.tried[lam]

    def _solve(self, lam: float) -> Solution:
        problem = self.problem
        if lam in (0, 1):
            return problem.solve(problem.sample.kind.line(lam))
        nearest = min(self._roots, key=lambda other: abs(other - lam), default=None)
        start = None if nearest is None else self._roots[nearest]
        return Solution(problem.curves.at(lam), problem.sample.pairs, start)

    def _examine(self, lam: float, solution: Solution) -> Node:
        if not solution.first.finite:
            return Node(lam, gap=solution.theta)
        self._roots[lam] = solution.first.parameters
        scores = solution.scores()
        level = 1 - self._alpha * (1 - SCALE_SHARE)
        low, high = solution.wald_intervals(level)[:, 0].tolist()
        if solution.equations.sparse and lam in (0, 1):
            low, high = (end / solution.equations.unit for end in solution.interval(level))
        gap = float(solution.first.parameters[0])
        asked = {name: c for name, c in components(solution.equations.questions, scores, "it").items() if c.share}
        if "scale" not in asked:
            return Node(lam, gap=gap, gap_interval=(low, high))
        worst = min(asked.items(), key=lambda item: item[1].pvalue / item[1].share)
        lead = self._sense * float(median(solution.all_scores[:, 0]))
        pvalue = min(worst[1].pvalue / worst[1].share, 1.0)
        time_rejects = "time" in asked and asked["time"].pvalue <= self._alpha * asked["time"].share
        return Node(lam, lead, self._sense * float(scores[0]), gap, (low, high), pvalue, worst, time_rejects)

    def passes(self, lam: float) -> bool:
        return abs(self[lam].z) < self.most

    def zero(
        self, function: Callable[[Node], float], inside: float, limit: float, within: float = 1e-15
    ) -> float | None:
        """The first λ, going from `inside` towards `limit`, at which `function` changes sign.

        The search ends when `function` is near zero. Only data with no noise, where it jumps, need `within`.
        """

        def value(lam: float) -> float:
            found = function(self[lam])
            return 0.0 if abs(found) < _NEAR and lam not in (0, 1) else found

        steps = {*np.arange(LAM_RANGE[0], LAM_RANGE[1] + _STEP, _STEP).tolist(), *self.tried} - {_STEP}
        for outside in sorted((x for x in steps if (x - inside) * limit > 0), key=lambda x: x * limit):
            if value(outside) * value(inside) <= 0:
                return optimize.brentq(value, inside, outside, xtol=within)
            inside = outside
        return None

    def estimate(self) -> float | None:
        """Where `lead` is zero: between the ratio and the difference if it changes sign there, or else beyond them."""
        ratio = self[0.0].lead
        difference = self[1.0].lead
        lead = attrgetter("lead")
        if ratio * difference < 0:
            return self.zero(lead, 0.0, 1)
        if not ratio and not difference:
            return None
        return self.zero(lead, 0.0, -1) if ratio >= 0 and difference > 0 else self.zero(lead, 1.0, 1)

    def end(self, inside: float, side: int) -> float:
        """The end of the run of compatible λ. Far beyond it a few sets have all the weight, and nothing is seen."""
        found = self.zero(lambda node: abs(node.z) - self.most, inside, side, 1e-4)
        return LAM_RANGE[side > 0] if found is None else found


@dataclass(frozen=True, eq=False, repr=False)
class Scale(Result):
    """The λ for which (a^λ − b^λ)/λ is the same in every set, where a and b are the treated and control levels.

    λ is 0 for a constant ratio and 1 for a constant difference. No law is assumed for the outcomes. Away from 0 and 1
    it is an approximation, good to about 0.1.

    Attributes
    ----------
    lam : float
        The estimate. It is a finding only if `identified` is true.
    lam_interval : (float, float)
        The range of the compatible λ, within ±2. It leaves out 0 or 1 just when the `scale` question excludes the
        ratio or the difference. Both ends are NaN if no λ passes.
    identified : bool
        Whether the data bound λ on at least one side.
    pvalue : float
        For the hypothesis that some member of the family fits: in level, in time and in every covariate.
    fits : bool
        Whether `pvalue` is above α.
    witness : {"covariates", "time", "own level"} or None
        What tells a set of high level from one of low level.
    curve : Curve
        The z-score of the evidence against each λ.

    Examples
    --------
    >>> import adequacy as aq
    >>> scale = aq.analyse(aq.datasets.load("flchain")).scale
    >>> low, high = scale.lam_interval
    >>> scale.identified, low < 0 < high < 1
    (True, True)
    """

    lam: float
    lam_interval: Interval
    confidence_level: float
    witness: str | None
    best: Node = field(repr=False)
    compatible: tuple[Node, ...] = field(repr=False)
    nodes: Nodes = field(repr=False)

    @property
    def identified(self) -> bool:
        return bool(self.compatible) and self.lam_interval != LAM_RANGE

    @property
    def pvalue(self) -> float:
        return self.best.pvalue

    @property
    def fits(self) -> bool:
        return self.pvalue > 1 - self.confidence_level

    @property
    def changes_with_time(self) -> bool:
        """Whether time rules out the ratio and the difference, and no λ between them is compatible."""
        outside = self.lam_interval[1] < 0 or self.lam_interval[0] > 1
        return outside and (self.witness == "time" or (self.nodes[0.0].time_rejects and self.nodes[1.0].time_rejects))

    @cached_property
    def curve(self) -> Curve:
        shown = np.union1d(list(self.nodes.tried), np.arange(-1, 2.1, _STEP))
        return Curve(shown, np.array([abs(self.nodes[lam].z) for lam in shown.tolist()]))

    @cached_property
    def seen(self) -> Array:
        """The lowest, a low, a middling, a high and the highest control level in the data."""
        centre = self.nodes[self.lam if self.compatible else 0.0]
        return self.nodes.problem.curves.control_levels(centre.lam, centre.gap if math.isfinite(centre.gap) else 0.0)

    def treated(self, control: Array) -> Array:
        """Shape (3, levels): the treated level at each control level, and its range over the compatible (λ, gap)."""
        if not self.compatible:
            return np.full((3, control.size), np.nan)
        curves = self.nodes.problem.curves
        at = partial(boxcox.treated_level, control=control / curves.level)
        spreads = [0.0] if self.witness == "own level" else [0.0, HIDDEN_SPREAD]
        gaps = [(node.lam, gap) for node in self.compatible for gap in node.gap_interval]
        ends = np.array([at(lam, gap * _dilution(lam, spread)) for lam, gap in gaps for spread in spreads])
        found = np.array([at(self.lam, self.nodes[self.lam].gap), ends.min(axis=0), ends.max(axis=0)])
        return np.minimum(found * curves.level, curves.ceiling)


def _dilution(lam: float, spread: float) -> float:
    """Between 0 and 1 the curve is concave, so levels that vary unseen make the gap look smaller by this factor."""
    return math.exp(max(lam * (1 - lam), 0) * spread**2 / 2)


def fit_scale(problem: Problem, confidence_level: float) -> Scale:
    nodes = Nodes(problem, 1 - confidence_level)
    witness = problem.curves.witness
    root = nodes.estimate()
    passing = [lam for lam in (0.0, 1.0, root) if lam is not None and nodes.passes(lam)]
    passing = passing or [lam for lam in nodes.tried if nodes.passes(lam)]
    if not passing:
        return Scale(math.nan, (math.nan, math.nan), confidence_level, witness, _best(nodes.tried.values()), (), nodes)
    low = nodes.end(min(passing), -1)
    high = nodes.end(max(passing), 1)

    def within() -> list[Node]:
        return [nodes[lam] for lam in sorted(nodes.tried) if low <= lam <= high]

    if _best(within()).pvalue <= 1 - confidence_level:
        search.lowest(lambda lam: -math.log(nodes[lam].pvalue), [node.lam for node in within()], 0.15)
    lam = min(within(), key=lambda node: (abs(node.lead), abs(node.lam))).lam if root is None else root
    if (low, high) == LAM_RANGE:  # any λ would do, so predictions are centred on a usual one
        lam = min(max(lam, 0.0), 1.0)
    return Scale(lam, (low, high), confidence_level, witness, _best(within()), tuple(within()), nodes)


def _best(nodes: Iterable[Node]) -> Node:
    return max(nodes, key=lambda node: node.pvalue)
