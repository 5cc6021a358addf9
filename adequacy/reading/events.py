"""Which times are events, which are censored, and which ended in a competing event."""

import re
from collections.abc import Mapping

import numpy as np

from adequacy.errors import InputError
from adequacy.reading.columns import YES_NO, Column, as_label, header_key, same_label
from adequacy.reading.outcomes import Outcomes
from adequacy.reading.request import Request
from adequacy.results import Array

_NO_EVENT = re.compile(r"(?<!un)(?<!not )censor|alive|living|surviv|^no\b|[ -]free").search


def read_status(
    columns: Mapping[str, Column], outcomes: Outcomes, request: Request
) -> tuple[dict[str, Array], dict[str, str]]:
    """The times by role, with "event" as in `Records` if any can be censored; and what each code means."""
    fields = dict(outcomes.values)
    column = columns["outcome"]
    times = fields["outcome"]
    lacking = ~np.isfinite(times) if "lower" in fields else np.isnan(times)
    last_seen = fields.pop("follow_up", fields.get("lower"))
    if "event" in columns:
        status, coding = _read_codes(request.missing.emptied(columns["event"]), request)
    elif outcomes.marked is not None:
        status = 1.0 - (outcomes.marked | lacking)
        coding = {"+ or >": "censored", "unmarked": "event"}
    elif last_seen is not None:
        status = 1.0 - lacking
        coding = {"no time": "censored", "a time": "event"}
    else:
        return fields, {}
    if outcomes.marked is not None:
        column.forbid(outcomes.marked & (status == 1), "is marked as censored, but its event code says otherwise.")
    if last_seen is not None:
        fields["outcome"] = np.where(lacking & (status != 1), last_seen, times)
    elif "event" in columns:
        _require_censored_times(lacking, status, column)
    if "lower" in fields:
        lower = fields["lower"] = np.where(status == 1, fields["lower"], fields["outcome"])
        columns["lower"].forbid(
            (status == 1) & ~lacking & ~((lower >= 0) & (lower <= times)),
            "is no lower bound: it must be from 0 to the member's own time. For an exact time, give that time.",
        )
    return fields | {"event": status}, coding


def _read_codes(column: Column, request: Request) -> tuple[Array, dict[str, str]]:
    event = request.options.get("event_value")
    censored = request.options.get("censored_value")
    column = (_plainly_coded(column) if event is None else column.labelled(event)).grouped()
    present = sorted(label for label in column.labels if label)
    if event is None:
        column.forbid(
            column.each(lambda cell: as_label(cell) not in ("", "0", "1", *YES_NO), bool),
            f"is not 0/1, true/false or yes/no. Which of {present[:6]} marks an event? "
            "Say so with event_value= (--event-value).",
        )
    coding = {label: "event" for label in present if same_label(label, 1 if event is None else event)}
    others = [label for label in present if label not in coding]
    if event is not None and present and not coding:
        raise InputError(f"The event codes are {present[:6]}, and event_value= (--event-value) is none of them.")
    if censored is None:
        censored = others[0] if len(others) == 1 else 0
    coding |= {label: "censored" if same_label(label, censored) else "competing" for label in others}
    if len(others) > 1 and "censored" not in coding.values() and "censored_value" not in request.options:
        raise InputError(
            f"The event codes are {present[:6]}. Say which marks a censored time with censored_value= "
            "(--censored-value). The others are then competing events."
        )
    causes = [label for label in others if coding[label] == "competing"]
    numbers = {label: int(meaning == "event") for label, meaning in coding.items()}
    numbers |= {label: 2 + position for position, label in enumerate(causes)}
    return column.filled(column.each(lambda cell: numbers.get(as_label(cell), np.nan))), coding


def _plainly_coded(column: Column) -> Column:
    """The column as the codes or as the value labels, whichever say what an event is."""
    if any(re.search("(?<!un)censor|cnsr", header_key(name)) for name in column.names):
        raise InputError(
            f"In a column named {column.name!r}, 1 could mark an event or a censored time. "
            "Give the code for an event with event_value= (--event-value)."
        )
    column = column.labelled("yes", "no").labelled("true", "false")
    if _NO_EVENT(as_label(column.value_labels.get(1))):
        raise InputError(
            f"In column {column.name!r}, 1 is labelled {column.value_labels[1]!r}. Which of "
            f"{list(column.value_labels.values())[:6]} marks an event? Say so with event_value= (--event-value)."
        )
    return column


def _require_censored_times(lacking: Array, status: Array, column: Column) -> None:
    """Dropping the censored members, and only them, would leave a study of those who failed."""
    censored = lacking[status == 0]
    failed = lacking[status == 1]
    mostly = censored.sum() >= 2 and censored.mean() >= (0.5 if censored.sum() >= 5 else 1)
    if mostly and failed.size and failed.mean() < censored.mean() / 4:
        column.forbid(
            lacking & (status == 0),
            f"shows that a censored member has no time. That is so for {censored.sum():,} of the {censored.size:,} "
            "censored members, and leaving them out would bias the result. Name the column that has their time of "
            "last follow-up with follow_up= (--follow-up).",
        )
