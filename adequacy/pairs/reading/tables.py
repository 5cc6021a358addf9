"""From a table, wide or long, to the two members of each pair."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.reading import totals
from adequacy.pairs.reading.cells import (
    EVENT_CODES,
    Column,
    as_cells,
    as_label,
    as_text,
    header_key,
    is_missing,
    read_events,
    read_labels,
    read_numbers,
    same_label,
)
from adequacy.results import Array

# Columns that are not analysed are looked at only this far from each end.
HEAD, TAIL = 1000, 50
_STATUS = re.compile(
    r"stat(?!e|i)|event|cens|cnsr|dea[dt]|died|dth|vital|delta|observed|fail|relaps|recur|progress|alive"
    r"|^(outcome|ev|[de]_?[tc12]?)$"
)
_STATUS_CODES = (set(EVENT_CODES), {"y", "n"}, {"t", "f"}, {"d", "a"})


@dataclass(frozen=True)
class Table:
    """The columns asked for, by the names asked for, and both ends of every column."""

    columns: Mapping[str, Column]
    glimpse: Sequence[Column] = ()
    delimiter: str = ","
    source: str | None = None


@dataclass(frozen=True, eq=False)
class Layout:
    """Outcomes and event indicators with one row per arm, treated first. NaN is missing."""

    outcomes: Array
    events: Array | None
    ids: Array
    rows: Array
    columns: tuple[str, str]
    arms: tuple[str, str]
    noun: str
    id_name: str
    event_coding: Mapping[str, bool] = field(default_factory=dict)
    unused_status: tuple[str, ...] = ()
    source: str | None = None


def locate(header: Sequence[object], wanted: Iterable[str]) -> dict[str, int]:
    """Each wanted column's position: by its exact name, or else ignoring case and padding."""
    found: dict[str, int] = {}
    for name in wanted:
        hits = [i for i, cell in enumerate(header) if cell == name]
        hits = hits or [i for i, cell in enumerate(header) if header_key(cell) == header_key(name)]
        if not hits:
            known = ", ".join(repr(as_text(cell)[:40]) for cell in header[:40])
            raise InputError(
                f"There is no column {name!r}. The columns are: {known}. Name them with --treated and "
                "--control, or with --pair, --arm, --treated and --outcome (in Python, the same keywords)."
            )
        if len(hits) > 1:
            raise InputError(f"{len(hits)} columns are named {name!r}. Rename all but one.")
        if hits[0] in found.values():
            raise InputError(f"Column {name!r} is given for two roles. Each needs its own column.")
        found[name] = hits[0]
    return found


def named(*names: str | None) -> list[str]:
    return [name for name in names if name is not None]


def frame_table(frame: Any, wanted: Sequence[str]) -> Table:
    """A data frame, or a mapping of names to columns."""
    if not (isinstance(frame, Mapping) or hasattr(frame, "columns")):
        raise InputError(f"Expected a data frame, not {type(frame).__name__}. For a file, use read_pairs.")
    header = list(frame if isinstance(frame, Mapping) else frame.columns)
    chosen = locate(header, wanted)
    columns = aligned([(str(header[i]), frame[header[i]]) for i in chosen.values()])
    others = ((str(name), np.asarray(frame[name])) for name in header)
    return Table(dict(zip(chosen, columns, strict=True)), glimpse(columns[0].rows, others))


def glimpse(index: Array, columns: Iterable[tuple[str, Array]] = ()) -> list[Column]:
    """Both ends of these columns, and of an index that holds labels."""
    ends = np.r_[0 : min(HEAD, index.size), max(HEAD, index.size - TAIL) : index.size]
    every = [*[("index", index)] * (index.dtype.kind == "O"), *columns]
    return [Column(name, c[ends].astype(object), index[ends], "index") for name, c in every if c.shape == index.shape]


def aligned(sequences: Sequence[tuple[str, Any]]) -> list[Column]:
    """Columns of equal length. Series are matched on their index, never by position."""
    indexes = [values.index for _, values in sequences if hasattr(values, "reindex") and hasattr(values, "index")]
    if any(not index.equals(indexes[0]) for index in indexes):
        same_labels = all(i.is_unique and i.symmetric_difference(indexes[0]).empty for i in indexes)
        if len(indexes) < len(sequences) or not same_labels:
            raise InputError(
                "The Series have different indexes, so it is unclear which values are a pair. "
                "Index them all by the pair's id, or use Pairs.from_long."
            )
        sequences = [(name, values.reindex(indexes[0])) for name, values in sequences]
    cells = [as_cells(values, name) for name, values in sequences]
    if len({column.size for column in cells}) > 1:
        sizes = ", ".join(f"{name} has {c.size}" for (name, _), c in zip(sequences, cells, strict=True))
        raise InputError(f"The columns must have the same length, but {sizes}.")
    rows = np.asarray(indexes[0]) if indexes else np.arange(cells[0].size)
    return [Column(name, c, rows, "index") for (name, _), c in zip(sequences, cells, strict=True)]


@dataclass(frozen=True, eq=False)
class _Stacked(Column):
    """Both arms as one column, so that they share one decimal mark and one event coding."""

    arms: Sequence[Column] = ()

    def where(self, index: int) -> str:
        arm, row = divmod(int(self.rows[index]), self.arms[0].rows.size)
        return self.arms[arm].where(row)


def _stack(arms: Sequence[Column]) -> Column:
    cells = np.concatenate([arm.cells for arm in arms])
    return _Stacked(arms[0].name, cells, np.arange(cells.size), arms=arms)


