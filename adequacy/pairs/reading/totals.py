"""Rows of totals or means, which spreadsheets leave among the pairs."""

import re
from collections.abc import Sequence

import numpy as np

from adequacy.pairs.reading.columns import Column
from adequacy.pairs.reading.labels import header_key
from adequacy.results import Array

_SUMMARY = r"totals?|totaa?le?|sums?|summe|gesamt|means?|averages?|avg|medians?|std? ?dev"
_LABEL = r"((grand|sub|overall|column)[ -]?)?({})(\.|:| ?\(.*\)| (of|for) .*)?"
_ANYWHERE = re.compile(_LABEL.format(_SUMMARY)).fullmatch
# In other columns these can be data: ALL is a leukaemia.
_AMONG_IDS = re.compile(_LABEL.format(_SUMMARY + "|overall|all|std|sd|min|minimum|maximum")).fullmatch
_LAST_ROWS = 5


def refuse_labelled(columns: Sequence[Column]) -> None:
    """A label such as 'Total': anywhere in a column of ids, or in another column at the end alone."""
    for column in columns:
        labels = [header_key(cell) for cell in column.cells]
        # An id has at most two rows. Among ids that are initials, SD is one more patient.
        ids, initials = len(set(labels)) > 0.4 * len(labels), all(len(label) <= 3 for label in labels)
        marks = _AMONG_IDS if ids and not (initials and all(map(str.isalpha, labels))) else _ANYWHERE
        for label in filter(marks, dict.fromkeys(labels)):
            index = labels.index(label)
            if ids or (index >= len(labels) - _LAST_ROWS and labels.count(label) <= 2):
                raise column.refuse(index, "marks a totals row, not a pair. Remove the row.")


def refuse_unlabelled(values: Array, column: Column) -> None:
    """A row that is the sum or mean of others in both arms, to its last digit, too closely for chance."""
    known = np.abs(values) < 1e50
    rows = np.flatnonzero(known.all(axis=0))
    if rows.size < 5:
        return
    # A formula's range takes in the lone member of an incomplete pair too.
    values = np.where(known, values, 0)
    above = np.cumsum(values, axis=1) - values

    def refuse_if(row: int, summary: Array, area: float, what: str) -> None:
        """`area` is a small share of the region in which a real pair could lie."""
        if _agrees(values[:, row], summary) and _last_place(values[:, row]) ** 2 < area:
            raise column.refuse(row, f"is the {what}, in both arms. Remove the totals row.")

    near = np.flatnonzero((np.abs(above - values) <= 1e-2 * np.abs(values)).all(axis=0))
    enough = np.cumsum(values[:, : near.max(initial=0) + 1] != 0, axis=1).min(axis=0) > 4
    for row in near[enough[near]][:100]:
        share = 0.1 if row == rows[-1] else 1e-3
        refuse_if(row, above[:, row], share * abs(above[:, row].prod()), "sum of the rows above")
    below = values[:, rows[0] + 1 :].sum(axis=1)
    refuse_if(rows[0], below, 1e-3 * abs(below.prod()), "sum of the rows below")
    for count in range(max(rows.size - 3, 4), rows.size):
        row = rows[count]
        mean = above[:, row] / np.count_nonzero(known[:, :row], axis=1)
        if _agrees(values[:, row], mean):
            area = np.sqrt(abs(np.linalg.det(np.cov(values[:, rows[:count]]))))
            refuse_if(row, mean, 2e-4 * area, "mean of the rows above")


def _agrees(shown: Array, summary: Array) -> bool:
    return bool((np.abs(shown - summary) <= 0.501 * _last_place(shown) + 1e-9 * np.abs(summary)).all())


def _last_place(values: Array) -> float:
    """The unit of the last decimal that any of these values shows."""
    return 10.0 ** -max(len(np.format_float_positional(value).partition(".")[2]) for value in values)
