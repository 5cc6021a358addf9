"""Cells as numbers, with no silent guess at the decimal mark."""

import re
import sys
from contextlib import suppress
from numbers import Number

import numpy as np

from adequacy.pairs.reading.columns import Column, as_texts
from adequacy.pairs.reading.labels import blank
from adequacy.results import Array

_SPACERS = " '’\u00a0\u202f\u2009"
_PLAIN = b"0123456789.eE+-\n"
_BELOW_LIMIT = re.compile(r"[<≤]|(b?l?lo[dq]|b[dq]l|blq|not detected|undetect(ed|able))$", re.IGNORECASE).match


def _unreadable(mark: str, group: str) -> re.Pattern[str]:
    """Matches the start of a line that is not a number with this decimal mark."""
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}{_SPACERS}][0-9]{{3}})+)"
    number = rf"[-+−]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    return re.compile(rf"^(?!{number}$)", re.MULTILINE)


_UNREADABLE = {".": _unreadable(".", ","), ",": _unreadable(",", ".")}


def is_number(text: str) -> bool:
    return not all(pattern.match(text) for pattern in _UNREADABLE.values())


def plain_numbers(column: Column, decimal: str | None, delimiter: str) -> Array | None:
    """The numbers, if the cells need no care. Most columns are such, and this is several times faster."""
    if column.cells.dtype.kind != "O":
        return column.cells.astype(float) if column.cells.dtype.kind in "fiu" else None
    cells = column.cells.tolist()
    with suppress(TypeError, ValueError):  # any cell that is not text, or is empty or malformed
        text = "\n".join(cells)
        if not text.encode().translate(None, _PLAIN) and (
            "." not in text or (decimal or column.mark or _decimal_mark(column, text, delimiter)) == "."
        ):
            return np.fromiter(map(float, cells), float, len(cells))
    return None


def read_numbers(column: Column, decimal: str | None, delimiter: str) -> Array:
    """Floats, with NaN for a missing cell. Only cells that are text depend on the decimal mark."""
    if (plain := plain_numbers(column, decimal, delimiter)) is not None:
        return plain
    cells = column.cells
    types = {kind: _is_real(kind) for kind in set(map(type, cells))}
    numeric = np.fromiter(map(types.__getitem__, map(type, cells)), bool, cells.size)
    values = np.full(cells.size, np.nan)
    values[numeric] = [
        min(max(cell, -sys.float_info.max), sys.float_info.max) if type(cell) is int else cell
        for cell in cells[numeric]
    ]
    written = np.flatnonzero(~numeric)
    written = written[~blank(cells[written])]
    if written.size:
        values[written] = _parse(column.take(written), decimal, delimiter)
    return values


def _is_real(kind: type) -> bool:
    # NumPy counts its durations among the integers.
    return issubclass(kind, Number) and not issubclass(kind, bool | complex | np.timedelta64)


def settled_mark(column: Column, delimiter: str) -> str | None:
    """The decimal mark, if the column's numbers leave no doubt of it."""
    if column.cells.dtype.kind != "O":
        return None
    written = {cell.strip() for cell in column.cells.tolist() if isinstance(cell, str)}
    if delimiter == "," and "," not in "".join(written):
        return None
    text = "\n".join(filter(is_number, written))
    fitting = [mark for mark, pattern in _UNREADABLE.items() if not pattern.search(text)]
    return fitting[0] if len(fitting) == 1 else None


def _parse(column: Column, decimal: str | None, delimiter: str) -> Array:
    if (plain := plain_numbers(column, decimal, delimiter)) is not None:
        return plain
    text = "\n".join([cell.replace("\n", "?") for cell in as_texts(column.cells)])
    mark = decimal or column.mark or _decimal_mark(column, text, delimiter)
    if bad := _UNREADABLE[mark].search(text):
        raise column.refuse(text.count("\n", 0, bad.start()), _fault(text[bad.start() :].partition("\n")[0], mark))
    for spacer in _SPACERS + ("," if mark == "." else "."):
        text = text.replace(spacer, "")
    return np.fromiter(map(float, text.replace(",", ".").replace("−", "-").split("\n")), float, column.cells.size)


def _fault(text: str, mark: str) -> str:
    if _BELOW_LIMIT(text):
        return (
            "is below a detection limit, and detection limits are not supported. Leaving such values out, or putting "
            "a number in their place, would bias the result. Use a method for left-censored data, or analyse "
            "detected against not detected as a binary outcome."
        )
    return (
        f"is not a finite number (the decimal mark being {mark!r}). Correct it or, if it stands for a missing value, "
        "say so with missing= (--missing)."
    )


def _decimal_mark(column: Column, text: str, delimiter: str) -> str:
    """The only mark that reads every cell; a refusal where both do, with different results."""
    # Points may group thousands where commas are free to mark decimals: 1.234 beside 987.
    if "," not in text and (delimiter in ", " or re.search(r"\.(?![0-9]{3}(?![0-9]))", text)):
        return "."
    doubt = delimiter == ";" or (delimiter not in ", " and re.search(r"(?m)^[0-9]{1,3}$", text))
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