def wide_members(
    outcomes: Sequence[Column],
    events: Sequence[Column],
    table: Table,
    *,
    ids: Column | None = None,
    event_value: object = None,
    decimal: str | None = None,
) -> Layout:
    if len(events) == 1:
        raise InputError("Give both treated_event and control_event, or neither.")
    totals.refuse_labelled(table.glimpse)
    values = read_numbers(_stack(outcomes), decimal, table.delimiter).reshape(2, -1)
    if table.glimpse:
        totals.refuse_unlabelled(values, outcomes[0])
    status, coding = _events(_stack(events) if events else None, event_value)
    first = outcomes[0]
    names = (first.name, outcomes[1].name)
    return Layout(
        values,
        None if status is None else status.reshape(2, -1),
        first.rows if ids is None else _unique_ids(ids),
        np.broadcast_to(first.rows, values.shape),
        names,
        names,
        first.noun,
        first.noun if ids is None else ids.name,
        coding,
        () if events else _status_like(table),
        table.source,
    )


def long_members(
    table: Table,
    *,
    pair: str,
    arm: str,
    treated: object,
    outcome: str,
    event: str | None = None,
    event_value: object = None,
    decimal: str | None = None,
) -> Layout:
    totals.refuse_labelled(table.glimpse)
    measured = table.columns[outcome]
    ids, slot = _read_ids(table.columns[pair])
    side, arms = _read_arms(table.columns[arm], treated)
    if (again := _first_repeat(2 * slot + side)) is not None:
        raise table.columns[pair].refuse(
            again, f"already has a member in the arm {arms[side[again]]!r}. A pair has one row in each arm."
        )
    # An absent member points at the NaN appended to each column.
    member = np.full((2, ids.size), -1)
    member[side, slot] = np.arange(slot.size)
    status, coding = _events(None if event is None else table.columns[event], event_value)
    return Layout(
        np.append(read_numbers(measured, decimal, table.delimiter), np.nan)[member],
        None if status is None else np.append(status, np.nan)[member],
        ids,
        measured.rows[member],
        (measured.name, measured.name),
        arms,
        measured.noun,
        table.columns[pair].name,
        coding,
        _status_like(table) if event is None else (),
        table.source,
    )


def _events(column: Column | None, event_value: object) -> tuple[Array | None, dict[str, bool]]:
    if column is None:
        if event_value is not None:
            raise InputError("event_value is given, but no event column is named.")
        return None, {}
    if event_value is None and re.search("(?<!un)censor|cnsr", header_key(column.name)):
        raise InputError(
            f"In a column named {column.name!r}, 1 could mark an event or a censored time. "
            "Give the code for an event with event_value= (--event-value)."
        )
    status, coding = read_events(column, event_value)
    if event_value is not None and (sum(not event for event in coding.values()) > 1 or not any(coding.values())):
        raise InputError(
            f"The event codes are {list(coding)[:6]} and event_value is {event_value!r}. "
            "There must be one code for an event and at most one for a censored time."
        )
    return status, coding


def _read_ids(column: Column) -> tuple[Array, Array]:
    """The distinct ids as text, in order of appearance, and each row's position among them."""
    position: dict[str, int] = {}
    slot = np.array([position.setdefault(as_text(cell), len(position)) for cell in column.cells.tolist()], int)
    for text in filter(is_missing, position):
        raise column.refuse(int(np.argmax(slot == position[text])), "is no pair id. Fill it in or remove the row.")
    return np.array(list(position), object), slot


def _unique_ids(column: Column) -> Array:
    ids, slot = _read_ids(column)
    if (again := _first_repeat(slot)) is not None:
        raise column.refuse(again, "is repeated. With a column for each arm, a pair has one row.")
    return ids


def _first_repeat(keys: Array) -> int | None:
    if np.bincount(keys).max(initial=0) <= 1:
        return None
    return int(np.setdiff1d(np.arange(keys.size), np.unique(keys, return_index=True)[1])[0])


def _read_arms(column: Column, treated: object) -> tuple[Array, tuple[str, str]]:
    """0 for each treated row and 1 for each control row, and the arms' names."""
    labels, codes = read_labels(column)
    if "" in labels:
        raise column.refuse(int(np.argmax(codes == labels.index(""))), "names no arm. Fill it in or remove the row.")
    if len(labels) > 2:
        rarest = int(np.argsort(-np.bincount(codes), kind="stable")[2])
        raise column.refuse(
            int(np.argmax(codes == rarest)), f"is a third arm (found: {labels[:6]}). Keep two arms only."
        )
    hits = [i for i, label in enumerate(labels) if same_label(label, as_label(treated))]
    if len(hits) != 1 or len(labels) < 2:
        raise InputError(
            f"Column {column.name!r} must hold two arms, one of them the treated arm {treated!r}. It holds {labels}."
        )
    side = (codes != hits[0]).astype(int)
    first, second = (f"{column.name} = {as_text(column.cells[np.argmax(side == s)])}" for s in (0, 1))
    return side, (first, second)


def _status_like(table: Table) -> tuple[str, ...]:
    used = {column.name for column in table.columns.values()}
    found = []
    for column in table.glimpse:
        if column.name not in used:
            labels, name = set(read_labels(column)[0]) - {""}, header_key(column.name)
            binary = len(labels) == 2 and any(labels <= codes for codes in _STATUS_CODES)
            hinted = any(map(_STATUS.search, [name, *(label for label in labels if label[2:])]))
            if (binary and not re.search("sex|gender|male", name)) or (hinted and 1 <= len(labels) <= 5):
                found.append(column.name)
    return tuple(found)
