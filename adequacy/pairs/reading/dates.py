"""Cells as durations and dates, in seconds."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

import numpy as np

from adequacy.pairs.reading.columns import Column, as_text, as_texts
from adequacy.pairs.reading.labels import blank, distinct
from adequacy.results import Array

DAY = 86_400
_SECOND = np.timedelta64(1, "s")
_DURATION = re.compile(
    r"(?:(?P<days>\d+) days?,? ?)?"
    r"(?:(?P<hours>\d+):(?=[0-5]?\d:)|(?=\d+:\d\d[.,]\d)|$)"  # without hours, only a fraction marks the seconds
    r"(?:(?P<minutes>\d+):(?P<seconds>[0-5]?\d(?:[.,]\d+)?))?"
).fullmatch
_TWO_PARTS = re.compile(r"\d+:[0-5]\d").fullmatch
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(\d{{1,4}}([-/.]) ?\d\d?\2 ?\d{{1,4}}|\d\d?[-. ]*{_MONTH}[-,. ]*\d{{2,4}}"
    rf"|{_MONTH}\.? \d\d?,? \d{{4}})([t :].*)?",
    re.IGNORECASE,
).fullmatch
_DAYS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%d %b %Y", "%d %B %Y", "%d %b %y"]
_FORMS = [
    day + clock
    for day in [*_DAYS, "%b %d %Y", "%B %d %Y"]
    for clock in ("", " %H %M", " %H %M %S", " %I %M %p", " %I %M %S %p")
]


def is_duration(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(cell.strip() and (_DURATION(cell.strip()) or _TWO_PARTS(cell.strip())))
    return isinstance(cell, timedelta | np.timedelta64 | time)


def is_date(cell: object) -> bool:
    return bool(_DATE(cell.strip())) if isinstance(cell, str) else isinstance(cell, date | np.datetime64)


def read_durations(column: Column) -> Array:
    """Seconds, with NaN for a missing cell."""
    if column.cells.dtype.kind == "m" and _has_length(column.cells.dtype):
        return column.cells / _SECOND
    values = np.full(column.cells.size, np.nan)
    for index in np.flatnonzero(~blank(column.cells)).tolist():
        values[index] = _seconds(column, index)
    return values


def _has_length(unit: np.dtype) -> bool:
    return np.datetime_data(unit)[0] not in ("Y", "M", "generic")


def _seconds(column: Column, index: int) -> float:
    cell = column.cells[index]
    if isinstance(cell, np.timedelta64):
        if not _has_length(cell.dtype):
            raise column.refuse(index, "has no fixed length. Convert it to plain numbers, such as days.")
        return float(cell / _SECOND)
    if isinstance(cell, timedelta):
        return cell / timedelta(seconds=1)
    if parts := _DURATION(text := as_text(cell)):
        days, hours, minutes, seconds = (float(part.replace(",", ".")) for part in parts.groups("0"))
        return days * DAY + hours * 3600 + minutes * 60 + seconds
    raise column.refuse(
        index,
        "could be hours and minutes, or minutes and seconds. Write it as h:mm:ss, or as a plain number."
        if _TWO_PARTS(text)
        else "is not a duration, as other cells are. Give all as durations (h:mm:ss), or all as plain numbers.",
    )


def read_dates(column: Column, form: str | None) -> Array:
    """Seconds since 1970, with NaN for a missing cell. Text must fit one form throughout, and in one way only."""
    if column.cells.dtype.kind == "M":
        return (column.cells - np.datetime64(0, "s")) / _SECOND
    first, codes = distinct(column.cells)
    known = ~blank(column.cells[first])
    written = np.array([not isinstance(cell, date | np.datetime64) for cell in column.cells[first]], bool)
    moments = np.full(first.size, None)
    for part, stated in ((known & written, form), (known & ~written, None)):
        if part.any():
            moments[part] = _moments(column.take(first[part]), stated)
    zoned = np.array([moment.tzinfo is not None for moment in moments[known]])
    column.take(first[known]).forbid(
        zoned != zoned[:1], "differs from others in having a time zone. Give all, or none."
    )
    values = np.full(first.size, np.nan)
    values[known] = [moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() for moment in moments[known]]
    return values[codes]


def _moments(column: Column, form: str | None) -> list[datetime]:
    texts = as_texts(column.cells)
    readings = [_leading(texts, form)]
    if form is None and len(readings[0]) < len(texts):
        words = [" ".join(re.findall(r"\d+|[^\W\d]+", text)) for text in texts]
        readings += [_leading(words, known) for known in _FORMS]
    best = max(readings, key=len)
    if len(best) < len(texts):
        raise column.refuse(
            len(best),
            f"is not a date in the form {form!r}. Correct it, or date_format= (--date-format)."
            if form
            else "is not a date in the form of the others. Correct it, write dates as 2021-08-23, or give their form "
            "with date_format= (--date-format), such as '%d/%m/%Y'.",
        )
    for other in (reading for reading in readings if len(reading) == len(best)):
        column.forbid(
            np.array(other) != np.array(best),
            "is a date whose day and month, or year, could be swapped. Give the form with date_format= "
            "(--date-format), such as '%d/%m/%Y' or '%m/%d/%Y', or write dates as 2021-08-23.",
        )
    return best


def _leading(texts: Sequence[str], form: str | None) -> list[datetime]:
    """The dates before the first text that does not fit this form, or else ISO's."""
    moments = []
    with suppress(ValueError, re.error):
        for text in texts:
            if form is None and "-" not in text:  # a bare number is a date only if the user says so
                break
            moments.append(datetime.fromisoformat(text) if form is None else datetime.strptime(text, form))
    return moments
