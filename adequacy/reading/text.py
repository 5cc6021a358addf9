"""Delimited text, by Arrow's reader."""

import csv
import io
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
from bs4.dammit import UnicodeDammit
from pyarrow import compute
from pyarrow import csv as arrow_csv

from adequacy.errors import InputError
from adequacy.reading.columns import HEADER_WITHIN, Column, Frame, find_header
from adequacy.results import Array

# The decoder would print a warning of its own before the refusal.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())
# Arrow's own pool would keep what it frees.
_POOL = pa.system_memory_pool()
_QUOTED = r'("(?:\\.|[^"\n])*")'


def text_frame(content: bytes, wanted: Sequence[object]) -> Frame:
    text = _decoded(content)
    lines = list(islice(io.StringIO(text[: 2**22], newline=""), HEADER_WITHIN))
    if not "".join(lines).strip():
        raise InputError("The file is empty.")
    delimiter = _delimiter(lines, wanted)
    start = find_header(_split(lines, delimiter), wanted)[1]
    header, *first_rows = _split(lines[start : start + 20], delimiter)
    row_names = _has_row_names(header, first_rows, delimiter, lines[start : start + 2])
    if row_names:
        header.insert(0, "row name")
    body = _tidied(text[sum(map(len, lines[: start + 1])) :], delimiter)
    table, rows = _parse(body, delimiter, len(header), start + 2)

    def read(position: int, part: slice, numeric: bool) -> Column:
        name = header[position].strip()
        cells = table[position][part]
        # Where commas are free to mark decimals, 1.234 could be a number of thousands.
        if numeric and (delimiter == "," or not _holds(cells, r"^[^.]*$|\.\d{3}$").all()):
            with suppress(pa.ArrowInvalid):
                return Column.of(name, _numpy(cells, "float64"), rows[part])
        coded = cells.combine_chunks(_POOL).dictionary_encode()
        distinct = np.array(coded.dictionary.to_pylist(), object)
        return Column((name,), distinct, np.from_dlpack(coded.indices), rows[part], delimiter=delimiter)

    return Frame(header, read, row_names=row_names)


def _decoded(content: bytes) -> str:
    decoded = UnicodeDammit(content or b" ", user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if decoded.contains_replacement_characters or "\0" in text[:1000]:
        raise InputError(
            "The file is not text in UTF-8, Windows-1252 or UTF-16 with a byte order mark, nor a workbook, "
            "nor a Stata, SPSS, SAS, R or Parquet file. Save the table as CSV."
        )
    return text


def _split(lines: Sequence[str], delimiter: str) -> Iterator[list[str]]:
    """The first lines, each on its own, since any could be a title."""
    for line in lines:
        yield next(csv.reader([line.strip(" \r\n")[:100_000]], delimiter=delimiter, skipinitialspace=True))


def _delimiter(lines: Sequence[str], wanted: Sequence[object]) -> str:
    """The one that reveals the requested columns. Names may hold spaces, so a space must reveal more of them."""
    fits = {}
    for mark in ",;\t| ":
        found, words = find_header(_split(lines, mark), wanted)[0]
        if found == len(wanted):
            return mark
        fits[mark] = found, min(words, 1.5) if mark == " " else words
    return max(fits, key=fits.__getitem__)


def _has_row_names(header: Sequence[str], rows: Sequence[Sequence[str]], delimiter: str, lines: Sequence[str]) -> bool:
    """R's write.table starts each row with its name, and gives that column no heading."""
    rows = [row for row in rows if any(row)]
    longer = {len(row) for row in rows} == {len(header) + 1} and any(row[-1].strip() for row in rows)
    # Between commas, one cell too many is more often a decimal comma.
    plausible = delimiter != "," or all(line.startswith('"') for line in lines)
    return longer and plausible and len({row[0] for row in rows}) == len(rows)


def _tidied(body: str, delimiter: str) -> str:
    """Without the padding that Arrow would take for cells, or that would hide a quote from it."""
    if delimiter == " ":
        return re.sub(rf"(?m){_QUOTED}|^ +| +(?=[ \r\n]|$)", r"\1", body)
    return re.sub(rf'(?m){_QUOTED}|(?<=[{delimiter}]) +(?=")', r"\1", body) if ' "' in body else body


def _parse(body: str, delimiter: str, width: int, first: int) -> tuple[pa.Table, Array]:
    """The rows that are not blank, as text, and their numbers."""
    uneven: dict[int, str] = {}

    def mend(row: arrow_csv.InvalidRow) -> str:
        """Empty cells may be left off the end of a row, or added to it."""
        filled = row.text.rstrip(delimiter + " ")
        short = width - row.actual_columns + row.text[len(filled) :].count(delimiter)
        uneven[row.number - 1] = filled + delimiter * short
        if short < 0 or filled.count('"') % 2 or (delimiter == " " and filled):
            uneven[-1] = f"Row {first + row.number - 1} has {row.actual_columns} cells, but the header has {width}"
            return "error"
        return "skip"

    names = list(map(str, range(width)))
    escape = delimiter in " \t" and re.search(r'\\"(?![\t\r\n"])', body) is not None
    read = partial(
        arrow_csv.read_csv,
        read_options=arrow_csv.ReadOptions(use_threads=False, block_size=2**24, column_names=names),
        parse_options=arrow_csv.ParseOptions(
            delimiter=delimiter,
            escape_char="\\" if escape else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=mend,
        ),
        memory_pool=_POOL,
        convert_options=arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, "string")),
    )
    try:
        table = read(pa.py_buffer((body or "\n").encode()))
    except pa.ArrowInvalid as error:
        raise InputError(
            f"{uneven.get(-1, error)}. Look for stray quotes, a stray delimiter or an unquoted decimal comma. "
            "With spaces between cells, write NA for an empty one."
        ) from None
    rows = np.arange(len(table) + len(uneven))
    if uneven:
        order = np.argsort(np.r_[np.delete(rows, list(uneven)), list(uneven)])
        table = pa.concat_tables([table, read(pa.py_buffer("\n".join([*uneven.values(), ""]).encode()))]).take(order)
    filled = np.zeros(rows.size, bool)
    for cells in table.itercolumns():
        if not filled.all():
            filled |= _holds(cells, r"\S")
        # Two stray quotes are valid CSV, but they turn the rows between them into one cell.
        if (
            '"' in body
            and (swallowed := _holds(cells, rf"\n([^\n]*[{delimiter}])?[-+ ]*\d[\d.,eE ]*[{delimiter}]")).any()
        ):
            raise InputError(
                f"In row {first + swallowed.argmax()}, a quoted cell takes in other rows. Check its quotes."
            )
    return table if filled.all() else table.filter(filled), first + rows[filled]


def _numpy(values: pa.ChunkedArray, kind: str) -> Array:
    """Arrow's own conversion would wait for pandas to load."""
    return np.from_dlpack(compute.cast(values, kind, memory_pool=_POOL).combine_chunks(_POOL))


def _holds(cells: pa.ChunkedArray, pattern: str) -> Array:
    return _numpy(compute.match_substring_regex(cells, pattern), "int8") > 0
