"""Timing in this process, in R and of the command."""

import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median

import pandas as pd

from tests.scenarios import standard

FOLDER = tempfile.TemporaryDirectory()

# A small parent, because a child's peak memory starts at its parent's.
_METER = """
import resource, subprocess, sys, time
if int(sys.argv[1]):
    resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]),) * 2)
start = time.perf_counter()
status = subprocess.run(sys.argv[2:], capture_output=True).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, status)
"""


def seconds(call, make=lambda seed: seed, budget=1):
    """The median time of `call(make(seed))` over new data sets, for as many as fit in the budget."""
    times = []
    while len(times) < 31 and sum(times) < budget:
        data = make(1000 + len(times))
        start = time.perf_counter()
        call(data)
        times.append(time.perf_counter() - start)
    return median(times)


def command(*arguments, status=0, cap=0):
    """The median time in seconds and the peak memory in GB of the whole process."""
    found = []
    while len(found) < 5 and sum(row[0] for row in found) < 2:
        line = [sys.executable, "-c", _METER, str(cap), sys.executable, "-m", "adequacy", *map(str, arguments)]
        found.append([float(word) for word in subprocess.run(line, capture_output=True, check=True).stdout.split()])
        assert found[-1][2] == status, arguments
    return median(row[0] for row in found), found[0][1] / 1e6


def r_seconds(call, pairs, repeats):
    """The median time of this call on the pairs, as the data frame `d`, without R's start-up or reading."""
    members, path = pairs.members, Path(FOLDER.name, "long.csv")
    columns = {"x": members.treated * 1, "id": members.sets, "outcome": members.values, "event": members.events * 1}
    pd.DataFrame(columns | {each.name: each.values for each in pairs.parts.adjusters}).to_csv(path, index=False)
    script = (
        f"library(survival); d <- read.csv(commandArgs(TRUE)[1]); cat(median(replicate({repeats}, {{t <- Sys.time(); "
        f"{call}; as.numeric(Sys.time() - t, units = 'secs')}})))"
    )
    return float(subprocess.run(["Rscript", "-e", script, path], capture_output=True, check=True).stdout)


@cache
def saved(n, extension="csv", make=None):
    path = Path(FOLDER.name, f"{make.__name__ if make else 'times'}-{n}.{extension}")
    frame = (make(n, 1000) if make else standard("multiplicative", n, 1000)).to_frame()
    (frame.to_csv if extension == "csv" else frame.to_excel)(path, index=False)
    return path


def shown(time):
    return f"{1000 * time:.3g} ms" if time < 0.9995 else f"{time:.3g} s"
