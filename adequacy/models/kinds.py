"""The kinds of outcome: what each accepts, and how its recorded values become draws."""

import math
from collections.abc import Iterator, Sequence

from adequacy.errors import InputError
from adequacy.models.base import Model
from adequacy.models.draws import Noise
from adequacy.models.shapes import Shape
from adequacy.pairs import Pairs, recording
from adequacy.results import Array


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

    def copies(self, noise: Noise, rounding: str, noisy: bool) -> Iterator[tuple[Array, range]]:
        """Blocks of outcomes, shape (2, rows, pairs), with rounded values drawn within their cells."""
        pairs = noise.pairs
        if not self.resolution(pairs):
            yield from ((pairs.outcomes[:, None], rows) for rows in (noise.blocks() if noisy else [range(1)]))
            return
        low, high = (end[:, None] for end in recording.cells(pairs.outcomes, pairs.resolution, rounding, self.floor))
        yield from ((low + (high - low) * noise.for_arms(rows), rows) for rows in noise.blocks())
