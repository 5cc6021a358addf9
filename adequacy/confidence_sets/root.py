"""The check of a model that has equations: its questions at their root, and the effect's own z-score."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from adequacy.confidence_sets.inverting import Inversion, Test
from adequacy.equations.problem import Problem
from adequacy.models import Model
from adequacy.models.checks import Check, Component
from adequacy.models.questions import components
from adequacy.models.times import FamilyModel
from adequacy.numerics import search
from adequacy.results import Array
from adequacy.sufficiency.race import Race

# An infinite estimate is checked at this θ, in the equations' own unit.
_FAR = 30.0
_RACE_SHARE = 0.05


def race(problem: Problem, model: Model, effect: float, shape: float) -> Race | None:
    """The Kolmogorov-Smirnov test under censoring, where it exists."""
    sample = problem.sample
    recording = sample.recording
    if not (isinstance(model, FamilyModel) and model.can_race and sample.pairs.members.paired):
        return None
    if recording.coarse or not recording.follow_up_is_sharp:
        return None
    clocks = problem.exponential.clocks
    within = sample.noise.for_members(range(1))[0] if clocks.grid else 0.0
    times = clocks.elapsed(shape, within).reshape(2, -1) * sample.powered(sample.typical_time, shape)
    return Race.of(*model.race(times, sample.pairs.events, effect, sample.noise), clocks.running.reshape(2, -1))


@dataclass(eq=False)
class RootTest(Test):
    problem: Problem
    model: Model
    method: str

    @cached_property
    def _estimate(self) -> float:
        solution = self.problem.solve(self.model)
        theta = solution.theta
        return self.model.effect(
            theta if math.isfinite(theta) else math.copysign(_FAR * solution.equations.unit, theta)
        )

    @cached_property
    def _questions(self) -> dict[str, Component]:
        solution = self.problem.solve(self.model)
        return components(solution.equations.questions, solution.scores(), f"the {self.model.contrast_name}")

    @property
    def _share(self) -> float:
        return self.problem.solve(self.model).equations.effect_share if self._questions else 1.0

    def _race(self, effect: float) -> dict[str, Component]:
        """The race's law needs the true shape, so with an estimated one it is only shown."""
        found = race(self.problem, self.model, effect, self.problem.solve(self.model).shape)
        return {"ks": found.component(0.0 if self.problem.sample.free else _RACE_SHARE)} if found else {}

    @cached_property
    def _at_root(self) -> Check:
        return self.check(self._estimate)

    def check(self, effect: float, best: Inversion | None = None) -> Check:
        if best:
            return self._at_root
        model = self.model
        solution = self.problem.solve(model)
        z = 0.0 if effect == self._estimate else solution.z(model.theta(effect))
        higher = (z > 0) == (model.contrast(effect + abs(effect) + 1) > model.contrast(effect))
        departure = f"a {'higher' if higher else 'lower'} {model.contrast_name} fits better"
        own = Component(z, math.erfc(abs(z) / math.sqrt(2)), self._share, departure, "effect")
        found = {"effect": own, **self._questions, **self._race(effect)}
        return Check(model.name, effect, self.method, False, found, solution.shape)

    def invert(self, alpha: float) -> Inversion:
        solution = self.problem.solve(self.model)
        pvalue = self._at_root.pvalue
        se = solution.se if math.isfinite(solution.se) else solution.equations.unit
        axis = search.Axis.around(self._estimate, se, is_ratio=self.model.is_ratio)
        found = Inversion((), self._estimate, -math.log(pvalue), axis, solution.shape)
        if pvalue <= alpha:
            return found
        low, high = (self._trimmed(end, alpha) for end in solution.interval(1 - alpha * self._share))
        shapes = solution.shape_interval(1 - alpha) if self.model.has_law and self.problem.sample.free else None
        return replace(found, intervals=((low, high),), shape_interval=shapes)

    def _trimmed(self, end: float, alpha: float) -> float:
        """The effect at this end of θ's interval, or nearer if the race rejects it. Each side of KS is monotone."""
        model = self.model
        if "ks" not in self._at_root.decisive or self.problem.sample.free:
            return model.effect(end)
        centre = model.theta(self._estimate)
        reach = end - centre
        if math.isinf(end):
            reach = math.copysign(_FAR / 2 * self.problem.solve(model).equations.unit, end)

        def excess(part: float) -> float:
            ks = self._race(model.effect(centre + part * reach))["ks"]
            return math.log(alpha * ks.share / ks.pvalue)

        part = search.crossing(excess, 0, 1 if math.isfinite(end) else 1 / 16, 1, 1e-3)
        return model.effect(end if math.isinf(part) else centre + part * reach)

    def neg_log_p(self, effects: Array) -> Array:
        return -np.log([self.check(effect).pvalue for effect in effects.tolist()])
