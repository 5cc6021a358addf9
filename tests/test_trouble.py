"""Ordinary trouble gets one clear line, and leaves nothing behind."""

import errno
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest

import adequacy as aq
from adequacy.cli import entry
from adequacy.numerics.parallel import replicate
from adequacy.report import output

COMMAND = [sys.executable, "-m", "adequacy"]
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full or /proc")


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (MemoryError(), 1, "out of memory"),
        (BrokenExecutor(), 1, "worker"),
        (OSError(errno.EINVAL, "Invalid argument"), 141, "closed"),
    ],
)
def test_one_line(command, monkeypatch, error, status, words):
    def fail(args):
        raise error

    monkeypatch.setattr(entry, "run", fail)
    found, _, err = command("examples")
    assert (found, err.count("\n")) == (status, 1)
    assert words in err


@linux
@pytest.mark.parametrize("arguments", [["examples"], ["examples", "flchain"]])
def test_a_full_disk(arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "adequacy: cannot write the output: No space left on device.\n")


@pytest.mark.parametrize(
    "name", ["x" * 300 + ".html", "a\0.html", "folder/", ""], ids=["long", "nul", "folder", "none"]
)
def test_a_bad_report_path(command, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    status, out, err = command("analyse", "--example", "shoes", "--report", name)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "Cannot write" in err


def test_a_file_is_drafted_beside_its_target_with_ordinary_permissions(tmp_path, monkeypatch):
    (tmp_path / "plain").touch()
    output.write(tmp_path / "report", b"old")
    assert (tmp_path / "report").stat().st_mode == (tmp_path / "plain").stat().st_mode

    def full(draft, target):
        assert draft.parent == target.parent
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "replace", full)
    with pytest.raises(aq.InputError, match="No space"):
        output.write(tmp_path / "report", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"plain": b"", "report": b"old"}


@pytest.mark.parametrize("backend", ["multiprocessing", "threading"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_any_back_end_gives_the_same_draws(backend):
    with joblib.parallel_config(backend):
        draws = replicate(np.random.Generator.random, 4, [0], 2, "")
    assert draws == replicate(np.random.Generator.random, 4, [0], None, "")


def running(session):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, owner = path.read_text().rpartition(")")[2].split()[:4]
        except OSError:
            continue
        if int(owner) == session and state != "Z":
            found.append(path)
    return found


def soon(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@linux
def test_workers_end_with_the_command(monkeypatch):
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    arguments = ["power", "additive", "--effect", "1", "--n", "2000", "--n-simulations", "100000", "--n-jobs", "2"]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            assert process.stderr.read(1)  # the progress bar: the workers are at work
            assert len(running(process.pid)) >= 3
            process.terminate()
            assert process.wait(60) == 143
            assert soon(lambda: not running(process.pid))
            assert b"Traceback" not in process.stderr.read()
        finally:
            if running(process.pid):
                os.killpg(process.pid, signal.SIGKILL)
