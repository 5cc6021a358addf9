"""Pairs under analysis: of one kind, at one Weibull shape, with one seed."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from adequacy.errors import InputError, require_number
from adequacy.models.draws import Noise
from adequacy.models.kinds import Kind
from adequacy.models.questions import covariate_columns
from adequacy.models.shapes import Shape
from adequacy.pairs import Pairs
from adequacy.pairs.data import require_pairs
from adequacy.pairs.recording import Bounds, Recording
from adequacy.results import Array


@dataclass(eq=False, repr=False)
class Sample:
    """With a free shape, times are taken relative to `reference_time`, so that effects keep the time's own unit.

    `recording` is that of the whole study, of which these pairs may be a part.
    """

    pairs: Pairs
    kind: Kind
    recording: Recording
    shape: Shape = 1.0
    seed: int = 0
    ties: str = "range"
    reference_time: float | None = None

    @classmethod
    def of(
        cls, pairs: Pairs, kind: Kind, shape: object, seed: int = 0, ties: str = "range", reference_time: object = None
    ) -> Sample:
        """From options as the user gave them."""
        require_pairs(pairs)
        sample = cls(pairs, kind, kind.recording(pairs), kind.validate(pairs, shape), seed, ties)
        if reference_time is None:
            sample.reference_time = float(f"{sample.typical_time:.2g}") if sample.free else None
        elif sample.free:
            typical = sample.typical_time
            sample.reference_time = require_number(reference_time, "reference_time", typical / 1e4, typical * 1e4)
        else:
            raise InputError("reference_time applies only with shape='free'.")
        return sample

    def take(self, sets: Array) -> Sample:
        """These sets alone, without covariates."""
        parts = replace(self.pairs.parts, covariates=()).take(sets)
        return replace(self, pairs=Pairs.of(parts, self.resolution, self.pairs.rounding))

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def free(self) -> bool:
        return self.shape == "free"

    @property
    def stated_shape(self) -> float:
        """The shape, or 1 if it is free."""
        return 1.0 if isinstance(self.shape, str) else self.shape

    @property
    def resolution(self) -> float:
        return self.kind.resolution(self.pairs)

    @property
    def rounded(self) -> bool:
        return bool(self.resolution or self.recording.grid)

    @property
    def law_obstacle(self) -> str | None:
        """Why no model with a law can take these data, if so."""
        if "adjusters" in self.pairs.design:
            return "a check under a law cannot allow for estimated adjusters"
        if "links" in self.pairs.design:
            return "a check under a law needs independent sets"
        return self.recording.obstacle

    @cached_property
    def noise(self) -> Noise:
        return Noise(self.pairs, self.seed)

    @cached_property
    def bounds(self) -> Bounds:
        return self.recording.bounds(self.pairs.members)

    @cached_property
    def columns(self) -> Array:
        """The covariates, with a row for each of their questions."""
        return covariate_columns(self.pairs)

    @cached_property
    def arm(self) -> Array:
        """1 for a treated member and 0 for a control, less the set's mean."""
        return self.pairs.members.centred(self.pairs.members.treated * 1.0)

    @cached_property
    def unexplained_arm(self) -> Array:
        """The `arm` less its regression on the adjusters."""
        columns = self.pairs.adjusters.columns
        if not len(columns):
            return self.arm
        return self.arm - np.linalg.lstsq(columns @ columns.T, columns @ self.arm)[0] @ columns

    @cached_property
    def typical_time(self) -> float:
        """The geometric mean of the positive event times."""
        times = self.pairs.members.values[self.pairs.members.events]
        return math.exp(np.log(times[times > 0]).mean()) if times.any() else 1.0

    def powered[Times: (float, Array)](self, times: Times, shape: float) -> Times:
        """Weibull times of this shape, made exponential."""
        reference = self.reference_time or 1.0
        return times if shape == 1 else reference * (times / reference) ** shape
