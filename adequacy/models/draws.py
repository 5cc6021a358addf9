"""Auxiliary noise: several quasi-random copies of the data, so that no verdict hangs on one draw."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from adequacy.errors import require_integer
from adequacy.pairs import Pairs
from adequacy.results import Array

type Seed = int | np.random.Generator | None

# Rows, and the multiplier of a good Korobov lattice with that many points.
_MANY = (32, 7)
_FEW = (8, 3)
_MANY_UP_TO = 25_000
# Beyond these, one row and its opposite. With exposures no tail probability is shared, so a row costs far more.
_FEW_UP_TO = 200_000
_EXPOSED_UP_TO = 2000
# Rows are analysed in blocks of about this many values, which bounds memory and stays in cache.
_BLOCK = 16_000
MODEL_STREAMS = 4


def as_seed(rng: Seed) -> int:
    """An integer that reproduces the run. None gives 0, so that an analysis repeats by default."""
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**32))
    return 0 if rng is None else require_integer(rng, "rng (the seed)", 0)


class Noise:
    """Uniforms that are independent across pairs and spread evenly down the rows.

    They follow each pair through any change of row order, unit or arm labels.
    """

    def __init__(self, pairs: Pairs, seed: int) -> None:
        self.pairs = pairs
        self.seed = seed
        self.rows, self._multiplier = _MANY if len(pairs) <= _MANY_UP_TO else _FEW
        if len(pairs) > (_EXPOSED_UP_TO if "exposure" in pairs.design else _FEW_UP_TO):
            self.rows = 2
            self._multiplier = 1
        self._shifts: dict[int, Array] = {}

    @cached_property
    def _canonical(self) -> tuple[Array, bool, int]:
        """Each pair's place in an order blind to units and arms, which arm leads, and a hash of the ranks."""
        members = self.pairs.members
        ranks = np.unique(members.total(members.values), return_inverse=True)[1].reshape(2, -1) * 2
        ranks += members.total(members.events) > 0
        key = ranks.max(axis=0) * (4 * len(self.pairs)) + ranks.min(axis=0)
        side = np.sign(ranks[0] - ranks[1])
        order = np.argsort(key)
        starts = np.flatnonzero(np.diff(key[order], prepend=-1))
        balance = np.add.reduceat(side[order], starts)
        flipped = bool(balance[np.argmax(balance != 0)] < 0)
        key = 3 * key + (-side if flipped else side)
        order = order if starts.size == key.size else np.argsort(key)
        place = np.empty_like(order)
        place[order] = np.arange(order.size)
        # Without the hash, one seed would meet every sorted sample with the same noise.
        digest = hashlib.sha256(key[order].astype("<i8").tobytes()).digest()
        return place, flipped, int.from_bytes(digest[:8])

    @property
    def flipped(self) -> bool:
        return self._canonical[1]

    def uniform(self, stream: int, rows: range) -> Array:
        if stream not in self._shifts:
            place, _, digest = self._canonical
            self._shifts[stream] = np.random.default_rng([self.seed, digest, stream]).random(place.size)[place]
        lattice = np.array(rows) * pow(self._multiplier, stream, self.rows) % self.rows / self.rows
        shifted = self._shifts[stream] + lattice[:, None]
        # Folding keeps the law uniform and pairs each value with its opposite.
        return np.clip(2 * np.abs(shifted - np.rint(shifted)), 1e-16, 1 - 1e-16)

    def for_members(self, rows: range) -> Array:
        """One uniform for each member, with shape (rows, members)."""
        if not self.pairs.members.paired:
            size = self.pairs.members.values.size
            return np.array(
                [np.random.default_rng([self.seed, self._canonical[2], 0, row]).random(size) for row in rows]
            )
        streams = [MODEL_STREAMS, MODEL_STREAMS + 1]
        return np.hstack([self.uniform(s, rows) for s in (streams[::-1] if self.flipped else streams)])

    def blocks(self) -> list[range]:
        size = max(_BLOCK // len(self.pairs), 1)
        return [range(start, min(start + size, self.rows)) for start in range(0, self.rows, size)]


class Draws:
    """What a model sees: outcomes of shape (draws, pairs), or (1, pairs) where all draws agree.

    In larger sets they have a column for each member of the arm, and `values` holds both arms.
    """

    def __init__(self, values: Array, noise: Noise, rows: range) -> None:
        self.values = values
        self.treated, self.control = (values[:, arm] for arm in noise.pairs.members.arms)
        self.pairs = noise.pairs
        self._noise = noise
        self._rows = rows
        self._kept: dict[Any, Any] = {}

    def uniform(self, stream: int = 0) -> Array:
        """Uniform noise of shape (draws, pairs), the same at every effect. Streams 0 to 3 are independent."""
        return self._noise.uniform(require_integer(stream, "stream", 0, MODEL_STREAMS - 1), self._rows)

    def oriented(self, uniform: Array) -> Array:
        """Noise that turns into its complement when the arms are swapped, so that results mirror."""
        return 1 - uniform if self._noise.flipped else uniform

    def once[T](self, compute: Callable[[Draws], T]) -> T:
        """`compute(self)`, kept for the other effects that the search will try."""
        if compute not in self._kept:
            self._kept[compute] = compute(self)
        return self._kept[compute]
