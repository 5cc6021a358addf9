"""A kind of outcome: what it accepts, and how its recorded values become draws."""

import math
from collections.abc import Iterator, Sequence

from adequacy.errors import InputError
from adequacy.models.base import Model
from adequacy.models.draws import Noise
from adequacy.models.shapes import Shape
from adequacy.pairs import Pairs, recording
from adequacy.results import Array


class Kind:
    """`models` are the confidence set's candidates, and `distribution_free` those that assume no law.

    `outcomes` and `law` are words for the values and for the law that `models` share.
    """

    name: str
    outcomes: str
    law = ""
    models: Sequence[Model]
    distribution_free: Sequence[Model] = ()
    # Whether it can be censored, have an exposure, and be drawn as Bland and Altman do.
    timed = counted = measured = False
    floor = -math.inf

    def validate(self, pairs: Pairs, shape: object) -> Shape:
        """Refuse pairs or a shape that this kind cannot take, and return the shape."""
        if "exposure" in pairs.design and not self.counted:
            raise InputError(f"Exposure applies to counts (--kind counts), not to {self.outcomes}.")
        if not self.timed:
            pairs.require(pairs.members.events, f"and it is marked as censored, which {self.outcomes} cannot be")
            if shape != 1 or "entry" in pairs.design:
                what = "A Weibull shape" if shape != 1 else "Delayed entry"
                raise InputError(f"{what} applies to times, not to {self.outcomes}.")
        return 1.0

    def accepts(self, pairs: Pairs) -> bool:
        try:
            self.validate(pairs, 1)
        except InputError:
            return False
        return any(not model.obstacle(pairs) for model in self.models)

    def resolution(self, pairs: Pairs) -> float:
        return pairs.resolution

    def copies(self, noise: Noise, rounding: str, noisy: bool) -> Iterator[tuple[Array, range]]:
        """Blocks of the members' values, shape (rows, members), with rounded ones drawn within their cells."""
        pairs, values = noise.pairs, noise.pairs.members.values
        if not self.resolution(pairs):
            yield from ((values[None], rows) for rows in (noise.blocks() if noisy else [range(1)]))
            return
        low, high = recording.limits(values, pairs.resolution, rounding, self.floor)
        yield from ((low + (high - low) * noise.for_members(rows), rows) for rows in noise.blocks())


class Whole(Kind):
    """Outcomes that are whole numbers by nature."""

    def validate(self, pairs: Pairs, shape: object) -> Shape:
        if pairs.rounding or pairs.stated_resolution not in (None, 0, 1):
            raise InputError(f"Resolution and rounding do not apply to {self.outcomes}, which are taken as exact.")
        return super().validate(pairs, shape)

    def resolution(self, pairs: Pairs) -> float:
        return 0.0
