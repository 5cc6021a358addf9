"""Tables from rows of cells, as text files and sheets hold them: the header, and the rows under it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.reading.columns import Column, as_text, as_texts
from adequacy.pairs.reading.labels import header_key
from adequacy.pairs.reading.request import Wanted
from adequacy.pairs.reading.tables import HEAD, TAIL, Table, locate
from adequacy.results import Array

HEADER_WITHIN = 200
# Rows are taken in blocks, so that loops run in C; small ones, so that the garbage collector has little to scan.
BLOCK = 512

Row = Sequence[Any]


class Header(NamedTuple):
    """How well a row would serve as the header: the wanted names that it has, and its cells with any name."""

    found: int
    names: int
    position: int


def find_header(rows: Iterable[Row], wanted: Wanted) -> Header:
    keys = [header_key(name) for name in wanted.names]
    best = Header(0, 0, 0)
    for position, row in enumerate(islice(rows, HEADER_WITHIN)):
        cells = [key for key in map(header_key, row) if key]
        fit = sum(map(set(cells).__contains__, keys)), sum(any(map(str.isalpha, cell)) for cell in cells)
        if fit > best[:2]:
            best = Header(*fit, position)
        if best.found == len(keys):
            break
    return best


def blocks_of(rows: Iterator[Row]) -> Iterator[list[Row]]:
    while block := list(islice(rows, BLOCK)):
        yield block


def grid_table(header: Row, blocks: Iterable[list[Row]], first: int, wanted: Wanted, *, ragged: bool = True) -> Table:
    """The table under `header`, whose rows are numbered from `first`. If `ragged`, rows may stop short."""
    names = as_texts(np.fromiter(header, object))
    chosen = locate(names, wanted)
    picks = list(chosen.values())
    parts, numbers = [np.empty((0, len(picks)), object)], [np.empty(0, int)]
    head = tail = np.empty((0, len(names)), object)
    for block in blocks:
        grid, filled = _grid(block, len(names), first, ragged)
        parts.append(grid[:, picks])
        numbers.append(first + filled)
        first += len(block)
        if room := HEAD - len(head):
            head, grid = np.concatenate([head, grid[:room]]), grid[room:]
        tail = np.concatenate([tail, grid[-TAIL:]])[-TAIL:]
    cells, rows, shown = np.concatenate(parts), np.concatenate(numbers), np.concatenate([head, tail])
    shown_rows = np.r_[rows[: len(head)], rows[rows.size - len(tail) :]]
    return Table(
        {key: Column(names[i], cells[:, j], rows) for j, (key, i) in enumerate(chosen.items())},
        [Column(name, shown[:, i], shown_rows) for i, name in enumerate(names)],
    )


def _grid(block: list[Row], width: int, first: int, ragged: bool) -> tuple[Array, Array]:
    """The block's rows that are not blank, at the header's width, and their positions."""
    if set(map(len, block)) != {width}:
        block = [row if len(row) == width else _fitted(row, width, first + i, ragged) for i, row in enumerate(block)]
    grid = np.fromiter(chain.from_iterable(block), object, len(block) * width).reshape(-1, width)
    leading = as_texts(grid[:, 0])
    if all(leading):
        return grid, np.arange(len(block))
    filled = np.array([i for i, row in enumerate(block) if leading[i] or any(map(as_text, row))], int)
    return grid[filled], filled


def _fitted(row: Row, width: int, number: int, ragged: bool) -> Row:
    if any(map(as_text, row[width:])):
        raise InputError(
            f"Row {number} has {len(row)} cells, but the header has {width}. "
            "Look for a stray delimiter or an unquoted decimal comma."
        )
    if not ragged and len(row) < width and any(row):
        raise InputError(
            f"Row {number} has {len(row)} cells, but the header has {width}. With spaces between cells, it is "
            "unclear which is missing. Write NA in its place."
        )
    return [*row, *[""] * width][:width]
