"""Columns of cells as the user gave them, which can say where each cell is, and frames of such columns."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from string import ascii_lowercase
from typing import Any

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.assembly import as_text
from adequacy.results import Array

_ERRORS = "#n/a #null! #div/0! #value! #ref! #name? #num!"
# Stata and SAS write their other missing values as a point and a letter.
MISSING = frozenset(["", *f". na n/a nan nat null <na> {_ERRORS}".split(), *("." + c for c in ascii_lowercase + "_")])
YES_NO = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_WHOLE = re.compile(r"-?\d+[.,]0+|-?\d(\.\d+)?e\+\d\d").fullmatch


def header_key(name: object) -> str:
    """A name without regard to case, padding or how its accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", as_text(name)).replace("\ufeff", "").casefold().split())


def as_label(cell: object) -> str:
    """A label without regard to case, padding or a trailing '.0'. It is empty if the cell is missing."""
    text = header_key(cell)
    if _WHOLE(text):
        return as_text(float(text.replace(",", ".")))
    return "" if text in MISSING else text


def same_label(one: object, other: object) -> bool:
    """True and yes are the same as 1."""
    return len({YES_NO.get(label, label) for label in map(as_label, (one, other))}) == 1


@dataclass(frozen=True, eq=False)
class Column:
    """Row i holds `cells[codes[i]]`, so that a cell which repeats is read once. `rows` labels the rows in messages.

    Columns laid end to end have several `names`, and `constants`: NaN, or the number given in place of one. `levels`
    are a categorical column's, in their declared order, and `value_labels` a statistical package's names for its
    codes. `mark` is the decimal mark, if it is stated or more cells have settled it, and `delimiter` that of a text
    file.
    """

    names: tuple[str, ...]
    cells: Array
    codes: Array
    rows: Array
    noun: str = "row"
    levels: Sequence[object] = ()
    value_labels: Mapping[Any, str] = field(default_factory=dict)
    delimiter: str = ","
    mark: str | None = None
    constants: tuple[float, ...] = (np.nan,)

    @classmethod
    def of(cls, name: object, cells: Array, rows: Array, **details: Any) -> Column:
        """From a cell for each row."""
        if cells.dtype == np.float32:  # 46.23, not 46.229999542
            cells = cells.astype(str).astype(float)
        return cls((as_text(name),), cells, np.arange(cells.size), rows, **details)

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def arm_names(self) -> tuple[str, str]:
        """A matrix has several columns for each arm."""
        half = len(self.names) // 2
        if half > 1:
            return f"{self.name} … {self.names[half - 1]}", f"{self.names[half]} … {self.names[-1]}"
        return self.name, self.names[-1]

    @property
    def numeric(self) -> bool:
        return self.cells.dtype.kind in "fiu"

    def forbid(self, bad: Array, problem: str) -> None:
        """Refuse the first of these rows, if there is one."""
        if bad.any():
            index = bad.argmax()
            part = index * len(self.names) // bad.size
            if not np.isnan(self.constants[part]):
                raise InputError(f"The constant {self.names[part]} {problem}")
            cell = as_text(self.cells[self.codes[index]])[:60]
            raise InputError(f"At {self.noun} {self.rows[index]}, column {self.names[part]!r}: {cell!r} {problem}")

    def each(self, read: Callable[[Any], object], dtype: type = float) -> Array:
        """`read` of each row's cell."""
        return np.fromiter(map(read, self.cells), dtype, self.cells.size)[self.codes]

    def recoded(self, numbers: Mapping[str, int]) -> Array:
        """The number for each row's label, or NaN if it has none."""
        return self.each(lambda cell: numbers.get(as_label(cell), np.nan))

    def filled(self, values: Array) -> Array:
        """The values that were read, with the constants in their places."""
        constants = np.repeat(self.constants, values.size // len(self.constants))
        return np.where(np.isnan(constants), values, constants)

    def take(self, index: Array | slice) -> Column:
        used, codes = np.unique(self.codes[index], return_inverse=True)
        return replace(self, cells=self.cells[used], codes=codes, rows=self.rows[index])

    def grouped(self, key: Callable[[object], str] = as_label) -> Column:
        """With one cell for each distinct key, in order of appearance."""
        seen: dict[str, int] = {}
        if self.cells.dtype == object:
            keys = self.each(lambda cell: seen.setdefault(key(cell), len(seen)), int)
        else:
            keys = self.cells[self.codes]
        _, first, position = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(first)
        return replace(self, cells=self.cells[self.codes[first[order]]], codes=np.argsort(order)[position])

    @cached_property
    def labels(self) -> list[str]:
        return list(map(as_label, self.cells))

    @property
    def blank(self) -> Array:
        """Which rows are missing."""
        if self.cells.dtype != object:
            return np.isnan(self.cells)[self.codes]
        return self.each(lambda cell: as_text(cell).lower() in MISSING, bool)

    def labelled(self, *wanted: object) -> Column:
        """With its value labels in place of their codes, if they include all that are `wanted`."""
        names = self.value_labels
        if not names or not {*map(as_label, wanted)} <= {*map(as_label, names.values())}:
            return self
        cells = np.fromiter(map(names.get, self.cells, self.cells, strict=True), object)
        return replace(self, cells=cells, levels=[names[code] for code in sorted(names, key=str)], value_labels={})


def stack(parts: Sequence[Column]) -> Column:
    """Columns of one length end to end, so that they share a decimal mark, a coding and a form of date."""
    if len(parts) == 1:
        return parts[0]
    # NumPy would make durations of numbers, or bare numbers of durations.
    alike = len({part.numeric or part.cells.dtype for part in parts}) == 1
    offsets = np.cumsum([0] + [part.cells.size for part in parts])
    return replace(
        parts[0],
        names=sum((part.names for part in parts), ()),
        constants=sum((part.constants for part in parts), ()),
        cells=np.concatenate([part.cells if alike else np.fromiter(part.cells, object) for part in parts]),
        codes=np.concatenate([part.codes + offset for part, offset in zip(parts, offsets, strict=False)]),
        rows=np.concatenate([part.rows for part in parts]),
    )


@dataclass(frozen=True)
class Frame:
    """Any table. `read(position, rows, numeric)` gives a stretch of one column; `numeric` text may come as numbers."""

    header: Sequence[Any]
    read: Callable[[int, slice, bool], Column]
    source: str | None = None
    sheet: str | None = None
    row_names: bool = False

    def position(self, name: object) -> int:
        """By its exact name, or else ignoring case and padding."""
        hits = [i for i, cell in enumerate(self.header) if cell == name]
        hits = hits or [i for i, cell in enumerate(self.header) if header_key(cell) == header_key(name)]
        if len(hits) > 1:
            raise InputError(f"{len(hits)} columns are named {name!r}. Rename all but one.")
        if not hits:
            known = ", ".join(repr(as_text(cell)[:40]) for cell in self.header[:40])
            raise InputError(
                f"There is no column {name!r}. The columns are: {known}. Name them with --treated and "
                "--control, or with --pair, --arm, --treated and --outcome (in Python, the same keywords)."
            )
        return hits[0]


HEADER_WITHIN = 200
# How well a row would serve as the header: the wanted names that it has, and if not all, its cells with a word.
type Fit = tuple[int, int]


def header_fit(row: Sequence[object], wanted: Sequence[object]) -> Fit:
    keys = {*map(header_key, row)}
    found = sum(header_key(name) in keys for name in wanted)
    if found == len(wanted):
        return found, 0
    words = sum(any(map(str.isalpha, key)) for key in keys)
    # A row with numbers is data, though an arm's label in it may be a wanted name.
    return 0 if words < len(keys - {""}) else found, words


def find_header(rows: Iterable[Sequence[object]], wanted: Sequence[object]) -> tuple[Fit, int]:
    """The fit and the position of the first row that serves best."""
    best = (0, 0), 0
    for position, row in enumerate(rows):
        fit = header_fit(row, wanted)
        if fit > best[0]:
            best = fit, position
        if fit[0] == len(wanted):
            break
    return best


def choose_table(fits: Mapping[str, Fit], wanted: Sequence[object], noun: str) -> str:
    """The sheet or data frame that has the wanted columns, or else comes nearest."""
    whole = [name for name, fit in fits.items() if fit[0] == len(wanted)]
    if len(whole) > 1:
        raise InputError(f"The {noun}s {whole} all have these columns. Choose one with sheet= (--sheet).")
    return max(fits, key=fits.__getitem__)
