"""A table from a file or from standard input, in any format."""

import os
import sys
import warnings
from contextlib import nullcontext
from dataclasses import replace
from tempfile import SpooledTemporaryFile

from adequacy.errors import InputError
from adequacy.pairs.limits import MAX_PAIRS
from adequacy.pairs.reading.formats import identify
from adequacy.pairs.reading.grids import HEADER_WITHIN
from adequacy.pairs.reading.packages import package_table
from adequacy.pairs.reading.request import Wanted
from adequacy.pairs.reading.rfiles import r_table
from adequacy.pairs.reading.tables import Table
from adequacy.pairs.reading.text import text_table
from adequacy.pairs.reading.workbooks import workbook_table

MAX_BYTES = 2 * 10**9
_CHUNK = 2**22


def file_table(source: str | os.PathLike[str], wanted: Wanted, sheet: str | None, rows_per_pair: int) -> Table:
    content, form = _load(source, rows_per_pair * MAX_PAIRS + HEADER_WITHIN)
    if sheet is not None and form not in ("workbook", "R"):
        raise InputError("A sheet is named, but the file is not a workbook.")
    table = text_table(content, wanted) if form == "text" else _binary_table(content, form, wanted, sheet)
    return replace(table, source=None if source == "-" else os.path.abspath(source))


def _binary_table(content: bytes, form: str, wanted: Wanted, sheet: str | None) -> Table:
    try:
        with warnings.catch_warnings(action="ignore"):  # the libraries' advice is for their own callers
            if form == "workbook":
                return workbook_table(content, wanted, sheet)
            return r_table(content, wanted, sheet) if form == "R" else package_table(content, form, wanted)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged file can make a parser raise anything
        name = form if form == "workbook" else f"{form} file"
        reason = str(error).partition("\n")[0][:200].rstrip(".") or type(error).__name__
        raise InputError(f"Cannot read the {name} ({reason}). Save it again, or as CSV.") from None


def _load(source: str | os.PathLike[str], most_lines: int) -> tuple[bytes, str]:
    """The bytes, held on disk until they are known to be within the limits, and their format."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a file's path, not {type(source).__name__}.")
    try:
        with (
            nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as stream,
            SpooledTemporaryFile(2**27) as spool,
        ):
            chunk, lines = stream.read(_CHUNK), 0
            form = identify(chunk)
            while chunk:
                spool.write(chunk)
                lines += (chunk.count(b"\n") or chunk.count(b"\r")) if form == "text" else 0
                if lines > most_lines or spool.tell() > MAX_BYTES:
                    raise InputError(
                        f"The file is past the limit of {MAX_PAIRS:,} pairs or {MAX_BYTES / 1e9:g} GB. "
                        "Analyse a random sample."
                    )
                chunk = stream.read(_CHUNK)
            spool.seek(0)
            return spool.read(), form
    except OSError as error:
        raise InputError(f"Cannot read {os.fspath(source)!r}: {error.strerror}.") from None
