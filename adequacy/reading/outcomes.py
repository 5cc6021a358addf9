"""Outcomes in any of their forms: numbers, two levels, times marked as censored, durations and dates."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from adequacy.errors import InputError
from adequacy.reading import dates
from adequacy.reading.columns import YES_NO, Column, as_label, same_label, stack
from adequacy.reading.numbers import is_number, read_numbers
from adequacy.reading.request import Request
from adequacy.results import Array

_ANSWERS = YES_NO | {"y": "1", "n": "0"}
_MARK = re.compile(r"^\s*(>=?|≥)\s*(?=[\d.,])|(?<=\d)\s*\+\s*$")


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Each timed role's values, with NaN for a missing one. `marked` outcomes were written as 60+ or >60."""

    values: dict[str, Array]
    unit: str | None = None
    marked: Array | np.bool_ = np.False_
    coding: Mapping[str, int] = field(default_factory=dict)


def read_outcomes(columns: Mapping[str, Column], request: Request) -> Outcomes:
    """The outcome, with the other times in its unit and from its origin."""
    outcome = columns["outcome"]
    yes = None if "event" in columns else request.options.get("event_value")
    if levels := _two_levels(outcome, yes):
        return levels
    timed = {role: columns[role] for role in ("start", "outcome", "follow_up", "entry", "lower") if role in columns}
    marked = np.False_ if outcome.numeric else outcome.each(_is_marked, bool)
    if marked.any():
        bare = (_MARK.sub("", cell) if isinstance(cell, str) else cell for cell in outcome.cells)
        timed["outcome"] = request.missing.emptied(replace(outcome, cells=np.fromiter(bare, object)))
    return replace(_times(timed, request), marked=marked)


def _is_marked(cell: object) -> object:
    return isinstance(cell, str) and _MARK.search(cell)


def _two_levels(column: Column, yes: object) -> Outcomes | None:
    column = column.labelled("yes", "no") if yes is None else column.labelled(yes)
    first = _first(column)
    if yes is None and (is_number(as_label(first)) or dates.is_date(first) or dates.is_duration(first)):
        return None
    column = column.grouped()
    present = list(filter(None, column.labels))
    if yes is not None:
        coding = {label: int(same_label(label, yes)) for label in present}
        if len(present) != 2 or sum(coding.values()) != 1:
            raise InputError(
                f"event_value is {yes!r}, but no event column is named, and that is not one of two levels of the "
                f"outcome, which has {present[:6]}."
            )
    elif len(present) == 2 and not set(present) <= _ANSWERS.keys() and not any(map(is_number, present)):
        raise InputError(
            f"The outcome {column.name!r} has the two levels {present}. Say which counts as yes with event_value= "
            "(--event-value)."
        )
    elif as_label(first) in _ANSWERS:
        column.forbid(
            column.each(lambda cell: as_label(cell) not in ("", *_ANSWERS), bool),
            "is not yes/no or true/false, as other cells are. Correct it or, if it stands for a missing value, "
            "say so with missing= (--missing).",
        )
        coding = {label: int(_ANSWERS[label]) for label in present}
    else:
        return None
    return Outcomes({"outcome": column.recoded(coding)}, coding=coding)


def _first(column: Column) -> object:
    """The first cell that is not missing says what form the rest must have."""
    return next((cell for cell in column.cells if as_label(cell)), None)


def _times(columns: Mapping[str, Column], request: Request) -> Outcomes:
    outcome = columns["outcome"]
    first = _first(columns.get("start", outcome))
    dated = dates.is_date(first) or "date_format" in request.options
    if dated and "start" not in columns:
        outcome.forbid(~outcome.blank, "is a date, not a length of time. Name the start dates with start= (--start).")
    unit = None
    if dated or dates.is_duration(first):
        # Read together, so that one date with a day past 12 settles the form of all.
        every = stack(list(columns.values()))
        seconds = dates.read_dates(every, request.options.get("date_format")) if dated else dates.read_durations(every)
        in_days = dated or ((not isinstance(first, str) or "day" in first) and not np.nansum(seconds % dates.DAY))
        unit = "days" if in_days else "seconds"
        values = dict(zip(columns, np.split(seconds, len(columns)), strict=True))
    else:
        values = {role: read_numbers(column, request.missing) for role, column in columns.items()}
    if "start" in columns:
        values = _since(values, columns, packed=not unit)
    scale = dates.DAY if unit == "days" else 1
    return Outcomes({role: columns[role].filled(each / scale) for role, each in values.items()}, unit)


def _since(values: dict[str, Array], columns: Mapping[str, Column], *, packed: bool) -> dict[str, Array]:
    start = values.pop("start")
    known = np.isfinite(start)
    if packed and np.all((abs(start[known] - 2e7) < 2e6) & (start[known] % 10_000 <= 1231)):
        columns["start"].forbid(known, "looks like a date. Give its form with date_format='%Y%m%d' (--date-format).")
    # Rounding removes the subtraction's noise, which would break ties: 2021.3 − 2020.1 is 1.2.
    digits = 12 - int(np.log10(np.abs(start[known]).max(initial=1)))
    spans = {role: np.round(end - start, digits) for role, end in values.items()}
    for role, span in spans.items():
        columns[role].forbid(span < 0, f"comes before its start, in column {columns['start'].name!r}. Correct one.")
    return spans
