"""Which times are events, which are censored, and which ended in a competing event."""

import re
from collections.abc import Mapping

import numpy as np

from adequacy.errors import InputError
from adequacy.reading.columns import YES_NO, Column, as_label, header_key, same_label
from adequacy.reading.outcomes import Outcomes
from adequacy.reading.request import Options
from adequacy.results import Array

_MEANINGS = {0: "censored", 1: "event"}
_NO_EVENT = re.compile(r"(?<!un)(?<!not )censor|alive|living|surviv|^no\b|[ -]free").search


def read_status(
    columns: Mapping[str, Column], outcomes: Outcomes, options: Options
) -> tuple[dict[str, Array], dict[str, str]]:
    """The times by role, with "event" as in `Records` if any can be censored; and what each code means."""
    fields = dict(outcomes.values)
    column = columns["outcome"]
    times = fields["outcome"]
    lacking = ~np.isfinite(times) if "lower" in fields else np.isnan(times)
    last_seen = fields.pop("follow_up", fields.get("lower"))
    if "event" in columns:
        status, coding = _read_codes(columns["event"], options)
    elif outcomes.marked.any():
        status = 1.0 - (outcomes.marked | lacking)
        coding = {"+ or >": "censored", "unmarked": "event"}
    elif last_seen is not None:
        status = 1.0 - lacking
        coding = {"no time": "censored", "a time": "event"}
    else:
        if "start" in columns and lacking.sum() > max(1, 0.05 * lacking.size):
            column.forbid(
                lacking,
                f"has no end, nor have {lacking.sum() - 1:,} more. If those members had no event, leaving them out "
                "would bias the result: name the column of their last follow-up with follow_up= (--follow-up). If "
                "their ends are just unknown, give the event the constant 1 (--event 1, or one for each arm).",
            )
        return fields, {}
    failed = status == 1
    column.forbid(outcomes.marked & failed, "is marked as censored, but its event code says otherwise.")
    if last_seen is not None:
        fields["outcome"] = np.where(lacking & ~failed, last_seen, times)
    elif "event" in columns:
        _require_censored_times(lacking, status, column)
    if "lower" in fields:
        lower = fields["lower"] = np.where(failed, fields["lower"], fields["outcome"])
        columns["lower"].forbid(
            failed & ~lacking & ~((lower >= 0) & (lower <= times)),
            "is no lower bound: it must be from 0 to the member's own time. For an event before the first visit, give "
            "0. For an exact time, give that time.",
        )
    return fields | {"event": status}, coding


def _read_codes(column: Column, options: Options) -> tuple[Array, dict[str, str]]:
    event = options.get("event_value", 1)
    twins = {
        as_label(one): as_label(other) for pair in column.value_labels.items() for one, other in (pair, pair[::-1])
    }
    column = column.labelled(event).grouped() if "event_value" in options else _plainly_coded(column)
    present = sorted(filter(None, column.labels))
    numbers = {label: 1 for label in present if same_label(label, event)}
    others = [label for label in present if label not in numbers]
    if "event_value" in options and others and not numbers:
        raise InputError(f"The event codes are {present[:6]}, and event_value= (--event-value) is none of them.")
    given = np.ravel(np.array(options.get("censored_value", others if len(others) == 1 else 0), object))
    # One option may give a code where the other gives a value label.
    censored = [twin if (twin := twins.get(as_label(code))) in others else code for code in given]
    causes = [label for label in others if not any(same_label(label, code) for code in censored)]
    # A mistyped code would make every censored time a competing event.
    unseen = [code for code in censored if not any(same_label(label, code) for label in others)]
    if causes and unseen and not ("censored_value" in options and same_label(unseen[0], 0)):
        raise InputError(
            f"The event codes are {present[:6]}. Say which of them mark a censored time with censored_value= "
            "(--censored-value), or give 0 if none does. The others are then competing events."
        )
    numbers |= dict.fromkeys(others, 0)
    numbers |= {label: number for number, label in enumerate(causes, 2)}
    coding = {label: _MEANINGS.get(number, "competing") for label, number in numbers.items()}
    return column.filled(column.recoded(numbers)), coding


def _plainly_coded(column: Column) -> Column:
    """The column as the codes or as the value labels, whichever say what an event is."""
    if any(re.search("(?<!un)censor|cnsr", header_key(name)) for name in column.names):
        raise InputError(
            f"In a column named {column.name!r}, 1 could mark an event or a censored time. "
            "Give the code for an event with event_value= (--event-value)."
        )
    column = column.labelled("yes", "no").labelled("true", "false").grouped()
    if _NO_EVENT(as_label(column.value_labels.get(1))):
        raise InputError(
            f"In column {column.name!r}, 1 is labelled {column.value_labels[1]!r}. Which of "
            f"{list(column.value_labels.values())[:6]} marks an event? Say so with event_value= (--event-value)."
        )
    column.forbid(
        column.each(lambda cell: as_label(cell) not in ("", "0", "1", *YES_NO), bool),
        f"is not 0/1, true/false or yes/no. Which of {sorted(filter(None, column.labels))[:6]} marks an event? "
        "Say so with event_value= (--event-value).",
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
