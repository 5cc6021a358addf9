"""Columns that were not named, but look as if they should have been."""

import re
from collections.abc import Iterator

from adequacy.pairs.reading.columns import Column
from adequacy.pairs.reading.dates import is_duration
from adequacy.pairs.reading.labels import EVENT_CODES, header_key, read_labels
from adequacy.pairs.reading.numbers import is_number
from adequacy.pairs.reading.tables import Table

_STATUS = re.compile(
    r"stat(?!e|i)|event|cens|cnsr|dea[dt]|died|dth|vital|delta|observed|fail|relaps|recur|progress|alive"
    r"|^(outcome|ev|[de]_?[tc12]?)$"
)
_STATUS_CODES = (set(EVENT_CODES), {"y", "n"}, {"t", "f"}, {"d", "a"})
# Matched against a name's words, without its digits and punctuation.
_EXPOSURE = re.compile(
    r"exposure|offset|(person|patient|pt) ?(years?|yrs?|months?|days?|time)|at ?risk|live ?time|backscal|population"
    r"|\b(alpha|α|expos?|pys?|p ?y(ea)?rs?|pyar|ptime|pop|effort|denom(inator)?|follow ?up|t ?(on|off))\b"
)
_ENTRY = re.compile(r"\b(entry|enter|age ?in|t ?start|left ?trunc\w*)\b")


def status_like(table: Table) -> tuple[str, ...]:
    found = []
    for column in _unused(table):
        labels, name = set(read_labels(column)[0]) - {""}, header_key(column.name)
        binary = len(labels) == 2 and any(labels <= codes for codes in _STATUS_CODES)
        hinted = 1 <= len(labels) <= 5 and any(map(_STATUS.search, [name, *(label for label in labels if label[2:])]))
        if hinted or (binary and not re.search("sex|gender|male", name)):
            found.append(column.name)
    return tuple(found)


def exposure_like(table: Table) -> tuple[str, ...]:
    return _numbers_named(table, _EXPOSURE)


def entry_like(table: Table) -> tuple[str, ...]:
    return _numbers_named(table, _ENTRY)


def _numbers_named(table: Table, pattern: re.Pattern[str]) -> tuple[str, ...]:
    found = []
    for column in _unused(table):
        if pattern.search(re.sub(r"[\W\d_]+", " ", header_key(column.name))):
            labels = set(read_labels(column)[0]) - {""}
            if not labels <= {"0", "1"} and all(is_number(label) or is_duration(label) for label in labels):
                found.append(column.name)
    return tuple(found)


def _unused(table: Table) -> Iterator[Column]:
    used = {column.name for column in table.columns.values()}
    return (column for column in table.glimpse if column.name not in used)
