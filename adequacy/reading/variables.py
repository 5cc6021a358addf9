"""Cells as a covariate or an adjuster: numbers, or the levels of a factor."""

import numpy as np

from adequacy.pairs.assembly import as_text
from adequacy.pairs.limits import LARGEST, MAX_LEVELS
from adequacy.pairs.variables import Variable
from adequacy.reading.columns import Column, as_label
from adequacy.reading.dates import is_date, is_duration
from adequacy.reading.numbers import Missing, is_number, read_numbers


def read_variable(name: str, column: Column, missing: Missing) -> Variable:
    if column.value_labels and set(column.cells[column.codes[~column.blank]]) <= column.value_labels.keys():
        column = column.labelled()
    if column.levels or not (column.numeric or _holds_numbers(column.grouped())):
        return _factor(name, column.grouped())
    values = read_numbers(column, missing)
    column.forbid(np.abs(values) > LARGEST, f"cannot be used: it must be finite, and at most {LARGEST:g} in size.")
    return Variable(name, values)


def _holds_numbers(column: Column) -> bool:
    if column.cells.size > MAX_LEVELS:
        timed = column.each(lambda cell: is_date(cell) or is_duration(cell), bool)
        column.forbid(timed, "is a date or a duration. Give a covariate or adjuster as a plain number.")
    numbers = column.each(lambda cell: is_number(as_text(cell)), bool)
    words = ~numbers & ~column.blank
    stray = np.unique(column.codes[numbers]).size > 10 or words.sum() <= max(2, 0.05 * numbers.sum())
    if stray and words.sum() < numbers.sum():
        column.forbid(
            words,
            f"is text in a column whose other cells are mostly numbers ({words.sum():,} such). Correct it, declare it "
            "with missing= (--missing) or, if the numbers are categories, write them all as words.",
        )
    return not words.any()


def _factor(name: str, column: Column) -> Variable:
    declared = {as_label(level): rank for rank, level in enumerate(column.levels)}
    names = {as_label(cell): as_text(cell) for cell in column.cells}
    present = sorted(filter(None, names), key=lambda label: (declared.get(label, len(declared)), label))
    values = column.recoded({label: rank for rank, label in enumerate(present)})
    return Variable(name, values, tuple(names[label] for label in present))
