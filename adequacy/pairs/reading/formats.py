"""What kind of file this is, from its first bytes. Names mislead, and standard input has none."""

import bz2
import lzma
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from adequacy.errors import InputError

_R = rb"RD[XAB][23]\r?\n|[XB]\n\0|A\r?\n[23]\r?\n\d{6}\r?\n"
_UNREAD = {
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed. Unpack it first",
    rb".{36}ENCRYPTEDSAV": "an encrypted SPSS file. Save a copy without the password",
    rb"\*\*COMPRESSED\*\*|LIB CONTROL": "a SAS CPORT file, which is not read. Save it as .sas7bdat, .xpt or CSV",
} | {
    magic: f"{name}, which is not read. Save the table as CSV"
    for magic, name in {
        rb"%PDF-": "a PDF",
        rb"ARROW1\0|FEA1\0": "an Arrow (Feather) file",
        rb"MATLAB \d\.\d MAT-file": "a MATLAB file",
        rb"\x89HDF": "an HDF5 file",
        rb"SQLite format 3\0": "an SQLite database",
        rb"\0\x01\0\0Standard (Jet|ACE)": "an Access database",
        rb"\x80[\x02-\x05]": "a Python pickle",
        rb"\x93NUMPY": "a NumPy array",
        rb"SIMPLE  = ": "a FITS file",
        rb"\x89PNG|\xff\xd8\xff": "a picture",
        rb"\{\\rtf": "an RTF document",
        rb"(?i:(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)\b)": "HTML or XML",
        rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"': "JSON",
    }.items()
}
_READ = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "SPSS": rb"\$FL[23](?!.{32}ENCRYPTED)",
    "SPSS portable": rb".{0,200}SPSS PORT FILE",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "Parquet": rb"PAR1[\x00-\x08\x15-\x19]",
    "R": _R,
}
_PACKED: dict[bytes, Callable[[], Any]] = {
    b"\x1f\x8b": lambda: zlib.decompressobj(31),
    b"BZh": bz2.BZ2Decompressor,
    b"\xfd7zXZ": lzma.LZMADecompressor,
}


def identify(start: bytes) -> str:
    """A key of `_READ`, or "text". A format that is known but not read is refused by name."""
    for name, magic in _READ.items():
        if re.match(magic, start, re.DOTALL):
            return name
    for magic, unpacker in _PACKED.items():
        with suppress(OSError, zlib.error, lzma.LZMAError):
            if start.startswith(magic) and re.match(_R, unpacker().decompress(start, 32)):
                return "R"
    for magic, advice in _UNREAD.items():
        if re.match(magic, start, re.DOTALL):
            raise InputError(f"The file is {advice}.")
    return "text"
