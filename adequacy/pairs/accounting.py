"""Counts of what the data hold."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from adequacy.pairs.members import Members


@dataclass(frozen=True)
class Accounting:
    """Sets with 0, 1, 2... events; treated and control events; tied sets; zeros; sets of each composition.

    A set is tied if all its members are events at one value. A composition is written "treated:controls".
    """

    pairs_by_events: tuple[int, ...]
    events_by_arm: tuple[int, ...]
    ties: int
    zeros: int
    compositions: Mapping[str, int]


def account(members: Members) -> Accounting:
    events, values = members.total(members.events), members.values
    like_first = members.events & (values == members.each(values[members.starts[0]]))
    return Accounting(
        pairs_by_events=tuple(np.bincount(events.sum(axis=0), minlength=3).tolist()),
        events_by_arm=tuple(events.sum(axis=1).tolist()),
        ties=int((members.total(like_first) == members.sizes).all(axis=0).sum()),
        zeros=int(np.sum(values == 0)),
        compositions=_compositions(members),
    )


def _compositions(members: Members) -> dict[str, int]:
    if members.paired:
        return {"1:1": members.n_sets}
    base = int(members.sizes.max()) + 1
    kinds, counts = np.unique(members.sizes[0] * base + members.sizes[1], return_counts=True)
    return {f"{kind // base}:{kind % base}": count for kind, count in zip(kinds.tolist(), counts.tolist(), strict=True)}
