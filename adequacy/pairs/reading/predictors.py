"""Covariates: from each row's cell to each set's mean, or to its shares of a factor's levels."""

from dataclasses import dataclass

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.covariates import Covariate
from adequacy.pairs.limits import LARGEST, MAX_LEVELS
from adequacy.pairs.reading.columns import Column, as_texts
from adequacy.pairs.reading.dates import is_date, is_duration
from adequacy.pairs.reading.labels import as_label, blank, distinct, read_labels, spellings
from adequacy.pairs.reading.numbers import is_number, plain_numbers
from adequacy.pairs.reading.quantities import read_amounts
from adequacy.pairs.reading.request import Request
from adequacy.pairs.reading.tables import Table
from adequacy.results import Array, frozen


@dataclass(frozen=True, eq=False)
class Predictor:
    """Each row's number, or its position among `levels`. NaN is missing."""

    name: str
    values: Array
    levels: tuple[str, ...] = ()

    def by_set(self, rows: Array, sets: Array, sizes: Array) -> Covariate:
        """From the members in these `rows`, which belong to these `sets`, of these `sizes`."""
        values = self.values[rows]
        covariate = self._shares(values, sets, sizes) if self.levels else self._means(values, sets, sizes)
        columns = covariate.columns
        if np.all(np.ptp(columns, axis=1) <= 1e-14 * np.abs(columns).max()):
            how = (
                "is the same for every"
                if np.ptp(values) == 0
                else "differs within sets, but averages the same in every"
            )
            raise InputError(
                f"The covariate {self.name!r} {how} pair or set that is used, so the effect cannot vary with it. "
                "Leave it out."
            )
        return covariate

    def _means(self, values: Array, sets: Array, sizes: Array) -> Covariate:
        # Averaging departures from one member keeps a value that the whole set shares exact.
        base = np.empty(sizes.size)
        base[sets] = values
        return Covariate(self.name, frozen((base + np.bincount(sets, values - base[sets]) / sizes)[None]))

    def _shares(self, values: Array, sets: Array, sizes: Array) -> Covariate:
        used = np.bincount(values.astype(int), minlength=len(self.levels)) > 0
        levels = tuple(level for level, seen in zip(self.levels, used, strict=True) if seen)
        if len(levels) > min(MAX_LEVELS, max(2, sizes.size / 2)):
            why = f"over the limit of {MAX_LEVELS}" if len(levels) <= sizes.size / 2 else "nearly a level for each"
            raise InputError(
                f"The covariate {self.name!r} has {len(levels):,} levels in {sizes.size:,} pairs or sets, which is "
                f"{why}, so effects cannot be compared between them. Merge levels, or leave it out."
            )
        codes = (np.cumsum(used) - 1)[values.astype(int)]
        counts = np.bincount(codes * sizes.size + sets, minlength=len(levels) * sizes.size)
        return Covariate(self.name, frozen(counts.reshape(len(levels), -1) / sizes), levels)


def read_predictors(table: Table, request: Request) -> list[Predictor]:
    return [_read(name, table.columns[key], request, table.delimiter) for name, key in request.covariates.items()]


def _read(name: str, column: Column, request: Request, delimiter: str) -> Predictor:
    if column.value_labels:
        codes = set(column.cells[~blank(column.cells)].tolist()) - set(request.missing.numbers)
        if codes <= set(column.value_labels):
            coded = np.isin(column.cells, request.missing.numbers)
            factor = _factor(name, column.labelled(), request)
            return Predictor(name, np.where(coded, np.nan, factor.values), factor.levels)
    if column.levels:
        return _factor(name, column, request)
    if (plain := plain_numbers(column, request.decimal, delimiter)) is not None:
        values = request.missing.screen(plain, column)
    elif _holds_numbers(request.missing.without_words(column)):
        values = read_amounts(column, request, delimiter)
    else:
        return _factor(name, column, request)
    column.forbid(np.abs(values) > LARGEST, f"is no covariate: it must be finite, and at most {LARGEST:g} in size.")
    return Predictor(name, values)


def _holds_numbers(column: Column) -> bool:
    first, codes = distinct(column.cells)
    cells, counts = column.cells[first], np.bincount(codes)
    known = ~blank(cells)
    if known.any() and (is_date(cell := cells[known.argmax()]) or is_duration(cell)) and known.sum() > MAX_LEVELS:
        raise column.refuse(first[known.argmax()], "is a date or a duration. Give a covariate as a plain number.")
    numeric = np.array([is_number(text) or text.lstrip("-") == "inf" for text in as_texts(cells)], bool)
    words, numbers = counts[known & ~numeric].sum(), counts[numeric].sum()
    if words < numbers and (numeric.sum() > 10 or words <= max(2, 0.05 * numbers)):
        column.forbid(
            (known & ~numeric)[codes],
            f"is text in a covariate whose other cells are mostly numbers ({words:,} such). Correct it, declare it "
            "with missing= (--missing) or, if the numbers are categories, write them all as words.",
        )
    return not words


def _factor(name: str, column: Column, request: Request) -> Predictor:
    labels, codes = read_labels(column)
    declared = {as_label(level): rank for rank, level in enumerate(column.levels)}
    present = [i for i, label in enumerate(labels) if label and label not in request.missing.labels]
    present.sort(key=lambda i: (declared.get(labels[i], len(declared)), labels[i]))
    position, written = np.full(len(labels), np.nan), spellings(column, codes)
    position[present] = np.arange(len(present))
    return Predictor(name, position[codes], tuple(written[i] for i in present))
