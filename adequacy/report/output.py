"""Writing files whole or not at all, and never over the data."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from adequacy.errors import InputError

type Location = str | os.PathLike[str]


def require_target(path: Location, source: str | None) -> Path:
    """The file that would be written, provided that it can be and that it is not the input."""
    name = os.fspath(path)
    try:
        target = Path(path).resolve()
        exists = False
        with suppress(FileNotFoundError, NotADirectoryError):  # exists() would hide a name that is too long
            exists = bool(target.stat())
    except (OSError, RuntimeError, ValueError) as error:  # a name too long or impossible, or a loop of links
        raise InputError(f"Cannot write {name!r}: {getattr(error, 'strerror', error)}.") from None
    if source and exists and os.path.exists(source) and target.samefile(source):
        raise InputError(f"{name!r} is the input file, and will not be overwritten. Choose another name.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {name!r}: its folder does not exist.")
    if (exists and not target.is_file()) or name.endswith(("/", os.sep)):
        raise InputError(f"Cannot write {name!r}: it is not a regular file. Give a file's name.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"Cannot write {name!r}: its folder is read-only.")
    return target


def write(path: Location, content: bytes, source: str | None = None) -> None:
    target = require_target(path, source)
    # An ordinary file beside the target has the folder's permissions; a temporary one would stay private.
    draft = target.with_name(f".adequacy-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            stream.write(content)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)!r}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
