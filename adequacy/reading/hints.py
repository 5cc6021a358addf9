"""What a table shows that the user did not say: totals rows, and columns that look as if they should be named."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from adequacy.reading.columns import Column, header_key
from adequacy.reading.dates import is_duration
from adequacy.reading.numbers import is_number
from adequacy.results import Array

type Named = Callable[[str], object]


def _named(pattern: str) -> Named:
    """Whether a name's words, without its digits and punctuation, hold this pattern."""
    return lambda name: re.search(pattern, re.sub(r"[\W\d_]+", " ", header_key(name)).strip())


_STATUS = _named(
    r"stat(?!e|i)|event|cens|cnsr|dea[dt]|died|dth|vital|delta|observed|fail|relaps|recur|progress|alive"
    r"|^(outcome|ev|[de] ?[tc]?)$"
)
_EXPOSURE = _named(
    r"exposure|offset|(person|patient|pt) ?(years?|yrs?|months?|days?|time)|at ?risk|live ?time|backscal|population"
    r"|\b(alpha|α|expos?|pys?|p ?y(ea)?rs?|pyar|ptime|pop|effort|denom(inator)?|follow ?up|t ?(on|off))\b"
)
PERSON = _named(
    r"^((control|case|treated|study) ?)?"
    r"([pe]?id|patid|mrn|usubjid|record id|(member|person|patient|subject|participant|individual) ?(id|no)?)"
    r"( (control|case|treated|[tc]))?$"
)
FREQUENCY = _named(r"^(counts?|freq(uency)?|n|n ?pairs|fweight)$")
ENTRY: Named = re.compile(
    r"(?i)_t0|((treated|control)_)?entry(_?(time|age))?|enter|age_?(in|entry)|t_?start|left_?trunc\w*"
).fullmatch
_TOTAL = (
    r"((grand|sub|overall|column)[ -]?)?"
    r"(totals?|totaa?le?|sums?|summe|gesamt|means?|averages?|avg|medians?|std? ?dev{})"
)
_ANYWHERE = re.compile(_TOTAL.format("") + r"(\.|:| ?\(.*\)| (of|for) .*)?").fullmatch
# In other columns these can be data: ALL is a leukaemia.
_AMONG_IDS = re.compile(r"overall|all|std|sd|min|minimum|maximum").fullmatch


def status_like(columns: Iterable[Column]) -> tuple[str, ...]:
    found = []
    for column in columns:
        labels = set(column.labels) - {""}
        binary = "".join(sorted(labels)) in ("01", "noyes", "falsetrue", "ny", "ft", "ad")
        hinted = 1 <= len(labels) <= 5 and any(map(_STATUS, [column.name, *(each for each in labels if each[2:])]))
        if hinted or (binary and not re.search("sex|gender|male", header_key(column.name))):
            found.append(column.name)
    return tuple(found)


def exposure_like(columns: Iterable[Column]) -> tuple[str, ...]:
    return tuple(
        column.name
        for column in columns
        if _EXPOSURE(column.name)
        and not set(column.labels) <= {"", "0", "1"}
        and all(is_number(label) or is_duration(label) for label in column.labels if label)
    )


def refuse_totals_label(column: Column) -> None:
    """A label such as 'Total': anywhere in a column of ids, or in another column at the end alone."""
    labels = set(column.labels)
    # An id has at most two rows. Among ids that are initials, SD is one more patient.
    ids = len(labels) > 0.4 * column.rows.size
    initials = all(len(label) <= 3 and label.isalpha() for label in labels)
    marks = [_ANYWHERE(label) or (ids and not initials and _AMONG_IDS(label)) for label in column.labels]
    found = np.array(marks, bool)[column.codes]
    if ids or not found[:-5].any():
        column.forbid(found, "marks a totals row, not a pair. Remove the row.")


def refuse_totals(values: Array, column: Column) -> None:
    """A row that is the sum or mean of others in both arms, to its last digit, too closely for chance.

    `values` has shape (rows, 2).
    """
    known = np.abs(values) < 1e50
    rows = np.flatnonzero(known.all(axis=1))
    if rows.size < 5:
        return
    # A formula's range takes in the lone member of an incomplete pair too.
    values = np.where(known, values, 0)
    above = np.cumsum(values, axis=0) - values

    def refuse_if(row: np.intp, summary: Array, area: float, what: str) -> None:
        """`area` is a small share of the region in which a real pair could lie."""
        last_digit = 10.0 ** -max(len(np.format_float_positional(x).partition(".")[2]) for x in values[row])
        if last_digit**2 < area and all(abs(values[row] - summary) <= 0.501 * last_digit + 1e-9 * abs(summary)):
            column.forbid(np.arange(values.size) == row, f"is the {what}, in both arms. Remove the totals row.")

    for row in np.flatnonzero((abs(above - values) < 1e-2 * abs(values)).all(axis=1))[:100]:
        if np.count_nonzero(values[:row], axis=0).min() > 3:
            share = 0.1 if row == rows[-1] else 1e-3
            refuse_if(row, above[row], share * abs(above[row].prod()), "sum of the rows above")
    below = values[rows[0] + 1 :].sum(axis=0)
    refuse_if(rows[0], below, 1e-3 * abs(below.prod()), "sum of the rows below")
    area = 2e-4 * np.sqrt(abs(np.linalg.det(np.cov(values.T[:, rows[:-1]]))))
    for row in rows[4:][-3:]:
        refuse_if(row, above[row] / known[:row].sum(axis=0), area, "mean of the rows above")
