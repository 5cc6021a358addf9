"""Reading pairs from delimited text, a workbook or standard input. Every cell starts as it was saved."""

import csv
import io
import os
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from inspect import signature
from itertools import chain, islice
from operator import itemgetter
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np

from adequacy.errors import InputError, require_choice
from adequacy.pairs.data import MAX_PAIRS, Pairs
from adequacy.pairs.reading.cells import Column, as_text, header_key
from adequacy.pairs.reading.tables import HEAD, TAIL, Table, locate, named

MAX_BYTES = 2 * 10**9
_HEADER_WITHIN = 200
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Rows = Iterator[tuple[int, Sequence[Any]]]


def read_pairs(source: str | os.PathLike[str], *, sheet: str | None = None, **options: Any) -> Pairs:
    """Pairs from a CSV, TSV or Excel file, or from standard input ("-").

    Takes the keywords of `Pairs.from_long` if `arm`, `outcome` or `event` is given, and otherwise those
    of `Pairs.from_wide`. `sheet` chooses among a workbook's sheets.
    """
    options = {name: value for name, value in options.items() if value is not None}
    long = bool({"arm", "outcome", "event"} & set(options))
    build: Any = Pairs.from_long if long else Pairs.from_wide
    if long and "control" in options:
        raise InputError("With one row per member, the arm that is not treated is the control. Leave out control.")
    for name in options:
        require_choice(name, list(signature(build).parameters)[1:], f"{'long' if long else 'wide'}-form option")
    if long:
        if absent := [name for name in ("pair", "arm", "treated", "outcome") if name not in options]:
            raise InputError(f"A file with one row per member also needs: {', '.join(absent)}.")
        roles = ["pair", "arm", "outcome", "event"]
    else:
        options = {"treated": "treated", "control": "control"} | options
        roles = ["treated", "control", "treated_event", "control_event", "pair"]
    wanted = named(*map(options.get, roles))
    content = _load(source, (2 if long else 1) * MAX_PAIRS + _HEADER_WITHIN)
    if content.startswith(_WORKBOOK_MAGIC):
        table = _workbook_table(content, wanted, sheet)
    elif sheet is not None:
        raise InputError("A sheet is named, but the file is not a workbook.")
    else:
        table = _text_table(content, wanted)
    del content
    return build(replace(table, source=None if source == "-" else os.path.abspath(source)), **options)


