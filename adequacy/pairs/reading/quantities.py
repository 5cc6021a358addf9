"""Outcomes in any of their forms: numbers, yes or no, times marked as censored, durations and dates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from adequacy.pairs.reading import dates
from adequacy.pairs.reading.columns import Column, as_text, stack
from adequacy.pairs.reading.labels import MISSING, YES_NO, as_label, blank, read_labels
from adequacy.pairs.reading.numbers import plain_numbers, read_numbers
from adequacy.pairs.reading.request import Request
from adequacy.results import Array

_ANSWERS = YES_NO | {"y": True, "n": False}
_CENSORED = re.compile(r"\s*(?:(?:>=?|≥)\s*([\d.,].*)|([\d.,].*?)\s*\+)\s*").fullmatch


@dataclass(frozen=True, eq=False)
class Quantity:
    """Values with NaN for a missing one, in `unit` if that is known. `marked` ones were written as 60+ or >60."""

    values: Array
    unit: str | None = None
    marked: Array | None = None
    coding: Mapping[str, int] = field(default_factory=dict)


def read_amounts(column: Column, request: Request, delimiter: str) -> Array:
    """Plain numbers, with NaN for a missing cell or code."""
    missing = request.missing
    return missing.screen(read_numbers(missing.without_words(column), request.decimal, delimiter), column)


def read_quantity(column: Column, request: Request, delimiter: str) -> Quantity:
    """The first cell that is not missing says what form the rest must have."""
    if {as_label(label) for label in column.value_labels.values()} >= {"yes", "no"} and (
        answers := _answers(column.labelled(), request)
    ):
        return answers
    if (plain := plain_numbers(column, request.decimal, delimiter)) is not None:
        return Quantity(request.missing.screen(plain, column))
    column = request.missing.without_words(column)
    first = _first(column, request)
    if first is not None and as_label(column.cells[first]) in _ANSWERS and (answers := _answers(column, request)):
        return answers
    if first is not None and dates.is_date(column.cells[first]):
        raise column.refuse(
            first, "is a date, not a length of time. Name the column of start dates with start= (--start)."
        )
    column, marked = _unmarked(column)
    if first is not None and dates.is_duration(cell := column.cells[first]):
        seconds = dates.read_durations(_without_codes(column, request))
        in_days = (not isinstance(cell, str) or "day" in cell) and not np.nansum(seconds % dates.DAY)
        return Quantity(seconds / dates.DAY, "days", marked) if in_days else Quantity(seconds, "seconds", marked)
    return Quantity(read_amounts(column, request, delimiter), None, marked)


def read_since(start: Column, ends: Sequence[Column], request: Request, delimiter: str) -> list[Quantity]:
    """The time from `start` to each of `ends`: in days if they are dates, and otherwise in their own unit."""
    start = _without_codes(start, request)
    first = _first(start, request)
    if request.date_format or (first is not None and dates.is_date(start.cells[first])):
        # Read together, so that one date with a day past 12 settles the form of all.
        every = stack([start, *(_without_codes(end, request) for end in ends)])
        begun, *ended = dates.read_dates(every, request.date_format).reshape(len(ends) + 1, -1)
        spans = [Quantity((end - begun) / dates.DAY, "days") for end in ended]
    else:
        origin = read_quantity(start, request, delimiter)
        _refuse_packed_dates(origin.values, start)
        spans = [same_unit(read_quantity(end, request, delimiter), origin.unit, end) for end in ends]
        spans = [replace(span, values=_difference(span.values, origin.values)) for span in spans]
    for end, span in zip(ends, spans, strict=True):
        end.forbid(span.values < 0, f"comes before its start, in column {start.name!r}. Correct one of them.")
    return spans


def _refuse_packed_dates(values: Array, column: Column) -> None:
    known = np.isfinite(values)
    year, month, day = values[known] // 10_000, values[known] // 100 % 100, values[known] % 100
    if np.all((year >= 1800) & (year <= 2200) & (month <= 12) & (day <= 31)):
        column.forbid(known, "looks like a date. Give its form with date_format='%Y%m%d' (--date-format).")


def same_unit(quantity: Quantity, unit: str | None, column: Column) -> Quantity:
    if quantity.unit == unit:
        return quantity
    if quantity.unit is None or unit is None:
        column.forbid(
            np.nan_to_num(quantity.values) != 0,
            "is not in the form of the other times. Give all as durations, or all as plain numbers.",
        )
    values = quantity.values / dates.DAY if unit == "days" else quantity.values * dates.DAY
    return replace(quantity, values=values, unit=unit)


def _difference(end: Array, start: Array) -> Array:
    """Without the subtraction's noise, which would break ties: 2021.3 − 2020.1 is 1.2."""
    size = np.abs(np.r_[end, start])
    largest = size[np.isfinite(size)].max(initial=1e-50)
    with np.errstate(invalid="ignore"):
        return np.round(end - start, 13 - int(np.ceil(np.log10(largest))))


def _first(column: Column, request: Request) -> int | None:
    absent = MISSING.union(request.missing.labels)
    return next((i for i, cell in enumerate(column.cells) if as_text(cell).lower() not in absent), None)


def _without_codes(column: Column, request: Request) -> Column:
    """For dates and durations, among which a numeric code is a word like any other."""
    return replace(request.missing, words=request.missing.labels).without_words(column)


def _answers(column: Column, request: Request) -> Quantity | None:
    labels, codes = read_labels(column)
    present = [label for label in labels if label and label not in request.missing.labels]
    odd = [label for label in present if label not in _ANSWERS]
    if odd and column.levels:  # a scale of which yes and no are two points
        return None
    if odd:
        column.forbid(
            codes == labels.index(odd[0]),
            "is not yes/no or true/false, as other cells are. Correct it or, if it stands for a missing value, "
            "say so with missing= (--missing).",
        )
    coding = {label: int(_ANSWERS[label]) for label in present}
    return Quantity(np.array([coding.get(label, np.nan) for label in labels], float)[codes], coding=coding)


def _unmarked(column: Column) -> tuple[Column, Array | None]:
    """The column without its marks of censoring, and where they were."""
    if column.cells.dtype.kind != "O":
        return column, None
    text = "".join([cell for cell in column.cells.tolist() if isinstance(cell, str)])
    if not any(sign in text for sign in "+>≥"):
        return column, None
    cells, marked = column.cells.copy(), np.zeros(column.cells.size, bool)
    for index, cell in enumerate(column.cells.tolist()):
        if isinstance(cell, str) and (found := _CENSORED(cell)):
            cells[index], marked[index] = found[1] or found[2], True
    marked &= ~blank(cells)
    return (replace(column, cells=cells), marked) if marked.any() else (column, None)
