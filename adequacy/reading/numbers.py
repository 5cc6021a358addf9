"""Cells as numbers, with no silent guess at the decimal mark or at a code for a missing value."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Number

import numpy as np

from adequacy.pairs.assembly import as_text
from adequacy.reading.columns import Column, as_label
from adequacy.results import Array

_SPACERS = " '’\u00a0\u202f\u2009"
_NUMBER = r"[-+−]?((\d+|[1-9]\d{{0,2}}([{1}]\d{{3}})+)([{0}]\d*)?|[{0}]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?"
_READS = {
    mark: re.compile(_NUMBER.format(mark, group + _SPACERS), re.ASCII | re.IGNORECASE).fullmatch
    for mark, group in (".,", ",.")
}
_PLAIN = {mark: str.maketrans(mark + "−", ".-", group + _SPACERS) for mark, group in (".,", ",.")}
_BELOW_LIMIT = re.compile(r"[<≤]|(b?l?lo[dq]|b[dq]l|blq|not detected|undetect(ed|able))$", re.IGNORECASE).match
_LONG = np.r_[999.9, 999.99, 9999.9, 9999.99, 777, 888, 997, 998, 7777, 8888, 9997, 9998, 10 ** np.arange(3, 10) - 1]
_SHORT = np.r_[77, 88, 97, 98, 99, 99.9, 99.99]
# These are often true values, so it takes more to doubt them.
_COMMON = np.r_[_SHORT, -1, -7, -8, -9]
_CODES = np.sort(np.r_[_COMMON, _LONG, -_LONG, -_SHORT])
_ABSENT = re.compile(r"(?i)missing|unknown|refused|n.?t know|no answer|not (applicable|done|recorded)").search


def is_number(text: str) -> bool:
    return bool(_READS["."](text) or _READS[","](text))


@dataclass(frozen=True)
class Missing:
    """The declared codes. `complete` says that there are no others, so that no number is doubted."""

    labels: tuple[str, ...]
    complete: bool

    @classmethod
    def declared(cls, codes: object) -> Missing:
        given = list(codes) if isinstance(codes, Iterable) and not isinstance(codes, str) else [codes]
        return cls(
            tuple(label for label in map(as_label, given) if label not in ("", "none")),
            not given or "none" in given,
        )

    @property
    def numbers(self) -> list[float]:
        return [float(label.translate(_PLAIN["."])) for label in self.labels if _READS["."](label)]

    def emptied(self, column: Column) -> Column:
        """The column with an empty cell for each code."""
        if not self.labels:
            return column
        if column.numeric:
            return replace(column, cells=np.where(np.isin(column.cells, self.numbers), np.nan, column.cells))
        cells = np.fromiter(column.cells, object)
        cells[np.isin(column.labels, self.labels)] = None
        return replace(column, cells=cells)


def settled_mark(column: Column) -> str | None:
    """The decimal mark that reads more of the cells, if one does."""
    texts = [] if column.numeric else [cell.strip() for cell in column.cells if isinstance(cell, str)]
    points, commas = (sum(map(bool, map(_READS[mark], texts))) for mark in ".,")
    return None if points == commas else "." if points > commas else ","


def _decimal_mark(column: Column) -> str:
    """A refusal where both marks read every cell, with different results."""
    texts = [cell.strip() for cell in column.cells if isinstance(cell, str)]
    # Points may group thousands where commas are free to mark decimals: 1.234 beside 987.
    short = column.delimiter in "\t|" and any(text.isdecimal() and len(text) <= 3 for text in texts)
    doubtful = re.compile(r"\d[.,]\d" if column.delimiter == ";" or short else r"\d,\d").search
    if not any("," in text or doubtful(text) for text in texts):
        return "."
    mark = settled_mark(column)
    if mark is None:
        column.forbid(
            column.each(lambda cell: isinstance(cell, str) and doubtful(cell) and is_number(cell.strip()), bool),
            "could be a decimal or a number of thousands. Say which mark is the decimal one with "
            "decimal=',' or decimal='.' (--decimal).",
        )
    return mark or "."


def read_numbers(column: Column, missing: Missing) -> Array:
    """Floats from a column that is `emptied` of its codes, with NaN for a missing cell."""
    if column.numeric:
        values = column.cells.astype(float, copy=False)[column.codes]
    else:
        mark = column.mark or _decimal_mark(column)
        values = column.each(lambda cell: _number(cell, mark))
        if np.isnan(values).any():
            _require_readable(column, np.isnan(values) & ~column.blank, mark)
        values[np.isin(values, missing.numbers)] = np.nan  # a code may be written in other ways, as 9 999
    if not missing.complete:
        _refuse_codes(values, column)
    return values


def _number(cell: object, mark: str) -> float:
    if isinstance(cell, str):
        return float(cell.strip().translate(_PLAIN[mark])) if _READS[mark](cell.strip()) else np.nan
    if isinstance(cell, int) and abs(cell) > sys.float_info.max:
        return np.inf
    # NumPy counts its durations among the integers.
    real = isinstance(cell, Number) and not isinstance(cell, bool | complex | np.timedelta64)
    return float(cell) if real else np.nan  # type: ignore[arg-type]


def _require_readable(column: Column, unread: Array, mark: str) -> None:
    column.forbid(
        unread & column.each(lambda cell: _BELOW_LIMIT(as_text(cell)), bool),
        "is below a detection limit, and detection limits are not supported. Leaving such values out, or putting "
        "a number in their place, would bias the result. Use a method for left-censored data, or analyse "
        "detected against not detected as a binary outcome.",
    )
    column.forbid(
        unread,
        f"is not a plain, finite number (the decimal mark being {mark!r}). Correct it or, if it stands for a missing "
        "value, say so with missing= (--missing).",
    )


def _refuse_codes(values: Array, column: Column) -> None:
    labelled = [code for code, label in column.value_labels.items() if _ABSENT(label) and code in values]
    if codes := sorted({*_suspects(values), *labelled}):
        found = np.isin(values, codes)
        listed = list(map(as_text, codes))
        column.forbid(
            found,
            f"is unlike the other values, and looks like a code for a missing one ({found.sum():,} of "
            f"{values.size:,} cells). If it is, add {', '.join(listed)} to missing= "
            f"(--missing {' --missing '.join(listed)}). If it is true, add 'none' to missing= (--missing none).",
        )


def _suspects(values: Array) -> list[float]:
    """The usual codes that lie far from the other values, or are heaped among them."""
    coded = _CODES[np.searchsorted(_CODES[:-1], values)] == values
    if not coded.any() or (others := values[~coded & np.isfinite(values)]).size < 3:
        return []
    low, middle, high = np.quantile(others, [0, 0.5, 1])
    found = []
    for code, count in zip(*np.unique(values[coded], return_counts=True), strict=True):
        end = high if code > 0 else low
        gap = (code - end) * np.sign(code)
        reach = 2 * (high - low) if code in _COMMON and (count == 1 or code < 0) else abs(end - middle)
        apart = gap > max(reach, abs(code) / 3) and (code not in _COMMON or (others.size > 5 and high > low))
        lone_negative = code <= -77 and low >= 0 and others.size > 5
        heaped = abs(code) > 100 and count >= 5 and count > 4 * np.unique(others, return_counts=True)[1].max()
        if apart or lone_negative or (heaped and code < high):  # a heap at the top is the end of follow-up
            found.append(code)
    return found
