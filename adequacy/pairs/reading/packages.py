"""Tables from Stata, SPSS, SAS and Parquet files, whose columns have types and may have value labels."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.reading.columns import Column
from adequacy.pairs.reading.frames import frame_table
from adequacy.pairs.reading.request import Wanted
from adequacy.pairs.reading.tables import HEAD, Table, locate
from adequacy.results import Array

_READERS = {"SPSS": "read_sav", "SPSS portable": "read_por", "SAS": "read_sas7bdat", "SAS transport": "read_xport"}
_DURATION = re.compile(r"([DM]?TIME|HHMM|MMSS|HOUR)[\d.]*", re.IGNORECASE).fullmatch


def package_table(content: bytes, form: str, wanted: Wanted) -> Table:
    if form == "Parquet":
        return _parquet(content, wanted)
    if form == "SAS transport" and len(content) % 80:  # it has no count of its rows, only records of this length
        raise InputError("Cannot read the SAS transport file: it is cut short. Copy or save it again.")
    return _stata(content, wanted) if form == "Stata" else _readstat(content, _READERS[form], wanted)


def _parquet(content: bytes, wanted: Wanted) -> Table:
    try:
        from pyarrow import BufferReader, parquet
    except ImportError:
        raise InputError("To read a Parquet file, install the extra: pip install 'adequacy[parquet]'.") from None
    return _as_saved(frame_table(parquet.ParquetFile(BufferReader(content)).read(), wanted, 2), {})


def _stata(content: bytes, wanted: Wanted) -> Table:
    import pandas as pd
    import pyreadstat

    # pandas reads the values fifty times faster, but does not say which labels belong to which column.
    labels = pyreadstat.read_dta(io.BytesIO(content), metadataonly=True, output_format="dict")[1].variable_value_labels
    frame = pd.read_stata(io.BytesIO(content), convert_categoricals=False)
    return _as_saved(frame_table(frame.reset_index(drop=True), wanted, 2), labels)


def _readstat(content: bytes, reader: str, wanted: Wanted) -> Table:
    import pyreadstat

    def read(**options: Any) -> Any:
        return getattr(pyreadstat, reader)(io.BytesIO(content), output_format="dict", **options)

    top, meta = read(row_limit=HEAD)
    header = meta.column_names
    chosen = {key: header[position] for key, position in locate(header, wanted).items()}
    cells = {name: _typed(values) for name, values in read(usecols=list(set(chosen.values())))[0].items()}
    # Converted to times of day, durations would lose their whole days.
    if spans := [name for name in cells if _DURATION(meta.original_variable_types.get(name) or "")]:
        seconds = read(usecols=spans, disable_datetime_conversion=True)[0]
        cells |= {name: as_durations(np.array(seconds[name], float)) for name in spans}
    rows = np.arange(next(iter(cells.values())).size)
    glimpse = [Column(name, np.fromiter(top[name], object), rows[:HEAD]) for name in header]
    table = Table({key: Column(name, cells[name], rows) for key, name in chosen.items()}, glimpse)
    return _as_saved(table, meta.variable_value_labels)


def _typed(values: Sequence[Any]) -> Array:
    numeric = isinstance(next((value for value in values if value is not None), None), int | float)
    return np.array(values, float) if numeric else np.fromiter(values, object)


def as_durations(seconds: Array) -> Array:
    return np.rint(seconds * 1e6).astype("m8[us]")


def _as_saved(table: Table, labels: Mapping[str, Mapping[Any, str]]) -> Table:
    """With value labels, and with rows counted from 1 as the packages show them."""

    def saved(column: Column) -> Column:
        # Stata's labels for its missing values have letters for codes.
        numeric = column.cells.dtype.kind != "O"
        named = {code: label for code, label in labels.get(column.name, {}).items() if isinstance(code, str) != numeric}
        cells = _as_typed(column.cells) if column.cells.dtype == np.float32 else column.cells
        return replace(column, cells=cells, rows=column.rows + 1, noun="row", value_labels=named)

    return Table({key: saved(column) for key, column in table.columns.items()}, list(map(saved, table.glimpse)))


def _as_typed(single: Array) -> Array:
    """Single-precision numbers as the shortest decimals that give them: 46.23, not 46.229999542."""
    values = single.astype(float)
    left = np.flatnonzero((np.abs(values) > 1e-14) & (np.abs(values) < 1e7))
    for digits in (6, 7, 8):
        scale = 10.0 ** np.maximum(digits - 1 - np.floor(np.log10(np.abs(values[left]))), 0)
        rounded = np.rint(values[left] * scale) / scale
        same = rounded.astype(np.float32) == single[left]
        values[left[same]], left = rounded[same], left[~same]
    return values
