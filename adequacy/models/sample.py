"""One set of pairs under analysis, so that its checks, estimates and plots share their work."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from adequacy.models.draws import Noise
from adequacy.models.kinds import Kind
from adequacy.models.shapes import Shape
from adequacy.pairs import Pairs

T = TypeVar("T")


class Sample:
    def __init__(self, pairs: Pairs, kind: Kind, shape: Shape, seed: int, ties: str = "efron") -> None:
        self.pairs, self.kind, self.shape, self.seed, self.ties = pairs, kind, shape, seed, ties
        self.free = shape == "free"
        self.noise = Noise(pairs, seed)
        self.rounded = bool(kind.resolution(pairs))
        self._kept: dict[Any, Any] = {}

    def once(self, compute: Callable[..., T], *arguments: Any) -> T:
        """`compute(self, *arguments)`, kept for the next caller."""
        if (compute, *arguments) not in self._kept:
            self._kept[compute, *arguments] = compute(self, *arguments)
        return self._kept[compute, *arguments]

    @cached_property
    def roundings(self) -> tuple[str, ...]:
        return self.kind.roundings(self.pairs)

    @cached_property
    def coarse(self) -> bool:
        return self.kind.is_coarse(self.pairs)
