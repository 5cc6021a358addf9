"""Stata, SPSS and SAS files, by ReadStat. Their dates and durations are numbers with a display format."""

import io
import re
from functools import partial

import numpy as np
import pyreadstat

from adequacy.errors import InputError
from adequacy.reading.columns import Column, Frame
from adequacy.results import Array

_READERS = {"Stata": "dta", "SPSS": "sav", "SPSS portable": "por", "SAS": "sas7bdat", "SAS transport": "xport"}
# For each family of formats: its unit in seconds, and the day that it counts from if it is a date.
_FORMATS: dict[str, dict[str, tuple[float, str | None]]] = {
    "Stata": {"%-?t?d.*": (86_400, "1960-01-01"), "%-?tc.*": (1e-3, "1960-01-01")},
    "SPSS": {"[AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS": (1, "1582-10-14"), "[DM]?TIME": (1, None)},
    "SAS": {
        "DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM[A-Z]*|(B|E|IS)8601D[NTXZ]": (1, "1960-01-01"),
        "DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQ|NLDATE)[A-Z]*|MONYY|YYMON|JULIAN|WORDDAT.|WEEKDAT.|(B|E|IS)8601DA": (
            86_400,
            "1960-01-01",
        ),
        "TIME|TOD|HHMM|MMSS|HOUR|TIMEAMPM|(B|E|IS)8601TM": (1, None),
    },
}
_CALENDAR = re.compile(r"%-?t.*|.*(DATE|DATM|YY|8601|JUL).*|(YEAR|QTR|WEEK.|DAY|MONTH|MONNAME|DOWNAME|NENGO)[\d.]*")


def package_frame(content: bytes, package: str) -> Frame:
    if package == "SAS transport" and len(content) % 80:  # it has no count of its rows, only records of this length
        raise InputError("Cannot read the SAS transport file: it is cut short. Copy or save it again.")
    if package == "SAS transport" and content.count(b"HEADER RECORD*******MEMB") > 1:
        raise InputError("The SAS transport file holds a second table. Save the one with the pairs on its own.")
    reader = partial(getattr(pyreadstat, f"read_{_READERS[package]}"), output_format="dict")
    try:
        meta = reader(io.BytesIO(content), metadataonly=True)[1]
    except UnicodeDecodeError:  # Stata does not convert the labels of an older file
        reader = partial(reader, encoding="latin1")
        meta = reader(io.BytesIO(content), metadataonly=True)[1]

    def read(position: int, part: slice, numeric: bool) -> Column:
        name = meta.column_names[position]
        values = reader(io.BytesIO(content), usecols=[name], disable_datetime_conversion=True)[0][name]
        stored = meta.readstat_variable_types[name]
        cells = np.array(values[part], {"string": object, "float": np.float32}.get(stored, float))
        if stored != "string":
            cells = _formatted(cells, name, meta.original_variable_types[name] or "", package.split()[0])
        labels = meta.variable_value_labels.get(name, {})
        return Column.of(name, cells, np.arange(len(values))[part] + 1, value_labels=labels)

    return Frame(meta.column_names, read)


def _formatted(numbers: Array, name: str, form: str, package: str) -> Array:
    for family, (unit, epoch) in _FORMATS[package].items():
        if re.fullmatch(rf"({family})[\d.]*", form, re.IGNORECASE):
            return as_times(numbers.astype(float) * unit, epoch)
    if _CALENDAR.fullmatch(form):
        raise InputError(f"Column {name!r} has the date format {form}, which is not read. Save it as a plain date.")
    return numbers


def as_times(seconds: Array, epoch: str | None) -> Array:
    """Durations, or with an epoch dates."""
    durations = np.rint(seconds * 1e6).astype("m8[us]")
    return durations if epoch is None else np.datetime64(epoch) + durations
