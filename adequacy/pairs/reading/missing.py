"""Codes for missing values: those that the user declares, and numbers that look like one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from adequacy.pairs.reading.columns import Column, as_text
from adequacy.pairs.reading.labels import as_label, read_labels
from adequacy.results import Array

_LONG = [999.9, 999.99, 9999.9, 9999.99, 777, 888, 997, 998, 7777, 8888, 9997, 9998, *(10**k - 1 for k in range(3, 10))]
_SHORT = [77, 88, 97, 98, 99, 99.9, 99.99]
# These are often true values, so it takes more to doubt them.
_COMMON = np.array([*_SHORT, -1, -7, -8, -9])
_ABSENT = re.compile(r"(?i)missing|unknown|refused|n.?t know|no answer|not (applicable|done|recorded)").search
_CODES = np.sort(np.r_[_COMMON, _LONG, np.negative(_LONG), np.negative(_SHORT)])


@dataclass(frozen=True)
class Missing:
    """The declared codes. `complete` says that there are no others, so that no number is doubted."""

    words: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()
    complete: bool = False

    @classmethod
    def declared(cls, codes: object) -> "Missing":
        if codes is None:
            return cls()
        given = list(codes) if isinstance(codes, Iterable) and not isinstance(codes, str) else [codes]
        labels = [label for code in given if code != "none" and (label := as_label(code))]
        numbers = {label: number for label in labels if (number := as_float(label)) is not None}
        words = tuple(label for label in labels if label not in numbers)
        return cls(words, tuple(numbers.values()), not given or "none" in given)

    @property
    def labels(self) -> tuple[str, ...]:
        return (*map(as_text, self.numbers), *self.words)

    def without_words(self, column: Column) -> Column:
        """The column with an empty cell for each code that is not a number."""
        if not self.words or column.cells.dtype.kind != "O":
            return column
        labels, codes = read_labels(column)
        return replace(
            column, cells=np.where(np.array([x in self.words for x in labels], bool)[codes], "", column.cells)
        )

    def screen(self, values: Array, column: Column) -> Array:
        """The values with NaN for each declared code. A number that looks like another code is refused."""
        if self.numbers:
            values = np.where(np.isin(values, self.numbers), np.nan, values)
        if not self.complete and (codes := sorted({*_suspects(values), *_labelled_absent(values, column)})):
            found, listed = np.isin(values, codes), [as_text(code) for code in codes]
            column.forbid(
                found,
                f"is unlike the other values, and looks like a code for a missing one ({found.sum():,} of "
                f"{values.size:,} cells). If it is, say so with missing=[{', '.join(listed)}] "
                f"({' '.join(f'--missing {code}' for code in listed)}). If it is a true value, "
                + ("add 'none' to missing=" if self.labels else "give missing=[]")
                + " (--missing none).",
            )
        return values


def as_float(text: str) -> float | None:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return None


def _labelled_absent(values: Array, column: Column) -> list[float]:
    """Codes in use whose value labels say that they are missing, though the file does not declare them so."""
    codes = [code for code, label in column.value_labels.items() if _ABSENT(label) and not isinstance(code, str)]
    return [float(code) for code in codes if code in values]


def _suspects(values: Array) -> list[float]:
    coded = _CODES[np.searchsorted(_CODES[:-1], values)] == values
    if not coded.any() or (others := values[~coded & np.isfinite(values)]).size < 3:
        return []
    low, middle, high = others.min(), np.median(others), others.max()
    found = []
    for code, count in zip(*np.unique(values[coded], return_counts=True), strict=True):
        end = high if code > 0 else low
        gap = (code - end) * np.sign(code)
        reach = 2 * (high - low) if code in _COMMON and (count == 1 or code < 0) else abs(end - middle)
        apart = gap > max(reach, abs(code) / 3) and (code not in _COMMON or (others.size > 5 and high > low))
        lone_negative = code <= -77 and low >= 0 and others.size > 5
        heaped = abs(code) > 100 and count >= 5 and count > 4 * np.unique(others, return_counts=True)[1].max()
        if apart or lone_negative or (heaped and code < high):  # a heap at the top is the end of follow-up
            found.append(float(code))
    return found
