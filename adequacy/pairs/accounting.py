"""Counts of what the data hold."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from adequacy.pairs.assembly import Parts
from adequacy.pairs.members import Members
from adequacy.results import Array


@dataclass(frozen=True)
class Accounting:
    """Sets with 0, 1, 2... events; treated and control events; tied sets; zeros; sets of each composition.

    A set is tied if all its members are events at one value. A composition is written "treated:controls".
    `competing` has the treated and control events of each competing cause. `people` and `clusters` count the distinct
    ones, if they were named.
    """

    pairs_by_events: tuple[int, ...]
    events_by_arm: tuple[int, ...]
    ties: int
    zeros: int
    compositions: Mapping[str, int]
    competing: Mapping[str, tuple[int, ...]]
    people: int | None
    clusters: int | None


def account(parts: Parts) -> Accounting:
    members = parts.members
    like_first = members.events & (members.values == members.each(members.values[members.starts[0]]))
    causes = enumerate(parts.origin.causes if members.cause is not None else (), 1)
    return Accounting(
        pairs_by_events=tuple(np.bincount(members.set_total(members.events), minlength=3).tolist()),
        events_by_arm=_by_arm(members, members.events),
        ties=int((members.total(like_first) == members.sizes).all(axis=0).sum()),
        zeros=int(np.sum(members.values == 0)),
        compositions=_compositions(members),
        competing={code: _by_arm(members, np.equal(np.asarray(members.cause), number)) for number, code in causes},
        people=None if members.person is None else np.unique(members.person).size,
        clusters=None if members.cluster is None else np.unique(members.cluster).size,
    )


def _by_arm(members: Members, chosen: Array) -> tuple[int, ...]:
    return tuple(int(chosen[arm].sum()) for arm in members.arms)


def _compositions(members: Members) -> dict[str, int]:
    base = int(members.sizes.max()) + 1
    kinds, counts = np.unique(members.sizes[0] * base + members.sizes[1], return_counts=True)
    return {f"{kind // base}:{kind % base}": count for kind, count in zip(kinds.tolist(), counts.tolist(), strict=True)}
