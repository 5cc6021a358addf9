"""The command's way in and out: its streams, its signals, and one clear line for ordinary trouble."""

import errno
import os
import shlex
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from types import FrameType

from adequacy.cli.arguments import parser
from adequacy.cli.commands import run
from adequacy.errors import InputError
lazy from adequacy.report.formats import printable


class _Terminated(BaseException):
    """SIGTERM as an exception, so that joblib stops its workers as it does after Ctrl-C."""


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else list(argv)
    args, unknown = parser().parse_known_args(argv)
    if unknown:
        args.refuse(f"unrecognized arguments: {shlex.join(unknown)}")  # shows this command's own options
    args.line = shlex.join(["adequacy", *argv])
    for stream in (sys.stdout, sys.stderr):
        # Greek letters must survive a pipe on Windows, whose default encoding lacks them.
        getattr(stream, "reconfigure", dict)(encoding="utf-8", errors="backslashreplace")
    try:
        with _ending_on_sigterm():
            run(args)
            sys.stdout.flush()
    except InputError as error:
        return _fail(str(error), 2)
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return _fail("interrupted.", 130)
    except _Terminated:
        return _fail("terminated.", 143)
    except MemoryError:
        return _fail("out of memory. Analyse a random sample, or use fewer workers or a larger machine.", 1)
    except OSError as error:
        return _system_failure(error)
    except BrokenExecutor:
        return _fail("a worker was killed, perhaps for lack of memory. Try a smaller --n-jobs.", 1)
    return 0


@contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    def terminate(number: int, frame: FrameType | None) -> None:
        raise _Terminated

    if threading.current_thread() is not threading.main_thread():  # no other thread may set a handler
        yield
        return
    previous = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _system_failure(error: OSError) -> int:
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit would flush and fail again
    if error.errno == errno.EPIPE:
        return 141
    if error.errno == errno.EINVAL and error.filename is None:  # a closed pipe, on Windows
        return _fail("cannot write the output: it was closed, or cannot be written to.", 141)
    what = "write the output" if error.errno in (errno.ENOSPC, errno.EFBIG) else "finish"
    where = f" ({error.filename})" if error.filename else ""
    return _fail(f"cannot {what}: {error.strerror or error}{where}.", 1)


def _fail(message: str, status: int) -> int:
    print(f"adequacy: {printable(message)}", file=sys.stderr)
    return status
