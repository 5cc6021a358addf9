"""A kind of outcome: what it accepts, and how its recorded values become draws."""

import math
from collections.abc import Collection, Iterator, Sequence

from adequacy.errors import InputError
from adequacy.models.base import Model
from adequacy.models.draws import Noise
from adequacy.models.shapes import Shape
from adequacy.pairs import Pairs
from adequacy.pairs.recording import Recording, limits
from adequacy.pairs.recording.steps import Steps
from adequacy.results import Array

_FEATURES = {
    "exposure": "Exposure applies to counts (--kind counts)",
    "entry": "Delayed entry applies to times",
    "lower": "A lower bound applies to times",
    "shape": "A Weibull shape applies to times",
    "censoring": "Censoring applies to times",
    "competing": "Censoring applies to times",
}


class Kind:
    """`models` are the confidence set's candidates, and `distribution_free` those that assume no law.

    `opening` names the two whose estimates open a summary, the first of which tests "no effect". `outcomes`, `law` and
    `level` are words for the values, for the law that `models` share, and for what the Box-Cox family relates.
    `takes` lists which features it can have, and `plots` how its data are drawn.
    """

    name: str
    outcomes: str
    law = ""
    level: str
    models: Sequence[Model]
    distribution_free: Sequence[Model] = ()
    opening: tuple[str, str]
    takes: Collection[str] = ()
    plots: Sequence[str] = ()
    floor = -math.inf

    @property
    def without_law(self) -> Sequence[Model]:
        """Binary outcomes have no law to assume, so theirs are the `models` themselves."""
        return self.distribution_free or self.models

    def line(self, lam: float) -> Model:
        """The constant ratio at λ = 0, or the constant difference at 1."""
        return next(model for model in self.without_law if model.lam == lam)

    def require(self, features: Collection[str]) -> None:
        for feature, words in _FEATURES.items():
            if feature in features and feature not in self.takes:
                raise InputError(f"{words}, not to {self.outcomes}.")

    def validate(self, pairs: Pairs, shape: object) -> Shape:
        """Refuse pairs or a shape that this kind cannot take, and return the shape."""
        if "censoring" not in self.takes:
            pairs.require(pairs.members.events, f"and it is marked as censored, which {self.outcomes} cannot be")
        present = {"shape": shape != 1, "lower": pairs.members.lower is not None}
        self.require(pairs.design | {feature for feature, found in present.items() if found})
        return 1.0

    def accepts(self, pairs: Pairs) -> bool:
        try:
            self.validate(pairs, 1)
        except InputError:
            return False
        return any(not model.obstacle(pairs) for model in self.models)

    def resolution(self, pairs: Pairs) -> float:
        return pairs.resolution

    def recording(self, pairs: Pairs) -> Recording:
        """Only times have visits, or cells that a check must allow for."""
        return Recording(pairs.members, Steps(0.0), True, pairs.rounding)

    def copies(self, noise: Noise, rounding: str, noisy: bool) -> Iterator[tuple[Array, range]]:
        """Blocks of the members' values, shape (rows, members), with rounded ones drawn within their cells."""
        pairs = noise.pairs
        values = pairs.members.values
        if not self.resolution(pairs):
            yield from ((values[None], rows) for rows in (noise.blocks() if noisy else [range(1)]))
            return
        low, high = limits(values, pairs.resolution, rounding, self.floor)
        yield from ((low + (high - low) * noise.for_members(rows), rows) for rows in noise.blocks())


class Whole(Kind):
    """Outcomes that are whole numbers by nature."""

    def validate(self, pairs: Pairs, shape: object) -> Shape:
        if pairs.rounding or pairs.stated_resolution not in (None, 0, 1):
            raise InputError(f"Resolution and rounding do not apply to {self.outcomes}, which are taken as exact.")
        return super().validate(pairs, shape)

    def resolution(self, pairs: Pairs) -> float:
        return 0.0
