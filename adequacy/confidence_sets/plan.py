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

    @cached_property
    def _obstacles(self) -> dict[tuple[type, str], str | None]:
        return {}

    def obstacle(self, model: Model) -> str | None:
        """Why the model cannot apply, by any method."""
        key = (type(model), model.name)
        if key not in self._obstacles:
            self._obstacles[key] = model.obstacle(self.sample.pairs) or self._design_obstacle(model)
        return self._obstacles[key]

    def _design_obstacle(self, model: Model) -> str | None:
        if model.has_law:
            return self.sample.law_obstacle
        if self.sample.pairs.parts.adjusters and not self.first_failure_obstacle:
            try:
                self.problem.solve(model)
            except UnsolvableError as error:
                return error.reason
        return self.first_failure_obstacle

    @property
    def scale_obstacle(self) -> str | None:
        """The family cannot apply where its ratio cannot."""
        return self.obstacle(self.sample.kind.line(0))

    @cached_property
    def first_failure_obstacle(self) -> str | None:
        curves = self.problem.curves
        if isinstance(curves, Hazards) and not curves.late.mass.any():
            return "there is no event at which both arms of a set are at risk"
        return None

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
