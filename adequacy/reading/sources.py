"""A frame from a file or from standard input. Its first bytes say what it is, since names mislead."""

import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from tempfile import SpooledTemporaryFile

from adequacy.errors import InputError
from adequacy.pairs.limits import MAX_BYTES, MAX_PAIRS
from adequacy.reading.columns import HEADER_WITHIN, Frame
lazy from adequacy.reading.frames import parquet_frame
lazy from adequacy.reading.packages import package_frame
lazy from adequacy.reading.rfiles import r_frame
lazy from adequacy.reading.text import text_frame
lazy from adequacy.reading.workbooks import workbook_frame

type Source = str | os.PathLike[str]
_FORMATS = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "SPSS": rb"\$FL[23]|.{36}ENCRYPTEDSAV",
    "SPSS portable": rb".{0,200}SPSS PORT FILE",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "Parquet": rb"PAR1[\x00-\x08\x15-\x19]",
    "R": rb"RD[XAB][23]\r?\n|[XB]\n\0|A\r?\n[23]\r?\n\d{6}\r?\n|\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ",
    "HTML, XML, JSON or PDF": rb'(\xef\xbb\xbf)?\s*(<(?i:\?xml|!doctype|html|table)\b|(\[\s*)?\{\s*"|%PDF-)',
    "text": b"",
}
_ADVICE = {
    "workbook": "If it is a zip archive, unpack it first. If it is encrypted, save a copy without the password",
    "R": "If it is other compressed data, unpack it first. Otherwise save the data frame alone, with saveRDS",
}


def file_frame(source: Source, wanted: Sequence[object], sheet: str | None, rows_per_pair: int) -> Frame:
    content, form = _load(source, rows_per_pair * MAX_PAIRS + HEADER_WITHIN)
    if sheet is not None and form not in ("workbook", "R"):
        raise InputError("A sheet is named, but the file is not a workbook.")
    with _guarded(form):
        frame = _open(content, form, wanted, sheet)
    path = None if source == "-" else os.path.abspath(source)
    return replace(frame, read=_guarded(form)(frame.read), source=path)


def _open(content: bytes, form: str, wanted: Sequence[object], sheet: str | None) -> Frame:
    """Each library is loaded only for its own files."""
    match form:
        case "text":
            return text_frame(content, wanted)
        case "workbook":
            return workbook_frame(content, wanted, sheet)
        case "R":
            return r_frame(content, wanted, sheet)
        case "Parquet":
            return parquet_frame(content)
        case "HTML, XML, JSON or PDF":
            raise InputError(f"The file is {form}, which is not read. Save the table as CSV.")
    return package_frame(content, form)


@contextmanager
def _guarded(form: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # the libraries' advice is for their own callers
            yield
    except BaseException as error:
        # A damaged file can make a parser raise anything, and a panic in Rust is no Exception.
        ordinary = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if not ordinary or isinstance(error, InputError | MemoryError):
            raise
        reason = str(error).partition("\n")[0][:200].rstrip(".") or type(error).__name__
        advice = _ADVICE.get(form, "It may be damaged or encrypted. Save the table as CSV")
        raise InputError(f"Cannot read the {form} file ({reason}). {advice}.") from None


def _load(source: Source, most_lines: int) -> tuple[bytes, str]:
    """The bytes, held on disk until they are known to be within the limits, and their format."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a file's path, not {type(source).__name__}.")
    try:
        with (
            nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as stream,
            SpooledTemporaryFile(2**27) as spool,
        ):
            chunk = stream.read(2**22)
            form = next(name for name, magic in _FORMATS.items() if re.match(magic, chunk, re.DOTALL))
            lines = 0
            while chunk:
                spool.write(chunk)
                lines += chunk.count(b"\n") or chunk.count(b"\r")
                if (form == "text" and lines > most_lines) or spool.tell() > MAX_BYTES:
                    raise InputError(
                        f"The file is past the limit of {MAX_PAIRS:,} pairs or {MAX_BYTES / 1e9:g} GB. "
                        "Analyse a random sample."
                    )
                chunk = stream.read(2**22)
            spool.seek(0)
            return spool.read(), form
    except OSError as error:
        raise InputError(f"Cannot read {os.fspath(source)!r}: {error.strerror}.") from None
