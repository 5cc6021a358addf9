"""One set of pairs under analysis, so that its checks, estimates and plots share their work."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from adequacy.errors import InputError, require_number
from adequacy.models.draws import Noise
from adequacy.models.kinds import Kind
from adequacy.models.shapes import Shape
from adequacy.pairs import Pairs, recording
from adequacy.pairs.data import require_pairs
from adequacy.results import Array

T = TypeVar("T")
Times = TypeVar("Times", float, Array)


@dataclass(eq=False, repr=False)
class Sample:
    """With a free shape, times are taken relative to `reference_time`, so that effects keep the time's own unit."""

    pairs: Pairs
    kind: Kind
    shape: Shape = 1.0
    seed: int = 0
    ties: str = "range"
    reference_time: float | None = None
    _kept: dict[Any, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, pairs: Pairs, kind: Kind, shape: object, seed: int = 0, ties: str = "range", reference_time: object = None
    ) -> "Sample":
        """From options as the user gave them."""
        require_pairs(pairs)
        sample = cls(pairs, kind, kind.validate(pairs, shape), seed, ties)
        if reference_time is None:
            sample.reference_time = float(f"{sample.typical_time:.2g}") if sample.free else None
        elif sample.free:
            typical = sample.typical_time
            sample.reference_time = require_number(reference_time, "reference_time", typical / 1e4, typical * 1e4)
        else:
            raise InputError("reference_time applies only with shape='free'.")
        return sample

    def take(self, sets: Array) -> "Sample":
        """These sets alone, without covariates, recorded as the whole was."""
        pairs = self.pairs
        part = Pairs.of(pairs.members.take(sets), {}, self.kind.resolution(pairs), pairs.rounding, pairs.origin)
        sample = Sample(part, self.kind, self.shape, self.seed, self.ties, self.reference_time)
        sample.cells, sample.roundings = self.cells, self.roundings
        return sample

    def once(self, compute: Callable[..., T], *arguments: Any) -> T:
        """`compute(self, *arguments)`, kept for the next caller."""
        if (compute, *arguments) not in self._kept:
            self._kept[compute, *arguments] = compute(self, *arguments)
        return self._kept[compute, *arguments]

    def forget(self) -> None:
        """Free the shared work, which is redone if it is needed again."""
        self._kept.clear()

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__} | {"_kept": {}}

    @property
    def free(self) -> bool:
        return self.shape == "free"

    @property
    def stated_shape(self) -> float:
        """The shape, or 1 if it is free."""
        return 1.0 if isinstance(self.shape, str) else self.shape

    @property
    def rounded(self) -> bool:
        return bool(self.kind.resolution(self.pairs) or self.cells)

    @cached_property
    def noise(self) -> Noise:
        return Noise(self.pairs, self.seed)

    @cached_property
    def cells(self) -> recording.Cells | None:
        return recording.cells_of(self.pairs) if self.kind.timed else None

    @cached_property
    def cell_numbers(self) -> Array:
        assert self.cells
        return recording.cell_numbers(self.pairs, self.cells)

    def cell_end(self, index: Array) -> Array:
        assert self.cells
        return self.cells.start(index + 1, self.roundings[0])

    @cached_property
    def roundings(self) -> tuple[str, ...]:
        return recording.plausible_roundings(self.pairs, self.cells)

    @cached_property
    def coarse(self) -> bool:
        return recording.is_coarse(self.pairs, self.cells)

    @cached_property
    def typical_time(self) -> float:
        """The geometric mean of the positive event times."""
        times = self.pairs.members.values[self.pairs.members.events]
        return math.exp(np.log(times[times > 0]).mean()) if times.any() else 1.0

    def powered(self, times: Times, shape: float) -> Times:
        """Weibull times of this shape, made exponential."""
        reference = self.reference_time or 1.0
        return times if shape == 1 else reference * (times / reference) ** shape
