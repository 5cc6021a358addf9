"""Cells as durations and dates, in seconds."""

import re
from datetime import UTC, date, datetime, time, timedelta
from functools import partial

import numpy as np
lazy import pandas as pd
lazy from dateutil import parser

from adequacy.pairs.assembly import as_text
from adequacy.reading.columns import Column
from adequacy.results import Array

DAY = 86_400
_MINUTES = r"\d+:[0-5]\d([.,]\d+)?"
_CLOCK = r"\d+:[0-5]?\d:[0-5]?\d([.,]\d+)?"
_DURATION = re.compile(rf"\d+ days?,? ?({_CLOCK})?|{_CLOCK}|{_MINUTES}|P(\d+D)?T[\d.HMS]+").fullmatch
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(\d{{1,4}}([-/.]) ?\d\d?\2 ?\d{{1,4}}|\d\d?[-. ]*{_MONTH}[-,. ]*\d{{2,4}}"
    rf"|{_MONTH}\.? \d\d?,? \d{{4}})([t :].*)?",
    re.IGNORECASE,
).fullmatch


def is_duration(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(_DURATION(cell.strip()))
    return isinstance(cell, timedelta | np.timedelta64 | time)


def is_date(cell: object) -> bool:
    return bool(_DATE(cell.strip())) if isinstance(cell, str) else isinstance(cell, date | np.datetime64)


def read_durations(column: Column) -> Array:
    """Seconds, with NaN for a missing cell."""
    known = ~column.blank
    column.forbid(
        known & ~column.each(is_duration, bool),
        "is not a duration, as other cells are. Give all as durations (h:mm:ss), or all as plain numbers.",
    )
    column.forbid(
        column.each(lambda cell: re.fullmatch(r"\d+:\d\d", as_text(cell)), bool),
        "could be hours and minutes, or minutes and seconds. Write it as h:mm:ss, or as a plain number.",
    )
    column.forbid(
        known & column.each(lambda cell: re.search("month|year|generic", as_text(cell)), bool),
        "has no fixed length. Convert it to plain numbers, such as days.",
    )
    cells = [_spelled(cell) if isinstance(cell, str | time) else cell for cell in column.cells]
    return pd.to_timedelta(cells, errors="coerce").total_seconds().to_numpy()[column.codes]


def _spelled(cell: object) -> str:
    """In a form that pandas reads."""
    text = re.sub(r",(?=\d+$)", ".", as_text(cell))
    if text.startswith("P"):
        return text.lstrip("PT").replace("T", "").replace("M", "min").lower().replace("d", "days")
    return f"0:{text}" if re.fullmatch(_MINUTES, text) else text


def read_dates(column: Column, form: str | None) -> Array:
    """Seconds since 1970, with NaN for a missing cell. Text must fit one order throughout, and in one way only."""
    if column.cells.dtype.kind == "M":
        return ((column.cells - np.datetime64(0, "s")) / np.timedelta64(1, "s"))[column.codes]
    column = column.grouped(as_text)
    known = ~column.blank
    readings = [column.each(partial(_moment, form, first), object) for first in ("year", "day", "month")]
    unread = [known & np.equal(moments, None) for moments in readings]
    column.forbid(
        min(unread, key=np.sum),
        f"is not a date in the form {form or 'of the others'}. Correct it, write dates as 2021-08-23, or give their "
        "form with date_format= (--date-format), such as '%d/%m/%Y'.",
    )
    moments, *others = (each for each, faults in zip(readings, unread, strict=True) if not faults.any())
    column.forbid(
        np.any([other != moments for other in others], axis=0),
        "is a date whose day and month, or year, could be swapped. Give the form with date_format= "
        "(--date-format), such as '%d/%m/%Y' or '%m/%d/%Y', or write dates as 2021-08-23.",
    )
    zoned = np.array([getattr(moment, "tzinfo", None) is not None for moment in moments])
    column.forbid(
        known & (zoned != zoned[known.argmax()]), "differs from others in having a time zone. Give all, or none."
    )
    return np.array([each.replace(tzinfo=each.tzinfo or UTC).timestamp() if each else np.nan for each in moments])


def _moment(form: str | None, first: str, cell: object) -> datetime | None:
    """The date, if it can be read in this form or else with this field `first`."""
    text = as_text(cell)
    try:
        if form and not isinstance(cell, date | np.datetime64):
            return datetime.strptime(text, form)
        if re.match(r"\d{4}-\d\d-\d\d", text):
            return datetime.fromisoformat(text)
        # SAS puts a colon before the time of day.
        moment = parser.parse(re.sub(r"(?<=\d{4}):", " ", text), dayfirst=first == "day", yearfirst=first == "year")
    except ValueError, OverflowError, re.error:
        return None
    if not is_date(text):
        return None
    if re.search(_MONTH, text, re.IGNORECASE):
        return moment if first == "day" else None
    # The parser swaps fields without a word if it must.
    field = getattr(moment, first)
    return moment if int(re.split(r"\D", text)[0]) in (field, field % 100) else None
