"""One set of pairs under analysis, so that the set, the fits and the family share one likelihood surface."""

from functools import cached_property

from adequacy.family.surface import Surface
from adequacy.models import Kind
from adequacy.models.draws import Noise
from adequacy.models.shapes import Shape
from adequacy.pairs import Pairs


class Sample:
    """The pairs, and the work on them that models and results share."""

    def __init__(self, pairs: Pairs, kind: Kind, shape: Shape, seed: int) -> None:
        self.pairs, self.kind, self.shape, self.seed = pairs, kind, shape, seed
        self.noise = Noise(pairs, seed)
        self.rounded = bool(kind.resolution(pairs))

    @cached_property
    def roundings(self) -> tuple[str, ...]:
        return self.kind.roundings(self.pairs)

    @cached_property
    def coarse(self) -> bool:
        return self.kind.is_coarse(self.pairs)

    @cached_property
    def surface(self) -> Surface:
        return Surface.choose(self.pairs, self.shape)
