"""The check of a model that has equations: its questions at their root, and the effect's own z-score."""

import math
from dataclasses import dataclass
from functools import cached_property

from adequacy.confidence_sets.inverting import Inversion, Test
from adequacy.equations.problem import Problem
from adequacy.equations.solver import Solution
from adequacy.models import Model
from adequacy.models.checks import Check, Component
from adequacy.models.questions import components
from adequacy.models.times import FamilyModel
from adequacy.numerics import search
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

    @property
    def _solution(self) -> Solution:
        """It is not kept here, so that the problem can free it."""
        return self.problem.solve(self.model)

    @cached_property
    def _estimate(self) -> float:
        theta = self._solution.theta
        far = _FAR * self._solution.equations.unit
        return self.model.effect(theta if math.isfinite(theta) else math.copysign(far, theta))

    @cached_property
    def questions(self) -> dict[str, Component]:
        return components(
            self._solution.equations.questions, self._solution.scores(), f"the {self.model.contrast_name}"
        )

    def _race(self, effect: float) -> dict[str, Component]:
        """The race's law needs the true shape, so with an estimated one it is only shown."""
        found = race(self.problem, self.model, effect, self._solution.shape)
        return {"ks": found.component(0.0 if self.problem.sample.free else _RACE_SHARE)} if found else {}

    def check(self, effect: float) -> Check:
        model = self.model
        solution = self._solution
        z = 0.0 if effect == self._estimate else solution.z(model.theta(effect))
        higher = (z > 0) == (model.contrast(effect + abs(effect) + 1) > model.contrast(effect))
        departure = f"a {'higher' if higher else 'lower'} {model.contrast_name} fits better"
        share = solution.equations.effect_share if self.questions else 1.0
        own = Component(z, math.erfc(abs(z) / math.sqrt(2)), share, departure, "effect")
        found = {"effect": own, **self.questions, **self._race(effect)}
        return Check(model.name, effect, self.method, False, found, solution.shape)

    def invert(self, alpha: float) -> Inversion:
        solution = self._solution
        free = self.problem.sample.free
        best = self.check(self._estimate)
        se = solution.se if math.isfinite(solution.se) else solution.equations.unit
        axis = search.Axis.around(self._estimate, se, is_ratio=self.model.is_ratio)
        if best.pvalue <= alpha:
            return Inversion((), lambda: best, axis)
        ends = solution.interval(1 - alpha * best.decisive["effect"].share)
        raced = "ks" in best.decisive and not free
        low, high = (self.model.effect(self._trimmed(end, alpha) if raced else end) for end in ends)
        shapes = solution.shape_interval(1 - alpha) if self.model.has_law and free else None
        return Inversion(((low, high),), lambda: best, axis, shapes)

    def _trimmed(self, end: float, alpha: float) -> float:
        """This end of θ's interval, or nearer if the race rejects it. Each side of KS is monotone."""
        centre = self.model.theta(self._estimate)
        reach = end - centre if math.isfinite(end) else math.copysign(_FAR / 2 * self._solution.equations.unit, end)

        def excess(part: float) -> float:
            ks = self._race(self.model.effect(centre + part * reach))["ks"]
            return math.log(alpha * ks.share / ks.pvalue)

        part = search.crossing(excess, 0, 1 if math.isfinite(end) else 1 / 16, 1, 1e-3)
        return end if math.isinf(part) else centre + part * reach
