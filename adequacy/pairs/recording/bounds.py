"""What is known of each member's time (methods.md, "Times that are not dated exactly")."""

from dataclasses import dataclass, replace

import numpy as np

from adequacy.pairs.members import Members
from adequacy.results import Array


@dataclass(frozen=True, eq=False)
class Bounds:
    """An event lies after `lower` and up to `upper`. A censored member left somewhere between the two.

    `time` is the one time that stands for both. Members are at risk after `entry`. `delays` are other amounts by
    which every true time could be earlier than its bounds say, and `blur` how far any one could lie outside them.
    `overlapping` says that two members' bounds may overlap without being the same. `guessed` says that the bounds
    only allow for what the times suggest, so that the estimates take the times as they were recorded.
    """

    lower: Array
    upper: Array
    time: Array
    entry: Array | None
    delays: tuple[float, ...] = ()
    blur: float = 0.0
    overlapping: bool = False
    guessed: bool = False

    @classmethod
    def exact(cls, times: Array, entry: Array | None) -> Bounds:
        return cls(times, times, times, entry)

    @property
    def inexact(self) -> bool:
        return self.lower is not self.upper

    def tied(self, members: Members) -> Bounds:
        """With the same bounds for the members of a set whose bounds overlap."""
        if not self.overlapping:
            return self
        edges, ranks = np.unique(np.r_[self.lower, self.upper], return_inverse=True)
        lower, upper = ranks.reshape(2, -1) + members.sets * edges.size  # in order of set, and then of time
        order = np.lexsort((upper, lower))
        reached = np.maximum.accumulate(upper[order])
        opens = np.r_[True, lower[order][1:] >= reached[:-1]]
        group = (np.cumsum(opens) - 1)[np.argsort(order)]
        first = edges[lower[order][opens] % edges.size][group]
        last = edges[reached[np.r_[opens[1:], True]] % edges.size][group]
        return replace(self, lower=first, upper=last, time=(first + last) / 2, overlapping=False)
