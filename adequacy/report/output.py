"""Writing files whole or not at all, and never over the data."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from adequacy.errors import InputError


def require_target(path: str | os.PathLike[str], source: str | None) -> Path:
    """The file that would be written, provided that it can be and that it is not the input."""
    target = Path(path).resolve()
    if source and target.exists() and Path(source).exists() and target.samefile(source):
        raise InputError(f"{os.fspath(path)!r} is the input file, and will not be overwritten. Choose another name.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {os.fspath(path)!r}: its folder does not exist.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {os.fspath(path)!r}: it exists and is not a regular file.")
    return target


def write(path: str | os.PathLike[str], content: bytes, source: str | None = None) -> None:
    target = require_target(path, source)
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".adequacy-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(content)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)!r}: {error.strerror}.") from None
