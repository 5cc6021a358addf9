"""What was measured on each member: its outcome, event, exposure and entry time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.limits import LARGEST, SMALLEST
from adequacy.pairs.reading.columns import Column, as_text, stack
from adequacy.pairs.reading.events import read_events
from adequacy.pairs.reading.missing import as_float
from adequacy.pairs.reading.quantities import Quantity, read_amounts, read_quantity, read_since, same_unit
from adequacy.pairs.reading.request import Request
from adequacy.pairs.reading.tables import Table
from adequacy.results import Array


@dataclass(frozen=True, eq=False)
class Measures:
    """An entry for each member, with NaN for what is missing."""

    outcome: Quantity
    events: Array | None
    event_coding: Mapping[str, bool]
    exposure: Array | None
    entry: Array | None


def measure(table: Table, request: Request) -> Measures:
    """Each role has a part for each arm, or one for both. A part is a column or a constant."""
    parts = {role: [table.columns.get(key, key) for key in keys] for role, keys in request.roles.items()}
    like, column = parts["outcome"][0], stack(parts["outcome"])
    times = _times(parts, request, table.delimiter)
    events, coding = read_events(parts["event"], like.cells.size, request) if "event" in parts else (None, {})
    outcome, events, coding = _censoring(times, events, coding, column)
    exposure = entry = None
    if "exposure" in parts:
        exposure = np.concatenate([_exposure(part, like, request, table.delimiter) for part in parts["exposure"]])
    if "entry" in parts:
        entry = _entry(parts["entry"], times["entry"].values, outcome.values, like)
    return Measures(outcome, events, coding, exposure, entry)


def _constant(value: object, role: str) -> float:
    number = as_float(as_text(value))
    if number is None or not (SMALLEST if role == "exposure" else 0) <= number <= LARGEST:
        allowed = "a positive finite number" if role == "exposure" else "a finite number of at least 0"
        raise InputError(f"An {role} must be a column or {allowed}, not {value!r}.")
    return number


def _filled(parts: Sequence[object], fill: Callable[[object], float], like: Column) -> Column:
    """The parts of the entry times as one column, with `fill` of each constant in every cell."""
    return stack(
        [
            part
            if isinstance(part, Column)
            else Column("entry", np.full(like.rows.size, fill(part)), like.rows, like.noun)
            for part in parts
        ]
    )


def _times(parts: Mapping[str, Sequence[Any]], request: Request, delimiter: str) -> dict[str, Quantity]:
    """The outcome, follow-up and entry, in one unit and from one origin. A constant is left missing."""
    like = parts["outcome"][0]
    roles = [role for role in ("outcome", "follow_up", "entry") if role in parts]
    timed = {role: _filled(parts[role], lambda _: np.nan, like) for role in roles}
    if "start" in parts:
        return dict(
            zip(roles, read_since(stack(parts["start"]), list(timed.values()), request, delimiter), strict=True)
        )
    found = {role: read_quantity(column, request, delimiter) for role, column in timed.items()}
    return {role: same_unit(found[role], found["outcome"].unit, timed[role]) for role in roles}


def _entry(parts: Sequence[object], read: Array, times: Array, like: Column) -> Array:
    by_part = zip(parts, np.split(read, len(parts)), strict=True)
    entry = np.concatenate(
        [
            cells if isinstance(part, Column) else np.full(cells.size, _constant(part, "entry"))
            for part, cells in by_part
        ]
    )
    _filled(parts, lambda part: _constant(part, "entry"), like).forbid(
        (entry < 0) | np.isinf(entry) | (entry > times),
        "is no entry time: it must be from 0 to the member's own time, and measured from the same origin.",
    )
    return entry


def _censoring(
    times: Mapping[str, Quantity], events: Array | None, coding: dict[str, bool], column: Column
) -> tuple[Quantity, Array | None, dict[str, bool]]:
    """The outcome and events, once marks such as 60+ and the times of last follow-up are taken in."""
    outcome = times["outcome"]
    lacking = np.isnan(outcome.values)
    if outcome.marked is not None:
        if events is None:
            events, coding = 1.0 - (outcome.marked | lacking), {"+ or >": False, "unmarked": True}
        column.forbid(outcome.marked & (events == 1), "is marked as censored, but its event code says otherwise.")
    if "follow_up" in times:
        if events is None:
            events, coding = 1.0 - lacking, {"a time": True, "follow-up only": False}
        outcome = replace(outcome, values=np.where(lacking & (events == 0), times["follow_up"].values, outcome.values))
    elif events is not None and "unmarked" not in coding and lacking.any():
        _require_censored_times(lacking, events, column)
    return outcome, events, coding


def _require_censored_times(lacking: Array, events: Array, column: Column) -> None:
    """Dropping the censored members, and only them, would leave a study of those who failed."""
    censored, failed = lacking[events == 0], lacking[events == 1]
    every = censored.size >= 2 and censored.all()
    most = censored.sum() >= 5 and censored.mean() > 0.5
    if (every or most) and failed.size and failed.mean() < censored.mean() / 4:
        raise InputError(
            f"At {column.where(int(np.argmax(lacking & (events == 0))))}: a censored member has no time. That is so "
            f"for {censored.sum():,} of the {censored.size:,} censored members but {failed.sum():,} of the "
            f"{failed.size:,} with an event, and leaving them out would bias the result. Name the column that has "
            "their time of last follow-up with follow_up= (--follow-up)."
        )


def _exposure(part: object, like: Column, request: Request, delimiter: str) -> Array:
    if not isinstance(part, Column):
        return np.full(like.rows.size, _constant(part, "exposure"))
    values = read_amounts(part, request, delimiter)
    part.forbid(
        (values < SMALLEST) | (values > LARGEST),
        "is no exposure: it must be positive and finite. Correct it, or empty the cell to leave the member out.",
    )
    return values
