"""A table from any source: the columns asked for, and a glimpse of the rest."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.reading.columns import Column, as_text
from adequacy.pairs.reading.labels import header_key
from adequacy.pairs.reading.request import Wanted
from adequacy.results import Array

# Columns that are not analysed are looked at only this far from each end.
HEAD, TAIL = 1000, 50


@dataclass(frozen=True)
class Table:
    """The columns asked for, by the names asked for, and both ends of every column."""

    columns: Mapping[Any, Column]
    glimpse: Sequence[Column] = ()
    delimiter: str = ","
    source: str | None = None
    sheet: str | None = None
    row_names: bool = False

    def take(self, rows: Array) -> "Table":
        return replace(self, columns={key: column.take(rows) for key, column in self.columns.items()})


def ends(size: int) -> Array:
    """The positions of the rows in a glimpse."""
    return np.r_[0 : min(HEAD, size), max(HEAD, size - TAIL) : size]


def locate(header: Sequence[Any], wanted: Wanted) -> dict[Any, int]:
    """Each wanted column's position: by its exact name, or else ignoring case and padding."""
    exact, loose = defaultdict(list), defaultdict(list)
    for position, cell in enumerate(header):
        exact[cell].append(position)
        loose[header_key(cell)].append(position)
    found: dict[Any, int] = {}
    taken: set[int] = set()
    for index, name in enumerate(wanted.names):
        hits = exact.get(name) or loose.get(header_key(name))
        if not hits:
            known = ", ".join(repr(as_text(cell)[:40]) for cell in header[:40])
            raise InputError(
                f"There is no column {name!r}. The columns are: {known}. Name them with --treated and "
                "--control, or with --pair, --arm, --treated and --outcome (in Python, the same keywords)."
            )
        if len(hits) > 1:
            raise InputError(f"{len(hits)} columns are named {name!r}. Rename all but one.")
        if index >= len(wanted.shared) and hits[0] in taken:
            raise InputError(f"Column {name!r} is given for two roles. Each needs its own column.")
        found[name] = hits[0]
        taken.add(hits[0])
    for name in wanted.optional:
        if name in exact and exact[name][0] in taken and name in wanted.own:
            raise InputError(f"{name!r} names a column that has another role. For a constant, write '{name}.0'.")
    return found | {name: exact[name][0] for name in wanted.optional if name in exact}
