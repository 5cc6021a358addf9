"""Which times are events, and which are censored."""

import re
from collections.abc import Sequence

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.reading.columns import Column, stack
from adequacy.pairs.reading.labels import EVENT_CODES, as_label, header_key, naming, read_labels, same_label
from adequacy.pairs.reading.request import Request
from adequacy.results import Array

_NO_EVENT = re.compile(r"(?<!un)(?<!not )censor|alive|living|surviv|^no\b|[ -]free").search


def read_events(parts: Sequence[object], size: int, request: Request) -> tuple[Array, dict[str, bool]]:
    """1 for an event, 0 for a censored time and NaN for a missing code, and the coding that was read.

    Each part is a column of `size` codes, or a constant.
    """
    columns = [_coded(part, request.event_value) for part in parts if isinstance(part, Column)]
    status, coding = _read(stack(columns), request) if columns else (np.empty(0), {})
    if len(columns) == len(parts):
        return status, coding
    constants = {as_label(part): _constant(part, coding, request) for part in parts if not isinstance(part, Column)}
    filled = [status if isinstance(part, Column) else np.full(size, constants[as_label(part)] * 1.0) for part in parts]
    return np.concatenate(filled), coding | constants


def _constant(code: object, coding: dict[str, bool], request: Request) -> bool:
    label = as_label(code)
    if request.event_value is not None and same_label(label, as_label(request.event_value)):
        return True
    if label not in EVENT_CODES or coding.get(label, EVENT_CODES[label]) != EVENT_CODES[label]:
        fix = 1 if request.event_value is None else request.event_value
        raise InputError(f"{code!r} is no column, nor a clear constant. If every time is an event, give {fix!r}.")
    return EVENT_CODES[label]


def _coded(column: Column, event_value: object) -> Column:
    """The column as the codes or as the value labels, whichever say what an event is."""
    if event_value is not None:
        return naming(column, event_value)
    if re.search("(?<!un)censor|cnsr", header_key(column.name)):
        raise InputError(
            f"In a column named {column.name!r}, 1 could mark an event or a censored time. "
            "Give the code for an event with event_value= (--event-value)."
        )
    labels = {code: as_label(label) for code, label in column.value_labels.items()}
    if {EVENT_CODES.get(label) for label in labels.values()} >= {True, False}:
        return column if labels.get(1) in ("yes", "true") and 0 in labels else column.labelled()
    if _NO_EVENT(labels.get(1, "")):
        raise InputError(
            f"In column {column.name!r}, 1 is labelled {column.value_labels[1]!r}. Which of "
            f"{list(column.value_labels.values())[:6]} marks an event? Say so with event_value= (--event-value)."
        )
    return column


def _read(column: Column, request: Request) -> tuple[Array, dict[str, bool]]:
    labels, codes = read_labels(column)
    present = [label for label in labels if label and label not in request.missing.labels]
    if request.event_value is None:
        for label in (label for label in present if label not in EVENT_CODES):
            column.forbid(
                codes == labels.index(label),
                f"is not 0/1, true/false or yes/no. Which of {present[:6]} marks an event? "
                "Say so with event_value= (--event-value).",
            )
        coding = {label: EVENT_CODES[label] for label in present}
    else:
        coding = {label: same_label(label, as_label(request.event_value)) for label in present}
        if sum(not event for event in coding.values()) > 1 or not any(coding.values()):
            raise InputError(
                f"The event codes are {present[:6]} and event_value is {request.event_value!r}. "
                "There must be one code for an event and at most one for a censored time."
            )
    return np.array([coding.get(label, np.nan) for label in labels], float)[codes], coding
