"""The tests of R's `survival` that a user would otherwise run."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

_PVALUES = {
    "cox.zph": "cox.zph(coxph(Surv(time, event) ~ x + strata(id), s))$table[1, 3]",
    "Cox interaction": "anova(coxph(Surv(time, event) ~ x + strata(id), s), "
    "coxph(Surv(time, event) ~ x + x:age + strata(id), s))[2, 4]",
}


def rejections(test, samples):
    """In how many of these samples of one size the test rejects a constant hazard ratio at 5%."""
    script = (
        "library(survival); d <- read.csv(commandArgs(TRUE)[1]); p <- sapply(split(d, d$study), function(s) "
        f"tryCatch({_PVALUES[test]}, error = function(e) 1)); cat(sum(p <= 0.05, na.rm = TRUE))"
    )
    times, events = (np.array([getattr(pairs, name) for pairs in samples]) for name in ("outcomes", "events"))
    ages = [pairs.covariates["age"].columns if pairs.covariates else np.zeros((1, len(pairs))) for pairs in samples]
    columns = [*np.indices(times.shape), times, events, np.broadcast_to(ages, times.shape)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "studies.csv")
        rows = np.reshape(columns, (6, -1)).T
        np.savetxt(path, rows, "%.10g", ",", header="study,x,id,time,event,age", comments="")
        return int(subprocess.run(["Rscript", "-e", script, path], capture_output=True, text=True, check=True).stdout)
