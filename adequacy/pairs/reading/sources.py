"""A table from a file or from standard input, by the format that its first bytes show."""

import os
import sys
from contextlib import nullcontext
from dataclasses import replace
from tempfile import SpooledTemporaryFile

from adequacy.errors import InputError
from adequacy.pairs.limits import MAX_PAIRS
from adequacy.pairs.reading.grids import HEADER_WITHIN
from adequacy.pairs.reading.request import Wanted
from adequacy.pairs.reading.tables import Table
from adequacy.pairs.reading.text import text_table
from adequacy.pairs.reading.workbooks import workbook_table

MAX_BYTES = 2 * 10**9


def file_table(source: str | os.PathLike[str], wanted: Wanted, sheet: str | None, rows_per_pair: int) -> Table:
    content = _load(source, rows_per_pair * MAX_PAIRS + HEADER_WITHIN)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        table = workbook_table(content, wanted, sheet)
    elif sheet is not None:
        raise InputError("A sheet is named, but the file is not a workbook.")
    else:
        table = text_table(content, wanted)
    return replace(table, source=None if source == "-" else os.path.abspath(source))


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
