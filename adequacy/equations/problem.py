"""One sample's equations for each model, and their solutions, which its checks, estimates and scale all share."""

from collections.abc import Callable, Sequence
from functools import cached_property

from adequacy.equations import time_ratio
from adequacy.equations.base import Equations
from adequacy.equations.binary import Risks
from adequacy.equations.counts import CountCurves
from adequacy.equations.curves import Curves
from adequacy.equations.exponential import Exponential
from adequacy.equations.hazards import Hazards
from adequacy.equations.measurements import MeasurementCurves
from adequacy.equations.solver import Solution
from adequacy.models import Model
from adequacy.models.sample import Sample
from adequacy.models.times import FamilyModel

_CURVES: dict[str, Callable[[Sample], Curves]] = {
    "times": Hazards,
    "measurements": MeasurementCurves,
    "counts": CountCurves,
    "binary": Risks,
}


class Problem:
    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._solutions: dict[str, Solution] = {}

    @cached_property
    def curves(self) -> Curves:
        return _CURVES[self.sample.kind.name](self.sample)

    @cached_property
    def exponential(self) -> Exponential:
        return Exponential(self.sample)

    def readings(self, model: Model) -> Sequence[Equations]:
        if isinstance(model, FamilyModel):
            return self.exponential.at(model)
        if model.lam is not None:
            return self.curves.at(model.lam)
        # One model of each of these kinds lies outside the family.
        return self.curves.odds() if isinstance(self.curves, Risks) else time_ratio.readings(self.sample)

    def solve(self, model: Model) -> Solution:
        if model.name not in self._solutions:
            self._solutions[model.name] = Solution(self.readings(model), self.sample.pairs)
        return self._solutions[model.name]

    def forget(self) -> None:
        """Free the shared work, which is redone if it is needed again."""
        self._solutions = {}
        for name in ("curves", "exponential"):
            vars(self).pop(name, None)
        vars(self.sample).pop("noise", None)

    def __reduce__(self) -> tuple[type, tuple[Sample]]:
        return Problem, (self.sample,)
