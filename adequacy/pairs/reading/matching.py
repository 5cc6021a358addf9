"""Which set and which arm each member belongs to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.limits import MAX_MEMBERS
from adequacy.pairs.reading.columns import Column, as_text
from adequacy.pairs.reading.labels import as_label, blank, distinct, naming, read_labels, same_label, spellings
from adequacy.results import Array


@dataclass(frozen=True, eq=False)
class Matching:
    """For each member: its set's position among `ids`, its arm (0 for treated) and its row's label.

    `order` sorts the members by arm and then by set. It is None if they are pairs, and in that order already.
    """

    ids: Array
    slot: Array
    side: Array
    rows: Array
    order: Array | None
    id_name: str
    noun: str


@dataclass(frozen=True, eq=False)
class Arms:
    """Each row's arm (0 for treated, 1 for control, 2 for any other), their names, and the rows in each other arm."""

    side: Array
    names: tuple[str, str]
    others: Mapping[str, int] = field(default_factory=dict)


def match_wide(outcome: Column, pair: Column | None) -> Matching:
    """The members of a table with one row per pair: the treated column, then the control column."""
    size = outcome.rows.size
    ids, id_name = outcome.rows, outcome.noun
    if pair is not None:
        (ids, slot), id_name = _read_ids(pair), pair.name
        pair.forbid(slot != np.arange(size), "is repeated. With a column for each arm, a pair has one row.")
    slot, side = np.tile(np.arange(size, dtype=np.int32), 2), np.repeat(np.array([0, 1], np.int8), size)
    return Matching(ids, slot, side, np.tile(outcome.rows, 2), None, id_name, outcome.noun)


def match_long(pair: Column, side: Array, arms: tuple[str, str], sets: bool) -> Matching:
    ids, slot = _read_ids(pair)
    place = slot + ids.size * side.astype(int)
    order = np.argsort(place, kind="stable")
    if sets:
        pair.forbid(
            np.bincount(slot)[slot] > MAX_MEMBERS,
            f"is a set of over {MAX_MEMBERS:,} members, which is the limit. Is this the column of set ids?",
        )
    elif (again := order[1:][np.diff(place[order]) == 0]).size:
        raise pair.refuse(
            again.min(),
            f"already has a member in the arm {arms[side[again.min()]]!r}. A pair has one row in each arm. "
            "If these are larger matched sets, say so with sets=True (--sets).",
        )
    return Matching(ids, slot, side, pair.rows, order, pair.name, pair.noun)


def _read_ids(column: Column) -> tuple[Array, Array]:
    """The distinct ids in order of appearance, and each row's position among them."""
    first, slot = distinct(column.cells)
    ids = column.cells[first]
    column.forbid(blank(ids)[slot], "is no pair id. Fill it in or remove the row.")
    return ids, slot


def read_arms(column: Column, treated: object, control: object) -> Arms:
    chosen = [treated] if control is None else [treated, control]
    column = naming(column, *chosen)
    labels, codes = read_labels(column)
    if "" in labels:
        column.forbid(codes == labels.index(""), "names no arm. Fill it in or remove the row.")
    if len(labels) > 2 and control is None:
        column.forbid(
            codes == np.argsort(-np.bincount(codes), kind="stable")[2],
            f"is a third arm (found: {labels[:6]}). Correct it, or choose the control arm with control= (--control).",
        )
    hits = [_find(column, labels, label, role) for label, role in zip(chosen, ("treated", "control"), strict=False)]
    hits = [hits[0], 1 - hits[0]] if control is None else hits
    if hits[0] == hits[1]:
        raise InputError(f"The treated and the control arm are both {treated!r}. Name two arms.")
    sides = np.full(len(labels), 2, np.int8)
    sides[hits] = 0, 1
    first, second = (f"{column.name} = {as_text(column.cells[np.argmax(codes == hit)])}" for hit in hits)
    if len(labels) == 2:
        return Arms(sides[codes], (first, second))
    counts = zip(spellings(column, codes), np.bincount(codes).tolist(), sides, strict=True)
    return Arms(sides[codes], (first, second), {name: count for name, count, side in counts if side == 2})


def _find(column: Column, labels: list[str], label: object, role: str) -> int:
    wanted = as_label(label)
    hits = [i for i, found in enumerate(labels) if same_label(found, wanted)]
    if len(hits) != 1 or len(labels) < 2:
        named = f", labelled {list(column.value_labels.values())[:20]}" if column.value_labels else ""
        raise InputError(
            f"Column {column.name!r} must hold two arms, one of them the {role} arm {label!r}. "
            f"It holds {labels[:20]}{named}."
        )
    return hits[0]