def _load(source: str | os.PathLike[str], most_lines: int) -> bytes:
    """The bytes, held on disk until they are known to be within the limits."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a file's path, not {type(source).__name__}.")
    try:
        with (
            nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as stream,
            SpooledTemporaryFile(2**27) as spool,
        ):
            lines = 0
            while chunk := stream.read(2**22):
                spool.write(chunk)
                lines += max(chunk.count(b"\n"), chunk.count(b"\r"))
                if lines > most_lines or spool.tell() > MAX_BYTES:
                    raise InputError(
                        f"The file is past the limit of {MAX_PAIRS:,} pairs or {MAX_BYTES / 1e9:g} GB. "
                        "Analyse a random sample."
                    )
            spool.seek(0)
            return spool.read()
    except OSError as error:
        raise InputError(f"Cannot read {os.fspath(source)!r}: {error.strerror}.") from None


def _text_table(content: bytes, wanted: Sequence[str]) -> Table:
    from charset_normalizer import from_bytes

    # Numbers and commas look like noise to the language heuristics, hence the lenient threshold.
    decoded = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if decoded is None or (decoded.encoding != "utf_16" and b"\0" in content[:100]):
        raise InputError(
            "The file is not text in UTF-8, Windows-1252 or UTF-16 with a byte order mark, nor an Excel workbook."
        )

    def rows(delimiter: str, strict: bool) -> Rows:
        text = io.TextIOWrapper(io.BytesIO(content), decoded.encoding.replace("utf_8", "utf_8_sig"), newline="")
        reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)
        try:
            extra_lines = 0
            for number, row in enumerate(reader, 1):
                if strict and reader.line_num > number + extra_lines:
                    extra_lines = reader.line_num - number
                    _refuse_swallowed_rows(number, row, delimiter)
                yield number, row
        except (csv.Error, UnicodeError) as error:
            if strict:
                raise InputError(f"Line {reader.line_num} is not valid CSV ({error}). Check its quotes.") from None

    # The delimiter is the one that reveals the requested columns.
    delimiter = max(",;\t|", key=lambda mark: _best_header(rows(mark, False), wanted)[0])
    return _table(rows(delimiter, True), wanted, delimiter)


def _refuse_swallowed_rows(number: int, row: Sequence[str], delimiter: str) -> None:
    """Two stray quotes are valid CSV, but they turn the rows between them into one cell."""
    for cell in row:
        for line in cell.splitlines()[1:]:
            fields = line.split(delimiter)
            if len(fields) >= len(row) > 1 and any(re.fullmatch(r"[-+ ]*\d[\d.,eE+ -]*", field) for field in fields):
                raise InputError(
                    f"In row {number}, a quoted cell takes in other rows ({line[:40]!r}). Check its quotes."
                )


def _workbook_table(content: bytes, wanted: Sequence[str], sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names if sheet is None else [require_choice(sheet, book.sheet_names, "sheet")]
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in names
        }
    except CalamineError as error:
        raise InputError(f"Cannot read the workbook: {error}.") from None
    fits = {name: _best_header(enumerate(rows, 1), wanted)[0] for name, rows in sheets.items()}
    if len(whole := [name for name, fit in fits.items() if fit[0] == len(wanted)]) > 1:
        raise InputError(f"The sheets {whole} all have these columns. Choose one with sheet= (--sheet).")
    return _table(enumerate(sheets[max(fits, key=fits.__getitem__)], 1), wanted, ",")


def _best_header(rows: Iterable[tuple[int, Sequence[Any]]], wanted: Sequence[str]) -> tuple[tuple[int, int], int]:
    """How well the likeliest header row fits (names found, cells filled), and its position."""
    keys = [header_key(name) for name in wanted]
    fits = []
    for _, row in islice(rows, _HEADER_WITHIN):
        cells = [key for key in map(header_key, row) if key]
        found = sum(key in cells for key in keys)
        names = sum(any(map(str.isalpha, cell)) for cell in cells)
        fits.append((found, names))
        if found == len(keys):
            break
    best = max(fits, default=(0, 0))
    return best, fits.index(best) if fits else 0


def _table(rows: Rows, wanted: Sequence[str], delimiter: str) -> Table:
    top = list(islice(rows, _HEADER_WITHIN))
    if not any(as_text(cell) for _, row in top for cell in row):
        raise InputError("The file is empty.")
    start = _best_header(top, wanted)[1]
    header = [as_text(cell) for cell in top[start][1]]
    chosen = locate(header, wanted)
    pick = itemgetter(*chosen.values())
    numbers: list[int] = []
    cells: list[Any] = []
    head: list[Sequence[Any]] = []
    tail: deque[Sequence[Any]] = deque(maxlen=TAIL)
    for number, row in _filled(chain(top[start + 1 :], rows), len(header)):
        numbers.append(number)
        cells.extend(pick(row))
        (head if len(head) < HEAD else tail).append(row)
    grid = np.array(cells, object).reshape(-1, len(chosen))
    labels = np.array(numbers, int)
    ends = np.r_[labels[: len(head)], labels[labels.size - len(tail) :]]
    return Table(
        {name: Column(header[i], grid[:, j], labels) for j, (name, i) in enumerate(chosen.items())},
        [Column(name, np.array([row[i] for row in chain(head, tail)], object), ends) for i, name in enumerate(header)],
        delimiter,
    )


def _filled(rows: Iterable[tuple[int, Sequence[Any]]], width: int) -> Rows:
    """Rows that are not blank, at the header's width."""
    for number, row in rows:
        if not (row and str(row[0]).strip()) and not any(map(as_text, row)):
            continue
        if len(row) != width:
            if any(map(as_text, row[width:])):
                raise InputError(
                    f"Row {number} has {len(row)} cells, but the header has {width}. "
                    "Look for a stray delimiter or an unquoted decimal comma."
                )
            row = [*row, *[""] * width][:width]
        yield number, row
