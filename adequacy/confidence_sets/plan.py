"""A sample with its options, and the work that its checks, estimates and scale share."""

from dataclasses import dataclass, fields
from functools import cached_property

from adequacy.equations.hazards import Hazards
from adequacy.equations.newton import UnsolvableError
from adequacy.equations.problem import Problem
from adequacy.family.surface import Surface, likeliest_surface
from adequacy.models import Model
from adequacy.models.sample import Sample


@dataclass(eq=False)
class Plan:
    sample: Sample
    method: str = "auto"
    n_resamples: int | None = None
    n_jobs: int | None = None

    @cached_property
    def problem(self) -> Problem:
        return Problem(self.sample)

    @cached_property
    def surface(self) -> Surface:
        return likeliest_surface(self.sample)

    def obstacle(self, model: Model) -> str | None:
        """Why the model cannot apply, by any method."""
        if obstacle := model.obstacle(self.sample.pairs):
            return obstacle
        if model.has_law:
            return self.sample.law_obstacle
        return self.first_failure_obstacle or self._unsolvable(model)

    def _unsolvable(self, model: Model) -> str | None:
        try:
            if self.sample.pairs.parts.adjusters:
                self.problem.solve(model)
        except UnsolvableError as error:
            return error.reason
        return None

    @property
    def scale_obstacle(self) -> str | None:
        """The family cannot apply where its ratio cannot."""
        kind = self.sample.kind
        return self.obstacle(next(model for model in kind.distribution_free or kind.models if model.lam == 0))

    @cached_property
    def first_failure_obstacle(self) -> str | None:
        curves = self.problem.curves
        if isinstance(curves, Hazards) and not curves.late.mass.any():
            return "there is no event at which both arms of a set are at risk"
        return None

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
