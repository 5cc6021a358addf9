"""Tables from R's .rds and .rda files.

Only data frames are converted, a column at a time, so that a model or a list saved beside them cannot stop the read.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from adequacy.errors import InputError, require_choice
from adequacy.pairs.reading.columns import Column
from adequacy.pairs.reading.grids import find_header
from adequacy.pairs.reading.packages import as_durations
from adequacy.pairs.reading.request import Wanted
from adequacy.pairs.reading.tables import Table, ends, locate
from adequacy.results import Array

_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_VECTORS = ("LGL", "INT", "REAL", "STR")

Convert = Callable[[Any], Any]


def r_table(content: bytes, wanted: Wanted, name: str | None) -> Table:
    import rdata

    parsed = rdata.parser.parse_data(content)
    converter = rdata.conversion.SimpleConverter(default_encoding=parsed.extra.encoding or "utf-8")
    converted = []  # the converter remembers objects by address, so they must stay alive

    def bare(item: Any) -> Any:
        converted.append(replace(item, attributes=None, info=replace(item.info, object=False, attributes=False)))
        return converter.convert(converted[-1])

    objects = dict(_entries(parsed.object)) if parsed.object.info.type.name == "LIST" else {"": parsed.object}
    frames = {key: item for key, item in objects.items() if "data.frame" in _attribute(item, "class", bare)}
    if not frames:
        raise InputError("The R file holds no data frame. Save one with saveRDS(as.data.frame(x), ...).")
    headers = {key: _attribute(frame, "names", bare) for key, frame in frames.items()}
    name = _choose(headers, wanted) if name is None else require_choice(name, frames, "data frame")
    return replace(_table(frames[name].value, headers[name], wanted, bare), sheet=name if len(frames) > 1 else None)


def _choose(headers: dict[str, list[str]], wanted: Wanted) -> str:
    fits = {name: find_header([header], wanted).found for name, header in headers.items()}
    if len(whole := [name for name, fit in fits.items() if fit == len(wanted.names)]) > 1:
        raise InputError(f"The data frames {whole} all have these columns. Choose one with sheet= (--sheet).")
    return max(fits, key=fits.__getitem__)


def _table(items: list[Any], header: list[str], wanted: Wanted, bare: Convert) -> Table:
    chosen = locate(header, wanted)
    columns = {
        position: _column(header[position], item, bare)
        for position, item in enumerate(items)
        if item.info.type.name in _VECTORS and np.prod(_attribute(item, "dim", bare)[1:]) == 1
    }
    if nested := [header[position] for position in chosen.values() if position not in columns]:
        raise InputError(f"Column {nested[0]!r} is a list or a matrix, such as a Surv. Save its parts as columns.")
    glimpse = [column.take(ends(column.cells.size)) for column in columns.values()]
    return Table({key: columns[position] for key, position in chosen.items()}, glimpse)


def _entries(node: Any) -> Iterator[tuple[str, Any]]:
    """The names and objects of a pairlist."""
    while node is not None and node.info.type.name == "LIST":
        symbol = node.tag.referenced_object or node.tag
        yield symbol.value.value.decode(errors="replace"), node.value[0]
        node = node.value[1]


def _attribute(item: Any, name: str, bare: Convert) -> list[Any]:
    found = dict(_entries(item.attributes)).get(name)
    return [] if found is None else bare(found).tolist()


def _column(name: str, item: Any, bare: Convert) -> Column:
    cells, classes = _cells(bare(item)), _attribute(item, "class", bare)
    column = Column(name, cells, np.arange(1, cells.size + 1))
    if "factor" in classes:
        levels = _attribute(item, "levels", bare)
        cells = np.array([None, *levels], object)[np.nan_to_num(cells).astype(int)]
        return replace(column, cells=cells, levels=tuple(filter(None, levels)))
    if "Date" in classes or "POSIXct" in classes:
        return replace(column, cells=np.datetime64(0, "s") + as_durations(cells * (86_400 if "Date" in classes else 1)))
    if "difftime" in classes:
        return replace(column, cells=as_durations(cells * _SECONDS[_attribute(item, "units", bare)[0]]))
    if "integer64" in classes:  # whole numbers in the bits of a double
        whole = cells.view(np.int64)
        return replace(column, cells=np.where(whole == np.iinfo(np.int64).min, np.array(None), whole))
    return _labelled(column, item, bare)


def _cells(values: Any) -> Array:
    if not np.ma.is_masked(values):
        return np.asarray(values, object if values.dtype.kind in "US" else None)
    if values.dtype.kind in "if":
        return values.astype(float).filled(np.nan)
    return np.fromiter(values.tolist(), object)


def _labelled(column: Column, item: Any, bare: Convert) -> Column:
    """With the value labels and missing values that the package haven brings from other programs."""
    labels = dict(_entries(item.attributes)).get("labels")
    if labels is not None:
        named = zip(bare(labels).tolist(), _attribute(labels, "names", bare), strict=False)
        column = replace(
            column, value_labels={code: label for code, label in named if code is not None and code == code}
        )
    absent = np.isin(column.cells, _attribute(item, "na_values", bare))
    if span := _attribute(item, "na_range", bare):
        absent |= (span[0] <= column.cells) & (column.cells <= span[1])
    return replace(column, cells=np.where(absent, np.nan, column.cells)) if absent.any() else column
