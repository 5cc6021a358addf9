"""Tables from delimited text."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from adequacy.errors import InputError
from adequacy.pairs.reading.bulk import bulk_table
from adequacy.pairs.reading.grids import BLOCK, HEADER_WITHIN, Row, find_header, grid_table
from adequacy.pairs.reading.numbers import is_number
from adequacy.pairs.reading.request import Wanted
from adequacy.pairs.reading.tables import Table

# The decoder would print a warning of its own before the refusal.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())

_FIRST_BLOCKS = 4
_NOT_TEXT = (
    "The file is not text in UTF-8, Windows-1252 or UTF-16 with a byte order mark, nor a workbook, "
    "nor a Stata, SPSS, SAS, R or Parquet file."
)


@dataclass(frozen=True)
class _Text:
    content: bytes
    encoding: str

    def lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.content), self.encoding, newline="")

    def reader(self, delimiter: str, strict: bool) -> Any:
        lines = (line.rstrip() + "\n" for line in self.lines()) if delimiter == " " else self.lines()
        escape = "\\" if self.escapes(delimiter) else None
        return csv.reader(lines, delimiter=delimiter, escapechar=escape, skipinitialspace=True, strict=strict)

    def escapes(self, delimiter: str) -> bool:
        """Whether a quote within a cell follows a backslash, as R's write.table has it."""
        pattern = {" ": rb'\\"', "\t": rb'\\"(?![\t\r\n"])'}.get(delimiter)
        return bool(pattern and re.search(pattern, self.content))

    def trial(self, delimiter: str) -> Iterator[Row]:
        with suppress(csv.Error):  # under the wrong delimiter, anything can happen
            yield from self.reader(delimiter, False)

    def blocks(self, delimiter: str) -> Iterator[list[Row]]:
        reader, rows, lines = self.reader(delimiter, True), 0, 0
        try:
            while block := list(islice(reader, BLOCK)):
                if reader.line_num - lines > len(block):
                    _refuse_swallowed_rows(block, rows + 1, delimiter)
                rows, lines = rows + len(block), reader.line_num
                yield block
        except csv.Error as error:
            raise InputError(f"Line {reader.line_num} is not valid CSV ({error}). Check its quotes.") from None


def text_table(content: bytes, wanted: Wanted) -> Table:
    text = _decode(content)
    delimiter = _delimiter(text, wanted)
    blocks = text.blocks(delimiter)
    top = next(blocks, [])
    if not any(cell.strip() for row in top[:HEADER_WITHIN] for cell in row):
        raise InputError("The file is empty.")
    start = find_header(top, wanted).position
    header, body = top[start], top[start + 1 :]
    row_names = _has_row_names(header, body, delimiter, list(islice(text.lines(), start, start + 2)))
    header = ["row name"] * row_names + list(header)

    def table(parts: Iterable[list[Row]]) -> Table:
        found = grid_table(header, parts, start + 2, wanted, ragged=delimiter != " ")
        return replace(found, delimiter=delimiter, row_names=row_names)

    first = [body, *islice(blocks, _FIRST_BLOCKS)]
    large = len(first) > _FIRST_BLOCKS and not text.escapes(delimiter)
    return (large and bulk_table(text.content, text.encoding, table(first), wanted)) or table(chain(first, blocks))


def _decode(content: bytes) -> _Text:
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    if not (content and decoded.markup):
        raise InputError("The file is empty.")
    if decoded.contains_replacement_characters or "\0" in (decoded.unicode_markup or "")[:1000]:
        raise InputError(_NOT_TEXT)
    return _Text(decoded.markup, decoded.original_encoding or "utf-8")


def _delimiter(text: _Text, wanted: Wanted) -> str:
    """The one that reveals the requested columns. Names may hold spaces, so a space comes last."""
    fits = {}
    for mark in ",;\t|":
        fits[mark] = find_header(text.trial(mark), wanted)[:2]
        if fits[mark][0] == len(wanted.names):
            return mark
    best = max(fits, key=fits.__getitem__)
    if fits[best][1] > 1 and fits[best][0]:
        return best
    spaced = find_header(text.trial(" "), wanted)
    return " " if fits[best][1] <= 1 and spaced[:2] > fits[best] else best


def _has_row_names(header: Row, body: Sequence[Row], delimiter: str, lines: Sequence[str]) -> bool:
    """R's write.table starts each row with its name, and gives that column no heading."""
    rows = [row for row in body if any(row)]
    if not rows or {len(row) for row in rows} != {len(header) + 1} or not any(row[-1].strip() for row in rows):
        return False
    names = [row[0] for row in rows]
    quoted = all(line.startswith('"') for line in lines)
    numbers = [int(name) if name.isdecimal() else -1 for name in names if is_number(name)]
    plausible = -1 not in numbers and numbers == sorted(numbers)
    # Between commas, one cell too many is more often a decimal comma.
    return len(set(names)) == len(names) and (quoted or (plausible and delimiter != ","))


def _refuse_swallowed_rows(block: Sequence[Row], first: int, delimiter: str) -> None:
    """Two stray quotes are valid CSV, but they turn the rows between them into one cell."""
    for number, row in enumerate(block, first):
        for line in (line for cell in row for line in cell.splitlines()[1:]):
            fields = line.split(delimiter)
            if len(fields) >= len(row) > 1 and any(re.fullmatch(r"[-+ ]*\d[\d.,eE+ -]*", field) for field in fields):
                raise InputError(
                    f"In row {number}, a quoted cell takes in other rows ({line[:40]!r}). Check its quotes."
                )
