"""The study's own words and units."""

from functools import cached_property

from adequacy.analysis.setting import Found, level_unit
from adequacy.confidence_sets import ModelSet
from adequacy.models import Model
from adequacy.report.formats import estimate, percent, spans
from adequacy.results import Interval


class Words:
    def __init__(self, result: Found) -> None:
        self._result = result
        self.sample = result.sample
        self.kind = result.sample.kind
        self.origin = result.pairs.origin
        self.treated, self.control = ("cases", "controls") if self.origin.case_control else self.origin.arms
        self.sets = "pairs" if result.pairs.members.paired else "sets"
        self.interval = f"{percent(result.confidence_level)} interval"
        self.cause = "cause-specific " if self.origin.causes else ""
        self.time = f"time ({self.origin.unit})" if self.origin.unit else "time"

    @cached_property
    def factor(self) -> float:
        return level_unit(self._result).factor

    @cached_property
    def per(self) -> str:
        """What follows a level, with its leading space."""
        unit = level_unit(self._result)
        if unit.time:
            return f" per {unit.per:,} person-{unit.time}"
        if self.kind.level == "risk":
            return f" per {unit.per:,}"
        base = "exposure" if "exposure" in self.sample.pairs.design else "time" if self.kind.level == "hazard" else None
        if base is None:
            return f" {self.origin.unit}" if self.origin.unit and self.kind.level == "value" else ""
        return f" per unit of {base}" if unit.per == 1 else f" per {unit.per:,} units of {base}"

    @property
    def law(self) -> str:
        return self.kind.law if self.sample.shape == 1 else "Weibull"

    @property
    def level(self) -> str:
        """What the Box-Cox family relates."""
        if self.kind.level == "rate" and "exposure" not in self.sample.pairs.design:
            return "mean count"
        return self.cause + self.kind.level

    @property
    def means(self) -> str:
        """What a ratio of measurements compares. A zero has no logarithm."""
        return "geometric means" if self.sample.pairs.members.values.min() > 0 else "arithmetic means"

    def _powered(self, model: Model) -> bool:
        """With a stated Weibull shape, a difference refers to a power of the times."""
        return model.has_law and not model.is_ratio and self.sample.stated_shape != 1

    def scale_of(self, model: Model) -> float:
        """What the model's contrast is multiplied by when it is shown."""
        return self.factor if model.per_level and not self._powered(model) else 1.0

    def name(self, model: Model) -> str:
        return self.cause + model.contrast_name

    def unit_of(self, model: Model) -> str:
        if self._powered(model):
            return f" (in time^{self.sample.stated_shape:g})"
        if model.extrapolates and self.origin.unit:
            return f" {self.origin.unit}"
        return self.per if model.per_level else ""

    def label_unit(self, model: Model) -> str:
        """The unit as it follows a name and not a number."""
        unit = self.unit_of(model)
        return f" ({self.origin.unit})" if unit.strip() == self.origin.unit and unit else unit

    def scaled(self, model: Model, *intervals: Interval) -> list[Interval]:
        factor = self.scale_of(model)
        return [(low * factor, high * factor) for low, high in intervals]

    def compatible(self, part: ModelSet) -> str:
        """The compatible contrasts, with their unit."""
        return spans(*self.scaled(part.model, *part.contrast_intervals)) + self.unit_of(part.model)

    def estimate(self, model: Model, contrast: float, interval: Interval) -> str:
        return estimate(contrast * self.scale_of(model), *self.scaled(model, interval))
