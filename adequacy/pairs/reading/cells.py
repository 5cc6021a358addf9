"""Reading one column's cells as numbers, labels or event codes, with no silent guesses."""

import re
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any

import numpy as np

from adequacy.errors import InputError, require_choice
from adequacy.results import Array

_MISSING = r"(?i:na|n/a|#n/a|nan|null|<na>|\.|)"
_IS_MISSING = re.compile(_MISSING).fullmatch
_SPACERS = " '’\u00a0\u202f\u2009"
_PLAIN = str.maketrans("", "", "0123456789.eE+-\n")
EVENT_CODES = {"1": True, "0": False, "true": True, "false": False, "yes": True, "no": False}


def _unreadable(mark: str, group: str) -> re.Pattern[str]:
    """Matches the start of a line that is neither missing nor a number with this decimal mark."""
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}{_SPACERS}][0-9]{{3}})+)"
    number = rf"[-+−]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    return re.compile(rf"^(?!(?:{number}|{_MISSING})$)", re.MULTILINE)


_UNREADABLE = {".": _unreadable(".", ","), ",": _unreadable(",", ".")}


@dataclass(frozen=True, eq=False)
class Column:
    """Cells as the user gave them, with the row label of each for messages."""

    name: str
    cells: Array
    rows: Array
    noun: str = "row"

    def where(self, index: int) -> str:
        return f"{self.noun} {self.rows[index]}, column {self.name!r}"

    def refuse(self, index: int, problem: str) -> InputError:
        shown = as_text(self.cells[index])[:60]
        return InputError(f"At {self.where(index)}: {shown!r} {problem}")

    def take(self, index: Array) -> "Column":
        return replace(self, cells=self.cells[index], rows=self.rows[index])


def as_cells(values: Any, name: str) -> Array:
    """A one-dimensional array that keeps numbers as numbers and everything else as it is."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), np.array(None), values.data.astype(object))
    cells = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    if cells.ndim != 1:
        raise InputError(f"{name!r} must be a one-dimensional sequence, but has shape {cells.shape}.")
    if cells.dtype.kind in "mMc":
        raise InputError(f"{name!r} has type {cells.dtype}. Convert it to plain numbers, such as days.")
    return cells if cells.dtype.kind in "fiuO" else cells.astype(object)


def as_text(cell: object) -> str:
    """A cell as trimmed text. Spreadsheets store the label 1 as 1.0, so whole floats lose the point."""
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell).strip()


def header_key(name: object) -> str:
    """A name without regard to case, padding or how its accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", as_text(name)).replace("\ufeff", "").casefold().split())


def is_missing(text: str) -> bool:
    return _IS_MISSING(text) is not None


def as_label(cell: object) -> str:
    """An arm or event label, without regard to case, padding or a trailing '.0'."""
    text = header_key(cell)
    return "" if is_missing(text) else re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def read_labels(column: Column) -> tuple[list[str], Array]:
    """The distinct labels in order of appearance, and each cell's position among them."""
    cells = [None if cell != cell else cell for cell in _plain(column.cells)]  # NaN is no dictionary key
    labels = {cell: as_label(cell) for cell in dict.fromkeys(cells)}
    position = {label: i for i, label in enumerate(dict.fromkeys(labels.values()))}
    codes = {cell: position[label] for cell, label in labels.items()}
    return list(position), np.fromiter(map(codes.__getitem__, cells), int, len(cells))


def _plain(cells: Array) -> list[Any]:
    """Hashable, comparable cells."""
    if cells.dtype.kind != "O":
        return cells.tolist()
    return [cell if type(cell) is str else as_text(cell) for cell in cells]


def read_events(column: Column, event_value: object) -> tuple[Array, dict[str, bool]]:
    """1 for an event, 0 for a censored time and NaN for a missing code, and the coding that was read."""
    labels, codes = read_labels(column)
    present = [label for label in labels if label]
    if event_value is None:
        for label in present:
            if label not in EVENT_CODES:
                raise column.refuse(
                    int(np.argmax(codes == labels.index(label))),
                    f"is not 0/1, true/false or yes/no. Which of {present[:6]} marks an event? "
                    "Say so with event_value= (--event-value).",
                )
        coding = {label: EVENT_CODES[label] for label in present}
    else:
        coding = {label: same_label(label, as_label(event_value)) for label in present}
    return np.array([coding.get(label, np.nan) for label in labels], float)[codes], coding


def same_label(one: str, other: str) -> bool:
    return EVENT_CODES.get(one, one) == EVENT_CODES.get(other, other)


def read_numbers(column: Column, decimal: str | None, delimiter: str = ",") -> Array:
    """Floats, with NaN for a missing cell. Only cells that are text depend on the decimal mark."""
    if decimal is not None:
        require_choice(decimal, (".", ","), "decimal mark")
    if column.cells.dtype.kind != "O":
        return column.cells.astype(float)
    types = {kind: issubclass(kind, Number) and kind not in (bool, complex) for kind in set(map(type, column.cells))}
    numeric = np.fromiter(map(types.__getitem__, map(type, column.cells)), bool, column.cells.size)
    values = np.empty(numeric.size)
    values[numeric] = [
        min(max(cell, -sys.float_info.max), sys.float_info.max) if type(cell) is int else cell
        for cell in column.cells[numeric]
    ]
    if not numeric.all():
        values[~numeric] = _parse(column.take(~numeric), decimal, delimiter)
    return values


def _parse(column: Column, decimal: str | None, delimiter: str) -> Sequence[float]:
    text = "\n".join([cell.strip().replace("\n", "?") for cell in _plain(column.cells)])
    mark = decimal or _decimal_mark(column, text, delimiter)
    if mark == "." and not text.translate(_PLAIN):
        with suppress(ValueError):  # an empty or malformed cell takes the careful route below
            return list(map(float, text.split("\n")))
    if bad := _UNREADABLE[mark].search(text):
        raise column.refuse(
            text.count("\n", 0, bad.start()),
            f"is not a finite number (the decimal mark being {mark!r}). Correct it, or empty the cell if it is "
            "missing. A mark for censoring belongs in an event column.",
        )
    text = re.sub(rf"(?m)^{_MISSING}$", "nan", text)
    for spacer in _SPACERS + ("," if mark == "." else "."):
        text = text.replace(spacer, "")
    return list(map(float, text.replace(",", ".").replace("−", "-").split("\n")))


def _decimal_mark(column: Column, text: str, delimiter: str) -> str:
    """The only mark that reads every cell; a refusal where both do, with different results."""
    # Points may group thousands where commas are free to mark decimals: 1.234 beside 987.
    doubt = delimiter == ";" or (delimiter != "," and re.search(r"(?m)^[0-9]{1,3}$", text))
    marked = re.search(r",[0-9]", text) or (doubt and re.search(r"[0-9]\.[0-9]", text))
    if not marked:
        return "."
    faults = {mark: pattern.search(text) for mark, pattern in _UNREADABLE.items()}
    if not any(faults.values()):
        raise column.refuse(
            text.count("\n", 0, marked.start()),
            "could be a decimal or a number of thousands. Say which mark is the decimal one with "
            "decimal=',' or decimal='.' (--decimal).",
        )
    reach = {mark: fault.start() if fault else len(text) + 1 for mark, fault in faults.items()}
    return max(reach, key=reach.__getitem__)
