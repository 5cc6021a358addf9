"""The kinds of outcome: what each accepts, and how its recorded values become draws."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from adequacy.errors import InputError, require_number
from adequacy.models import counts, measurements, times
from adequacy.models.base import Model
from adequacy.models.draws import Noise
from adequacy.models.shapes import SHAPE_RANGE, Shape, free_shape_obstacle, largest_shape, log_extent
from adequacy.pairs import Pairs, rounding
from adequacy.pairs.data import MIN_PAIRS
from adequacy.results import Array

WIDEST_SPAN = 1e30


class Kind:
    name: str
    models: Sequence[Model]
    floor = -math.inf

    def validate(self, pairs: Pairs, shape: object) -> Shape:
        """Refuse pairs or a shape that this kind cannot take, and return the shape."""
        pairs.require(pairs.events, f"and it is marked as censored, which {self.name} cannot be")
        if shape != 1:
            raise InputError(f"A Weibull shape applies to times, not to {self.name}.")
        return 1.0

    def resolution(self, pairs: Pairs) -> float:
        return pairs.resolution

    def roundings(self, pairs: Pairs) -> tuple[str, ...]:
        return (pairs.rounding or "nearest",)

    def is_coarse(self, pairs: Pairs) -> bool:
        return False

    def copies(self, noise: Noise, convention: str, noisy: bool) -> Iterator[tuple[Array, range]]:
        """Blocks of outcomes, shape (2, rows, pairs), with rounded values drawn within their cells."""
        pairs = noise.pairs
        if not self.resolution(pairs):
            yield from ((pairs.outcomes[:, None], rows) for rows in (noise.blocks() if noisy else [range(1)]))
            return
        low, high = (end[:, None] for end in rounding.cells(pairs.outcomes, pairs.resolution, convention, self.floor))
        yield from ((low + (high - low) * noise.for_arms(rows), rows) for rows in noise.blocks())


class Times(Kind):
    name, models, floor = "times", times.MODELS, 0.0

    def validate(self, pairs: Pairs, shape: object) -> Shape:
        pairs.require(pairs.outcomes >= 0, "but a time cannot be negative; for other outcomes use kind='measurements'")
        if not pairs.outcomes[pairs.events].any():
            raise InputError(
                "Every event time is zero, so no rate can be estimated."
                if pairs.events.any()
                else "There are no events: every time is censored. Check that 1 marks an event."
            )
        if pairs.accounting.ties == len(pairs):
            raise InputError("Every pair is tied, so the arms cannot be compared. Is one column a copy of the other?")
        rounding.require_one_precision(pairs)
        if not pairs.resolution or pairs.rounding == "up":
            pairs.require(
                rounding.could_be_rounded_up(pairs),
                "which no time can be once rounded up"
                if pairs.resolution
                else "so it was rounded, but no step is known. Give it with resolution= (--resolution)",
            )
        if np.ptp(log_extent(pairs)) > math.log(WIDEST_SPAN):
            raise InputError(f"The longest time is over {WIDEST_SPAN:g} times the shortest. Check the units.")
        if isinstance(shape, str):
            if shape != "free":
                raise InputError(f"shape must be a positive number or 'free', not {shape!r}.")
            if obstacle := free_shape_obstacle(pairs):
                raise InputError(f"The Weibull shape cannot be left free: {obstacle}.")
            return "free"
        return require_number(shape, "shape", SHAPE_RANGE[0], largest_shape(pairs) * 1.001, closed=True)

    def roundings(self, pairs: Pairs) -> tuple[str, ...]:
        return rounding.plausible_roundings(pairs)

    def is_coarse(self, pairs: Pairs) -> bool:
        return rounding.is_coarse(pairs)


class Measurements(Kind):
    name, models = "measurements", measurements.MODELS


class Counts(Kind):
    name, models = "counts", counts.MODELS

    def validate(self, pairs: Pairs, shape: object) -> Shape:
        values = pairs.outcomes
        pairs.require(values >= 0, "but a count cannot be negative")
        pairs.require(values == np.rint(values), "but a count must be a whole number")
        pairs.require(values <= counts.LARGEST_COUNT, f"but a count may be at most {counts.LARGEST_COUNT:,}")
        if values.any(axis=0).sum() < MIN_PAIRS:
            raise InputError(f"At least {MIN_PAIRS} pairs must have a count above zero.")
        if pairs.rounding or pairs.stated_resolution not in (None, 0, 1):
            raise InputError("Counts are taken as exact, so resolution and rounding do not apply.")
        return super().validate(pairs, shape)

    def resolution(self, pairs: Pairs) -> float:
        return 0.0


KINDS = {kind.name: kind for kind in (Times(), Measurements(), Counts())}
