"""Tables from data frames, mappings and sequences."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.limits import require_size
from adequacy.pairs.reading.columns import Column, as_text
from adequacy.pairs.reading.request import Request, Wanted
from adequacy.pairs.reading.tables import Table, ends, locate
from adequacy.results import Array

_PER_PAIR = [f"{arm}_{role}" for role in ("event", "exposure", "entry") for arm in ("treated", "control")]


def frame_table(frame: Any, wanted: Wanted, rows_per_pair: int) -> Table:
    """From any data frame, or a mapping of names to columns."""
    frame = _eager(frame)
    require_size(frame, rows_per_pair)
    header = list(frame if isinstance(frame, Mapping) else frame.columns)
    chosen = locate(header, wanted)
    columns = aligned([(str(header[i]), frame[header[i]]) for i in chosen.values()])
    index = columns[0].rows
    shown = ends(index.size)
    others = [(str(name), cells) for name in header if (cells := _ends(frame[name], shown, index.size)) is not None]
    return Table(dict(zip(chosen, columns, strict=True)), _glimpse(index, others))


def sequence_table(options: Mapping[str, Any]) -> tuple[Table, Request]:
    """From the arguments of `Pairs`, which hold the columns themselves."""
    require_size(options["treated"], 1)
    names = [_name(options[arm], arm) for arm in ("treated", "control")]
    names = ["treated", "control"] if names[0] == names[1] else names
    given: dict[Any, tuple[str, Any]] = {
        arm: (name, options[arm]) for arm, name in zip(("treated", "control"), names, strict=True)
    }
    for role in _PER_PAIR:
        if isinstance(options[role], Iterable) and not isinstance(options[role], str):
            given[role] = role, options[role]
    keys = {role: role for role in given}
    covariates = _named_columns(options["covariates"])
    given |= {("covariate", name): (name, values) for name, values in covariates.items()}
    request = Request.of({**options, **keys, "covariates": {name: ("covariate", name) for name in covariates}})
    columns = aligned(list(given.values()))
    return Table(dict(zip(given, columns, strict=True)), _glimpse(columns[0].rows, [])), request


def _named_columns(covariates: Any) -> dict[str, Any]:
    if covariates is None:
        return {}
    if not (isinstance(covariates, Mapping) or hasattr(covariates, "columns")):
        raise InputError("covariates must map each name to its values, as in {'age': ages}.")
    frame = _eager(covariates)
    return {str(name): frame[name] for name in (frame if isinstance(frame, Mapping) else frame.columns)}


def _name(values: Any, default: str) -> str:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) and name else default


def _indexed(values: Any) -> bool:
    """Whether this is one of pandas' objects, whose index labels and matches the rows."""
    return hasattr(values, "reindex") and hasattr(values, "index")


def _eager(frame: Any) -> Any:
    if isinstance(frame, Mapping) or (_indexed(frame) and hasattr(frame, "columns")):
        return frame
    import narwhals.stable.v2 as nw

    frame = nw.from_native(frame, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    if not hasattr(frame, "columns"):
        raise InputError(f"Expected a data frame, not {type(frame).__name__}. For a file, use read_pairs.")
    return frame


def _ends(values: Any, shown: Array, size: int) -> Array | None:
    if hasattr(values, "to_native"):
        return np.fromiter(values[shown].to_list(), object)
    cells = values if _indexed(values) else np.asarray(values, None if hasattr(values, "dtype") else object)
    return np.fromiter(cells.take(shown), object) if cells.shape == (size,) else None


def _glimpse(index: Array, others: Sequence[tuple[str, Array]]) -> list[Column]:
    """These ends of columns, and those of an index that holds labels."""
    labelled = index.dtype.kind == "O"
    rows = index[ends(index.size)] if labelled or others else index
    return [Column(name, cells, rows, "index") for name, cells in [*[("index", rows)] * labelled, *others]]


def aligned(sequences: Sequence[tuple[str, Any]]) -> list[Column]:
    """Columns of equal length. Series are matched on their index, never by position."""
    indexes = [values.index for _, values in sequences if _indexed(values)]
    if any(not index.equals(indexes[0]) for index in indexes):
        same_labels = all(i.is_unique and i.symmetric_difference(indexes[0]).empty for i in indexes)
        if len(indexes) < len(sequences) or not same_labels:
            raise InputError(
                "The Series have different indexes, so it is unclear which values are a pair. "
                "Index them all by the pair's id, or use Pairs.from_long."
            )
        sequences = [(name, values.reindex(indexes[0])) for name, values in sequences]
    read = [(name, *_cells(values, name)) for name, values in sequences]
    if len({cells.size for _, cells, _ in read}) > 1:
        sizes = ", ".join(f"{name} has {cells.size}" for name, cells, _ in read)
        raise InputError(f"The columns must have the same length, but {sizes}.")
    rows = np.asarray(indexes[0]) if indexes else np.arange(read[0][1].size)
    return [Column(name, cells, rows, "index", levels) for name, cells, levels in read]


def _cells(values: Any, name: str) -> tuple[Array, tuple[str, ...]]:
    """An array that keeps numbers as numbers and all else as it is, and the levels if they are declared."""
    levels = getattr(getattr(values, "dtype", None), "categories", ())
    if isinstance(values, np.ma.MaskedArray):
        values = [
            None if hidden else cell for cell, hidden in zip(values.data, np.ma.getmaskarray(values), strict=True)
        ]
    elif not isinstance(values, np.ndarray | list | tuple | range) and not _indexed(values):
        values, levels = _unwrapped(values, levels)
    cells = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    if cells.ndim != 1:
        raise InputError(f"{name!r} must be a one-dimensional sequence, but has shape {cells.shape}.")
    return cells if cells.dtype.kind in "fiubmMO" else cells.astype(object), tuple(map(as_text, levels))


def _unwrapped(values: Any, levels: Iterable[Any]) -> tuple[Any, Iterable[Any]]:
    import narwhals.stable.v2 as nw

    series = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return (values.to_numpy(zero_copy_only=False) if hasattr(values, "null_count") else values), levels
    if series.dtype == nw.Enum or (series.dtype == nw.Categorical and not series.implementation.is_polars()):
        return np.array(series.to_list(), object), series.cat.get_categories().to_list()
    if series.dtype == nw.Categorical:  # polars declares no order for these
        return np.array(series.to_list(), object), sorted(series.drop_nulls().unique().to_list())
    return series.to_numpy(), ()
