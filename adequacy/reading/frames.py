"""Data frames, mappings and sequences."""

import io
from collections.abc import Collection, Mapping, Sized
from typing import Any

import numpy as np
lazy import narwhals.stable.v2 as nw
lazy from pyarrow import parquet

from adequacy.errors import InputError
from adequacy.pairs import Pairs
from adequacy.pairs.data import ArmOptions
from adequacy.pairs.limits import require_size
from adequacy.reading.columns import Column, Frame
from adequacy.reading.request import Options, Request, require_options
from adequacy.reading.table import Table
from adequacy.reading.validation import validate
from adequacy.results import Array


def read_frame(data: object, options: Options, *, long: bool) -> Pairs:
    request = Request.of(options, long=long)
    return validate(Table.of(_frame(data, request.wanted()), request))


def read_sequences(treated: object, control: object, options: Options) -> Pairs:
    """From the arguments of `Pairs`, which hold the columns themselves."""
    require_options(options, ArmOptions, "option")
    columns: dict[str, object] = {}

    def keep(name: str, values: object) -> str:
        """Names are compared without their padding, which can therefore keep two alike apart."""
        while name in columns:
            name += " "
        columns[name] = values
        return name

    named = dict(options)
    for arm, values in (("treated", treated), ("control", control)):
        own = getattr(values, "name", None)
        named[arm] = keep(own if own and isinstance(own, str) and own not in columns else arm, values)
    for role, values in options.items():
        if role.startswith(("treated_", "control_", "cluster", "frequency")) and np.ndim(values):
            named[role] = keep(role, values)
    named["covariates"] = {name: keep(name, values) for name, values in _by_name(options, "covariates").items()}
    named["adjust"] = {
        name: [keep(name, values) for values in arms] for name, arms in _by_name(options, "adjust").items()
    }
    request = Request.of(named, long=False)
    return validate(Table.of(_frame(columns, columns), request), may_have_totals=False)


def _by_name(options: Options, role: str) -> dict[str, Any]:
    given: Any = options.get(role)
    if given is None:
        return {}
    if not (isinstance(given, Mapping) or hasattr(given, "columns")):
        raise InputError(f"{role} must map each name to its values, as in {{'age': ages}}.")
    return {str(name): given[name] for name in getattr(given, "columns", given)}


def _indexed(values: object) -> bool:
    """Whether this is one of pandas' objects, whose index labels and matches the rows."""
    return hasattr(values, "iloc")


def _frame(data: Any, wanted: Collection[object]) -> Frame:
    if not (isinstance(data, Mapping) or _indexed(data) or hasattr(data, "column_names")):
        data = nw.from_native(data, pass_through=True)
        if not isinstance(data, nw.DataFrame | nw.LazyFrame):
            raise InputError(f"Expected a data frame, not {type(data).__name__}. For a file, use read_pairs.")
        data = data.lazy().collect()
    header = list(getattr(data, "column_names", getattr(data, "columns", data)))
    used = [data[name] for name in wanted if name in header] or [data[name] for name in header[:1]]
    size = len(used[0]) if used and isinstance(used[0], Sized) else 0
    require_size(size / 2)
    index = next((values.index for values in used if _indexed(values)), None)
    rows = np.arange(size) if index is None else np.asarray(index)

    def read(position: int, part: slice, numeric: bool) -> Column:
        if position == len(header):
            return Column.of("index", rows[part], rows[part], noun="index")
        name = header[position]
        may_reorder = name not in wanted or all(map(_indexed, used))
        cells, levels = _cells(_aligned(data[name], index, may_reorder=may_reorder))
        if cells.shape != rows.shape:
            raise InputError(
                f"The columns must be one-dimensional and of the same length, but {name!r} has shape {cells.shape}, "
                f"not {rows.shape}."
            )
        return Column.of(name, cells[part], rows[part], noun="index", levels=levels)

    # An index of labels may mark a totals row.
    return Frame([*header, None] if rows.dtype == object else header, read)


def _aligned(values: Any, index: Any, *, may_reorder: bool) -> object:
    """Series are matched on their index, never by position. Beside a plain sequence, they must agree on the order."""
    if index is None or not _indexed(values) or values.index.equals(index):
        return values
    own = values.index
    if not (may_reorder and own.is_unique and index.is_unique and own.symmetric_difference(index).empty):
        raise InputError(
            "The Series have different indexes, so it is unclear which values are a pair. "
            "Index them all by the pair's id, or use Pairs.from_long."
        )
    return values.reindex(index)


def _cells(values: Any) -> tuple[Array, list[object]]:
    """An array that keeps numbers as numbers and all else as it is, and the levels if they are declared."""
    values = values.to_native() if hasattr(values, "to_native") else values
    kind = str(getattr(values, "dtype", getattr(values, "type", "")))
    if kind.startswith("dictionary"):
        values = values.to_pandas()
    levels = list(values.dtype.categories) if kind.startswith(("category", "Enum", "dictionary")) else []
    if hasattr(values, "to_pylist"):
        values = values.to_pylist()
    elif isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    elif kind.startswith(("Int128", "UInt128", "Datetime")):
        values = values.to_list()
    cells = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    return cells if cells.dtype.kind in "fiumM" else cells.astype(object), levels


def parquet_frame(content: bytes) -> Frame:
    file = parquet.ParquetFile(io.BytesIO(content))
    header = file.schema_arrow.names
    require_size(file.metadata.num_rows / 2)
    rows = np.arange(file.metadata.num_rows) + 1
    # Parquet itself keeps a categorical column of numbers as plain numbers.
    described = (file.schema_arrow.pandas_metadata or {}).get("columns", ())
    factors = {column["name"] for column in described if column["pandas_type"] == "categorical"}

    def read(position: int, part: slice, numeric: bool) -> Column:
        name = header[position]
        values = file.read([name])[0][part].to_pandas()
        cells, levels = _cells(values.astype("category") if name in factors else values)
        return Column.of(name, cells, rows[part], levels=levels)

    return Frame(header, read)
