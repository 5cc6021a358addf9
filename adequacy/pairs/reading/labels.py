"""Cells as labels: ids, arms, levels and codes."""

import re
import unicodedata
from itertools import count
from string import ascii_lowercase

import numpy as np

from adequacy.pairs.reading.columns import Column, as_text, as_texts
from adequacy.results import Array

_ERRORS = ("#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#name?", "#num!")
# Stata and SAS write their other missing values as a point and a letter.
MISSING = frozenset(["", ".", "na", "n/a", "nan", "null", "<na>", *_ERRORS, *("." + c for c in ascii_lowercase + "_")])
YES_NO = {"true": True, "false": False, "yes": True, "no": False}
EVENT_CODES = {"1": True, "0": False} | YES_NO
_SCIENTIFIC = re.compile(r"-?\d(\.\d+)?e\+\d\d").fullmatch
_WHOLE = re.compile(r"(-?\d+)[.,]0+").fullmatch


def header_key(name: object) -> str:
    """A name without regard to case, padding or how its accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", as_text(name)).replace("\ufeff", "").casefold().split())


def as_label(cell: object) -> str:
    """A label without regard to case, padding or a trailing '.0'. It is empty if the cell is missing."""
    text = header_key(cell)
    if _SCIENTIFIC(text):
        return as_text(float(text))
    return "" if text in MISSING else whole[1] if (whole := _WHOLE(text)) else text


def same_label(one: str, other: str) -> bool:
    return EVENT_CODES.get(one, one) == EVENT_CODES.get(other, other)


def distinct(cells: Array) -> tuple[Array, Array]:
    """Where each distinct cell first appears, in that order, and each cell's position among them."""
    if cells.dtype.kind == "O":
        seen: dict[str, int] = {}
        first = np.fromiter(map(seen.setdefault, as_texts(cells), count()), int, cells.size)
    else:
        _, starts, inverse = np.unique(cells, return_index=True, return_inverse=True)
        first = starts[inverse]
    new = first == np.arange(cells.size)
    return np.flatnonzero(new), (np.cumsum(new) - 1)[first]


def read_labels(column: Column) -> tuple[list[str], Array]:
    """The distinct labels in order of appearance, and each cell's position among them."""
    first, codes = distinct(column.cells)
    position: dict[str, int] = {}
    merged = [position.setdefault(as_label(cell), len(position)) for cell in column.cells[first]]
    return list(position), np.array(merged, int)[codes]


def spellings(column: Column, codes: Array) -> list[str]:
    """Each label of `read_labels` as it was first written."""
    return as_texts(column.cells[np.unique(codes, return_index=True)[1]])


def blank(cells: Array) -> Array:
    """Which cells are missing."""
    if cells.dtype.kind != "O":
        return cells != cells
    return np.fromiter(map(MISSING.__contains__, map(str.lower, as_texts(cells))), bool, cells.size)


def naming(column: Column, *given: object) -> Column:
    """The column as its value labels if these are among them, and otherwise as its codes."""
    labels = {as_label(label) for label in column.value_labels.values()}
    return column.labelled() if all(as_label(value) in labels for value in given) else column
