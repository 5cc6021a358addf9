"""R's .rds and .rda files, by rdata."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import rdata

from adequacy.errors import InputError, require_choice
from adequacy.reading.columns import Column, Frame, choose_table, header_fit
from adequacy.reading.packages import as_times

_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_PLAIN = {"AsIs", "haven_labelled", "labelled", "avector", "numeric", "integer"}
# rdata expands a falling sequence of integers two short, but not one of reals.
_COMPACT = {**rdata.parser.DEFAULT_ALTREP_MAP, b"compact_intseq": rdata.parser.DEFAULT_ALTREP_MAP[b"compact_realseq"]}


@dataclass(frozen=True)
class _Classed:
    """An R object that has a class, left as it was stored."""

    value: Any
    attributes: Mapping[str, Any]


class _EveryClass(dict):
    def get(self, name: object, default: object = None) -> Callable[..., _Classed]:
        return _Classed


def r_frame(content: bytes, wanted: Sequence[object], name: str | None) -> Frame:
    parsed = rdata.parser.parse_data(content, altrep_constructor_dict=_COMPACT)
    saved = rdata.conversion.convert(parsed, _EveryClass(), default_encoding=parsed.extra.encoding or "utf-8")
    frames = {
        str(key): item
        for key, item in (saved if isinstance(saved, dict) else {"": saved}).items()
        if isinstance(item, _Classed) and "data.frame" in item.attributes["class"]
    }
    if not frames:
        raise InputError("The R file holds no data frame. Save one with saveRDS(as.data.frame(x), ...).")
    if name is None:
        name = choose_table({key: header_fit(item.value, wanted) for key, item in frames.items()}, wanted, "data frame")
    frame = frames[require_choice(name, frames, "data frame")]
    header = frame.attributes["names"].tolist()

    def read(position: int, part: slice, numeric: bool) -> Column:
        return _column(header[position], frame.value[header[position]]).take(part)

    return Frame(header, read, sheet=name if len(frames) > 1 else None)


def _column(name: str, item: Any) -> Column:
    if not isinstance(item, _Classed):
        item = _Classed(item, {"class": ["numeric"]})
    attributes = item.attributes
    classes = set(attributes["class"])
    if isinstance(item.value, list | dict) or np.prod(np.shape(item.value)[1:]) != 1:
        raise InputError(f"Column {name!r} is a list or a matrix, such as a Surv. Save its parts as columns.")
    stored = np.ma.asarray(item.value).ravel()
    cells = (
        np.ma.filled(stored.astype(float), np.nan) if stored.dtype.kind in "if" else np.array(stored.tolist(), object)
    )
    levels = list(attributes.get("levels", ()))
    if "factor" in classes:
        cells = np.array([None, *levels], object)[np.nan_to_num(cells).astype(int)]
    elif classes & {"Date", "POSIXct"}:
        cells = as_times(cells * _SECONDS["days" if "Date" in classes else "secs"], "1970-01-01")
    elif "difftime" in classes:
        cells = as_times(cells * _SECONDS[attributes["units"][0]], None)
    elif "integer64" in classes:  # whole numbers in the bits of a double
        cells = np.where(cells.view(int) == np.iinfo(int).min, np.array(None), cells.view(int))
    elif not classes & _PLAIN:
        raise InputError(
            f"Column {name!r} has the R class {attributes['class'][0]}, which is not read. Convert it to plain "
            "numbers, dates or a factor."
        )
    # The package haven brings missing values and value labels from other programs.
    absent = np.isin(cells, attributes["na_values"]) if "na_values" in attributes else np.zeros(cells.size, bool)
    if "na_range" in attributes:
        absent |= cells == np.clip(cells, *attributes["na_range"])
    if absent.any():
        cells[absent] = np.nan
    labels = attributes["labels"].to_series().dropna().items() if "labels" in attributes else ()
    return Column.of(name, cells, np.arange(cells.size) + 1, levels=levels, value_labels={v: k for k, v in labels})
