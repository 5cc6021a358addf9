"""Large text files that are perfectly regular, read without making a Python string of each number."""

import csv
import io
from dataclasses import replace

import numpy as np

from adequacy.pairs.reading.columns import Column
from adequacy.pairs.reading.numbers import plain_numbers, settled_mark
from adequacy.pairs.reading.request import Wanted
from adequacy.pairs.reading.tables import HEAD, TAIL, Table, ends, locate


def bulk_table(content: bytes, encoding: str, top: Table, wanted: Wanted) -> Table | None:
    """The whole of the table whose first rows are `top`, or None if any row needs the careful reader."""
    delimiter, names, rows = top.delimiter, [column.name for column in top.glimpse], top.glimpse[0].rows
    chosen = locate(names, wanted)
    numeric = {chosen[key] for key in wanted.numeric if key in chosen and _plain(top.columns[key], delimiter)}
    if not numeric or rows.size < HEAD or delimiter == " " or "16" in encoding or f'{delimiter} "'.encode() in content:
        return None
    kinds = [(str(i), float if i in numeric else object if i in chosen.values() else "U1") for i in range(len(names))]
    lines = io.TextIOWrapper(io.BytesIO(content), encoding)
    try:
        cells = np.loadtxt(lines, kinds, comments=None, delimiter=delimiter, skiprows=rows[0] - 1, quotechar='"')
    except ValueError:
        return None
    # A blank row, or a cell of several lines, would put the row numbers out.
    if rows[0] - 1 + cells.size != content.count(b"\n") + (not content.endswith(b"\n")):
        return None
    rows = np.arange(cells.size) + rows[0]
    last = content[_start_of_last(content, TAIL) :].decode(encoding).rstrip("\r\n").split("\n")
    try:
        tail = np.array(list(csv.reader(last, delimiter=delimiter, strict=True)), object).reshape(TAIL, len(names))
    except (csv.Error, ValueError):
        return None
    shown = rows[ends(rows.size)]
    return replace(
        top,
        columns={key: Column(names[i], cells[str(i)], rows) for key, i in chosen.items()},
        glimpse=[Column(c.name, np.r_[c.cells[:HEAD], tail[:, i]], shown) for i, c in enumerate(top.glimpse)],
    )


def _plain(column: Column, delimiter: str) -> bool:
    """Whether these are numbers with nothing missing, and a point in a later one can only be a decimal point."""
    settled = delimiter == "," or settled_mark(column, delimiter) == "."
    return settled and plain_numbers(column, ".", delimiter) is not None


def _start_of_last(content: bytes, lines: int) -> int:
    position = len(content) - 1
    for _ in range(lines):
        position = content.rfind(b"\n", 0, position)
    return position + 1
